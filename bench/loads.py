"""The three usual loads. A load's tables are `t`, `t1` and so on, and outputs are checked by their id, k and c."""

import json
import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from rig import Database

WORDS = ["mill", "wheel", "grain", "stone", "sluice", "weir", "flour", "river", "crème", "größe", "水车", '"race"']


def digit_groups(dice: random.Random, count: int) -> str:
    return "-".join(f"{dice.randrange(10**11):011}" for _ in range(count))


def qualified_tables(db: Database) -> list[str]:
    return [f"{db.name}.{name}" for (name,) in db.sql("SHOW TABLES LIKE 't%'")]


class Load(ABC):
    """Creates its table on construction. write() may be called again to lengthen the backlog."""

    name: str
    full_size: int
    columns = "k INT NOT NULL, c CHAR(120) NOT NULL, pad CHAR(60) NOT NULL"
    rows_per_transaction = 2000
    server_options: Sequence[str] = ()

    def __init__(self, db: Database) -> None:
        self.db = db
        self._rows = 0
        dice = random.Random(1)
        db.sql(f"CREATE TABLE t (id INT PRIMARY KEY, {self.columns}); CREATE TABLE seed LIKE t")
        db.insert("seed", [(number + 1, *self.row(dice)) for number in range(self.rows_per_transaction)])

    def row(self, dice: random.Random) -> Sequence[Any]:
        return dice.randrange(10**6), digit_groups(dice, 10), digit_groups(dice, 5)

    @abstractmethod
    def write(self, changes: int) -> int:
        """Makes about that many row changes, and returns the exact number."""

    def _insert(self, rows: int, table: str = "t") -> int:
        others = ", ".join(name for name, *_ in self.db.sql("SHOW COLUMNS FROM seed")[1:])
        transactions = max(1, rows // self.rows_per_transaction)
        for _ in range(transactions):
            self.db.sql(f"INSERT INTO {table} SELECT id + {self._rows}, {others} FROM seed")
            self._rows += self.rows_per_transaction
        return transactions * self.rows_per_transaction


class Narrow(Load):
    """Inserts of sysbench's rows."""

    name = "narrow"
    full_size = 1_000_000

    def write(self, changes: int) -> int:
        return self._insert(changes)


class Mixed(Narrow):
    """Inserts of 13 columns of many types."""

    name = "mixed"
    columns = """k INT NOT NULL, c VARCHAR(64) NOT NULL, big BIGINT UNSIGNED, price DECIMAL(12,2), ratio DOUBLE,
        created DATETIME(6), updated TIMESTAMP(3), due DATE, status ENUM('new','paid','shipped'), note TEXT,
        token VARBINARY(16), details JSON"""

    def row(self, dice: random.Random) -> Sequence[Any]:
        moment = datetime(2024, 1, 1) + timedelta(seconds=dice.uniform(0, 10**8))
        details = {"n": dice.randrange(1000), "tags": dice.sample(WORDS, 2), "gift": dice.random() < 0.5}
        return (
            dice.randrange(10**6),
            digit_groups(dice, 3),
            dice.getrandbits(64),
            f"{dice.uniform(0, 10**5):.2f}",
            dice.random(),
            moment,
            moment,
            moment.date(),
            dice.choice(["new", "paid", "shipped"]),
            " ".join(dice.choices(WORDS, k=8)) if dice.random() < 0.9 else None,
            dice.randbytes(16),
            json.dumps(details),
        )


class Oltp(Load):
    """sysbench's write transaction: two updates, a delete and an insert, each of one random row."""

    name = "oltp"
    full_size = 400_000

    def __init__(self, db: Database) -> None:
        super().__init__(db)
        rows = self._insert(100_000)
        db.sql(f"""
            CREATE PROCEDURE transact(remaining INT) BEGIN
              DECLARE chosen INT;
              WHILE remaining > 0 DO
                START TRANSACTION;
                SET chosen = 1 + FLOOR(RAND() * {rows});
                UPDATE t SET k = k + 1 WHERE id = chosen;
                SET chosen = 1 + FLOOR(RAND() * {rows});
                UPDATE t SET c = LEFT(SHA2(CONCAT(c, RAND()), 512), 119) WHERE id = chosen;
                SET chosen = 1 + FLOOR(RAND() * {rows});
                DELETE FROM t WHERE id = chosen;
                INSERT INTO t VALUES (chosen, remaining, LEFT(SHA2(RAND(), 512), 119), LEFT(SHA2(RAND(), 256), 59));
                COMMIT;
                SET remaining = remaining - 1;
              END WHILE;
            END""")

    def write(self, changes: int) -> int:
        transactions = max(1, changes // 4)
        self.db.sql(f"CALL transact({transactions})")
        return 4 * transactions


LOADS: dict[str, type[Load]] = {load.name: load for load in (Narrow, Mixed, Oltp)}
