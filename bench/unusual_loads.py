"""Loads of the shapes that real databases have and the usual benchmarks lack."""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from random import Random
from typing import Any

from bench.loads import WORDS, Load, Mixed, Narrow, Oltp, digit_groups
from rig import Database

_KEYS = "k INT NOT NULL, c VARCHAR(64) NOT NULL"
_COMPRESSION = ("--binlog-transaction-compression=ON",)
_RUSSIAN = ["мельница", "колесо", "зерно", "жернов", "плотина", "река", "и", "2027"]
_CHINESE = ["水车", "磨坊", "粮食", "面粉", "河流", "，", "石磨", "A4"]
_JAPANESE = ["水車", "こむぎ", "ミル", "石臼", "川", "、", "せき", "No.1"]
_FRENCH = ["moulin", "blé", "écluse", "rivière", "à", "farine", "meunière", "œuvre"]


def _keys(dice: Random) -> tuple[int, str]:
    return dice.randrange(10**6), digit_groups(dice, 1)


class Columns(Narrow):
    """Inserts of 300 columns, a fifth of them NULL, and then an update of one column in each row."""

    name = "columns"
    full_size = 60_000
    rows_per_transaction = 200
    _kinds = ("INT", "VARCHAR(20)", "DECIMAL(12,2)", "DATETIME", "TINYINT", "BIGINT", "DOUBLE", "DATE", "CHAR(3)") * 33
    columns = _KEYS + "".join(f", attribute_{number} {kind}" for number, kind in enumerate(_kinds))

    def row(self, dice: Random) -> Sequence[Any]:
        def value(kind: str) -> Any:
            if kind.startswith("DATE"):
                return f"{datetime(2024, 1, 1) + timedelta(days=dice.randrange(999)):%F}"
            if "CHAR" in kind:
                return dice.choice(WORDS)[: 3 if kind == "CHAR(3)" else None]
            return dice.randrange(100) if kind == "TINYINT" else dice.randrange(10**7) / 100

        return *_keys(dice), *(value(kind) if dice.random() < 0.8 else None for kind in self._kinds)

    def write(self, changes: int) -> int:
        first, rows = self._rows, self._insert(changes // 2)
        for start in range(first, self._rows, self.rows_per_transaction):
            self.db.sql(f"UPDATE t SET k = k + 1 WHERE id > {start} AND id <= {start + self.rows_per_transaction}")
        return 2 * rows


class Blobs(Narrow):
    """Inserts of 512 KiB of random bytes."""

    name = "blobs"
    full_size = 600
    rows_per_transaction = 4
    columns = f"{_KEYS}, body MEDIUMBLOB"

    def row(self, dice: Random) -> Sequence[Any]:
        return *_keys(dice), dice.randbytes(512 << 10)


class Documents(Narrow):
    """Inserts of JSON documents of 60 KB."""

    name = "documents"
    full_size = 3000
    rows_per_transaction = 20
    columns = f"{_KEYS}, body JSON"

    def row(self, dice: Random) -> Sequence[Any]:
        def line() -> dict[str, Any]:
            tags, price = dice.sample(WORDS, 3), dice.randrange(10**5) / 100
            return {"sku": digit_groups(dice, 1), "price": price, "tags": tags, "stock": {"n": dice.randrange(10**6)}}

        return *_keys(dice), json.dumps({"lines": [line() for _ in range(600)], "paid": True})


class Unicode(Narrow):
    """Inserts of Russian, Chinese and emoji in utf8mb4."""

    name = "unicode"
    full_size = 300_000
    columns = f"{_KEYS}, title VARCHAR(255), body TEXT"

    def row(self, dice: Random) -> Sequence[Any]:
        return *_keys(dice), " ".join(dice.choices(_RUSSIAN, k=12)), "".join(dice.choices([*_CHINESE, "🌾"], k=90))


class Legacy(Narrow):
    """Inserts of text in five character sets that are not UTF-8."""

    name = "legacy"
    full_size = 300_000
    _texts = (("latin1", _FRENCH), ("cp1251", _RUSSIAN), ("gbk", _CHINESE), ("sjis", _JAPANESE), ("utf16", _RUSSIAN))
    columns = _KEYS + "".join(f", in_{name} VARCHAR(255) CHARACTER SET {name}" for name, _ in _texts)

    def row(self, dice: Random) -> Sequence[Any]:
        return *_keys(dice), *(" ".join(dice.choices(words, k=16)) for _, words in self._texts)


class Escapes(Narrow):
    """Inserts of text of which a third must be escaped in JSON and in SQL."""

    name = "escapes"
    full_size = 300_000
    columns = f"{_KEYS}, body TEXT"

    def row(self, dice: Random) -> Sequence[Any]:
        pieces = ['{"', '":"', '","', "\\", "C:\\\\", "\r\n", "\t", "\x1b[0m", "'", "id", "path", "<a>"]
        return *_keys(dice), "".join(dice.choices(pieces, k=250))


class Compressed(Mixed):
    """`mixed`, in a binlog whose transactions are compressed."""

    name = "compressed"
    full_size = 600_000
    server_options = _COMPRESSION


class CompressedOltp(Oltp):
    """`oltp`, in such a binlog."""

    name = "compressed-oltp"
    full_size = 200_000
    server_options = _COMPRESSION


class Filtered(Narrow):
    """Inserts, of which 99% go to a table that is not captured."""

    name = "filtered"
    full_size = 20_000

    def write(self, changes: int) -> int:
        self.db.sql("CREATE TABLE IF NOT EXISTS other LIKE t")
        rounds = max(1, changes // self.rows_per_transaction)
        for _ in range(rounds):
            self._insert(99 * self.rows_per_transaction, "other")
            self._insert(self.rows_per_transaction)
        return rounds * self.rows_per_transaction


class Tables(Load):
    """Inserts of five rows, in turn into each of 2,000 tables."""

    name = "tables"
    full_size = 200_000
    rows_per_transaction = 5
    count = 2000

    def __init__(self, db: Database) -> None:
        super().__init__(db)
        db.sql(";".join(f"CREATE TABLE t{number} LIKE t" for number in range(self.count)))

    def write(self, changes: int) -> int:
        turns = max(1, changes // self.rows_per_transaction)
        self.db.sql(";".join(statement for turn in range(turns) for statement in self.statements(turn)))
        return turns * self.rows_per_transaction

    def statements(self, turn: int) -> list[str]:
        first, self._rows = self._rows, self._rows + self.rows_per_transaction
        return [f"INSERT INTO t{turn % self.count} (id, k, c, pad) SELECT id + {first}, k, c, pad FROM seed"]


class DdlStorm(Tables):
    """The same into 500 tables, with a column added before each insert."""

    name = "ddl"
    full_size = 15_000
    count = 500

    def statements(self, turn: int) -> list[str]:
        return [f"ALTER TABLE t{turn % self.count} ADD extra_{self._rows} INT", *super().statements(turn)]


_KINDS = Columns, Blobs, Documents, Unicode, Legacy, Escapes, Compressed, CompressedOltp, Filtered, Tables, DdlStorm
UNUSUAL_LOADS: dict[str, type[Load]] = {kind.name: kind for kind in _KINDS}
