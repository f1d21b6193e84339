"""Seeded tables tied by foreign keys, and changes to them whose order matters. The server refuses many."""

import contextlib
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

import pymysql

from rig.flavours import Mariadb
from rig.random_tables import ColumnKind, random_kind
from rig.session import Database

_CHARSETS = ["utf8mb4", "utf8mb4", "latin1", "gbk", "sjis", "utf16"]
_ACTIONS = ["CASCADE", "CASCADE", "SET NULL", "RESTRICT"]
# How `id` and `p` identify a row. With `p` in the key, a cascade moves the row.
_KEYS = ["PRIMARY KEY (id)"] * 3 + ["PRIMARY KEY (p, id), UNIQUE (id)", "UNIQUE (id)", "KEY (id)"]
_EXTRAS = [
    "g BIGINT AS (v * 2) STORED",
    "g BIGINT AS (v + 1) VIRTUAL",
    "at TIMESTAMP(6) NOT NULL DEFAULT NOW(6) ON UPDATE NOW(6)",
    "w INT DEFAULT 7, UNIQUE (w, v)",
]


@dataclass
class _Table:
    name: str
    # A table without a unique `id` is nobody's parent.
    keyed: bool
    payload: dict[str, ColumnKind] = field(default_factory=dict)


class RandomLoad:
    """Every table has `id`, the references `p` and `q`, a unique text `u`, a counter `v`, and random columns.

    Values are drawn from `size` numbers, so that changes meet the same keys again and again.
    """

    def __init__(self, db: Database, random: Random, size: int = 200) -> None:
        self.db = db
        self.history: list[str] = []
        self._random = random
        self._size = size
        self._numbers = itertools.count()
        self._text_keys = random.random() < 0.3
        self._tables: list[_Table] = []
        self._run("SET sql_mode = 'ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO'")
        for _ in range(random.randint(2, 5)):
            self._create()
        self._run("SET foreign_key_checks = 0")
        for table in self._tables:
            self._insert(table, "INSERT IGNORE", size)
        self._run("SET foreign_key_checks = 1")
        for table in self._tables:
            for column in random.sample("pq", random.choice([0, 1, 1, 2])):
                self._add_foreign_key(table, column)

    def transact(self) -> None:
        """One transaction, which is sometimes XA, has a partial row image, or has foreign keys switched off."""
        random = self._random
        image = random.choice(["FULL"] * 6 + ["MINIMAL", "NOBLOB"])
        # A partial update from MariaDB stops a job.
        image = "FULL" if isinstance(self.db.server.flavour, Mariadb) else image
        self._run(f"SET binlog_row_image = {image}, foreign_key_checks = {random.random() > 0.1:d}")
        xid = f"'{self.db.name}-{next(self._numbers)}'" if random.random() < 0.05 else None
        self._run(f"XA START {xid}" if xid else "BEGIN")
        for _ in range(random.choice([1, 1, 2, 4, 12])):
            self._change(random.choice(self._tables))
        end = "ROLLBACK" if random.random() < 0.05 else "COMMIT"
        for statement in [f"XA END {xid}", f"XA PREPARE {xid}", f"XA {end} {xid}"] if xid else [end]:
            self._run(statement)
        self._run("SET foreign_key_checks = 1")

    def alter(self) -> None:
        table = self._random.choice(self._tables)
        name, number = table.name, next(self._numbers)
        steps: list[Callable[[], object]] = [
            self._create,
            lambda: self._add_column(table),
            lambda: self._add_column(table),
            lambda: self._drop_column(table),
            lambda: self._rename(table),
            lambda: self._drop(table),
            lambda: self._add_foreign_key(table, self._random.choice("pq")),
            lambda: self._drop_foreign_key(table),
            lambda: self._run(f"ALTER TABLE {name} ADD KEY k{number} (v, id)"),
            lambda: self._run(f"ALTER TABLE {name} MODIFY v BIGINT NOT NULL DEFAULT {number}"),
            lambda: self._run(f"ALTER TABLE {name} ADD d{number} DATETIME(6) DEFAULT NOW(6)"),
            lambda: self._refill(table),
        ]
        self._random.choice(steps)()

    def _change(self, table: _Table) -> None:
        name, key, unique = table.name, self._key, self._unique
        low = self._random.randrange(self._size)
        some = f"id IN ({', '.join(key(n) for n in range(low, low + 6))})"
        first, second, one, other = key(), key(), unique(), unique()
        changes: list[Callable[[], object]] = [
            lambda: self._insert(table, "INSERT IGNORE", 8),
            lambda: self._insert(table, "INSERT IGNORE", 8),
            lambda: self._insert(table, "REPLACE", 1),
            lambda: self._insert(table, "INSERT", 2, "ON DUPLICATE KEY UPDATE v = v + 1"),
            lambda: self._run(f"UPDATE {name} SET v = v + 1{self._new_values(table)} WHERE {some}"),
            lambda: self._run(f"UPDATE {name} SET {self._random.choice('pq')} = {first} WHERE {some}"),
            lambda: self._run(f"UPDATE {name} SET id = {first} WHERE id = {second}"),
            lambda: self._run(f"UPDATE {name} SET u = {one} WHERE id = {first}"),
            lambda: self._run(f"DELETE FROM {name} WHERE id = {first}"),
            lambda: self._swap(name, "u", one, other, "'spare'"),
            lambda: self._swap(name, "id", first, second, key(self._size + 9)),
            lambda: self._run(f"SAVEPOINT s; DELETE FROM {name} WHERE {some}; ROLLBACK TO s"),
        ]
        self._random.choice(changes)()

    def _swap(self, name: str, column: str, one: str, other: str, spare: str) -> None:
        for old, new in [(one, spare), (other, one), (spare, other)]:
            self._run(f"UPDATE {name} SET {column} = {new} WHERE {column} = {old}")

    def _insert(self, table: _Table, verb: str, count: int, ending: str = "") -> None:
        def row() -> str:
            values = [self._key(), self._key(), self._random.choice([self._key(), "NULL"]), self._unique()]
            return f"({', '.join(values + [kind.value() for kind in table.payload.values()])})"

        columns = ", ".join(["id", "p", "q", "u", *table.payload])
        self._run(f"{verb} INTO {table.name} ({columns}) VALUES {', '.join(row() for _ in range(count))} {ending}")

    def _new_values(self, table: _Table) -> str:
        return "".join(
            f", {name} = {kind.value()}" for name, kind in table.payload.items() if self._random.random() < 0.3
        )

    def _key(self, number: int | None = None) -> str:
        number = self._random.randrange(self._size) if number is None else number
        return self._spelled(number) if self._text_keys else str(number)

    def _unique(self) -> str:
        return self._spelled(self._random.randrange(2 * self._size))

    def _spelled(self, number: int) -> str:
        """One of several spellings that the collation calls equal."""
        return f"'{self._random.choice('eEé')}{number}'"

    def _kind(self) -> ColumnKind:
        # A copy loses the inner types of JSON.
        while (kind := random_kind(self._random, _CHARSETS)).definition == "JSON":
            pass
        return kind

    def _create(self) -> None:
        random, key = self._random, self._random.choice(_KEYS)
        table = _Table(f"t{next(self._numbers)}", keyed=not key.startswith("KEY"))
        table.payload = {f"c{next(self._numbers)}": self._kind() for _ in range(random.randint(0, 3))}
        kind = "VARCHAR(9)" if self._text_keys else "INT"
        parts = [f"id {kind} NOT NULL", f"p {kind}", f"q {kind}", "u VARCHAR(9)", "v INT NOT NULL DEFAULT 0", key]
        parts += [f"{name} {column.definition} NULL" for name, column in table.payload.items()]
        parts += random.sample(_EXTRAS[1:] if random.random() < 0.5 else _EXTRAS[::2], random.randint(0, 2))
        if table.keyed and random.random() < 0.7:
            parts.append("UNIQUE (u)")
        if self._run(f"CREATE TABLE {table.name} ({', '.join(parts)}) COLLATE utf8mb4_general_ci"):
            self._tables.append(table)

    def _add_foreign_key(self, table: _Table, column: str) -> None:
        if parents := [parent for parent in self._tables if parent.keyed]:
            on_delete, on_update = self._random.choices(_ACTIONS, k=2)
            # Rows that have no parent stay, as they do in real databases.
            self._run("SET foreign_key_checks = 0")
            self._run(
                f"ALTER TABLE {table.name} ADD CONSTRAINT f{next(self._numbers)} FOREIGN KEY ({column})"
                f" REFERENCES {self._random.choice(parents).name} (id) ON DELETE {on_delete} ON UPDATE {on_update}"
            )
            self._run("SET foreign_key_checks = 1")

    def _drop_foreign_key(self, table: _Table) -> None:
        query = "SELECT constraint_name FROM information_schema.referential_constraints WHERE constraint_schema = %s"
        if keys := sorted(self.db.sql(f"{query} AND table_name = %s", (self.db.name, table.name))):
            self._run(f"ALTER TABLE {table.name} DROP FOREIGN KEY {self._random.choice(keys)[0]}")

    def _add_column(self, table: _Table) -> None:
        name, kind = f"c{next(self._numbers)}", self._kind()
        place = self._random.choice(["", "FIRST", "AFTER id"])
        if self._run(f"ALTER TABLE {table.name} ADD {name} {kind.definition} NULL {place}"):
            table.payload[name] = kind

    def _drop_column(self, table: _Table) -> None:
        if table.payload and self._run(f"ALTER TABLE {table.name} DROP {(name := next(iter(table.payload)))}"):
            del table.payload[name]

    def _refill(self, table: _Table) -> None:
        if self._run(f"TRUNCATE {table.name}"):
            self._insert(table, "INSERT IGNORE", self._size)

    def _rename(self, table: _Table) -> None:
        name = f"t{next(self._numbers)}"
        if self._run(f"RENAME TABLE {table.name} TO {name}"):
            table.name = name

    def _drop(self, table: _Table) -> None:
        if len(self._tables) > 2 and self._run(f"DROP TABLE {table.name}"):
            self._tables.remove(table)

    def _run(self, statement: str) -> bool:
        with contextlib.suppress(pymysql.MySQLError):
            self.db.sql(statement)
            self.history.append(statement)
            return True
        return False
