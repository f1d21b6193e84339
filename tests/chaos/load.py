"""Seeded tables, DML, DDL and XA, with every committed change noted in a ledger."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random

from chaos.ledger import STATEMENT_KEY, Ledger, Version, family_of
from rig import Database
from rig.random_tables import ColumnKind, random_kind
from rig.workload import numbers

_CHARSETS = ["utf8mb4", "utf8mb4", "latin1", "gbk", "utf16"]
_LAX = "SET sql_mode = 'ALLOW_INVALID_DATES'"
_KEYS = {
    "number": "id INT PRIMARY KEY, tens INT, UNIQUE (u)",
    "text": "id CHAR(9) PRIMARY KEY, tens INT",
    "pair": "id INT NOT NULL, tens INT, PRIMARY KEY (tens, id)",
    "unique": "id BIGINT UNSIGNED NOT NULL UNIQUE, tens INT, UNIQUE (u)",
    "none": "id INT NOT NULL, tens INT, KEY (id)",
}


@dataclass(frozen=True)
class Shape:
    """What a load may do. `keys` bounds a table's rows on each shard, and `span` those of one statement."""

    keys: int = 300
    span: int = 40
    key_kinds: Sequence[str] = tuple(_KEYS)
    # Columns of any type, with any value.
    wild: bool = True
    # DDL after which a table must be copied again.
    rewrites: bool = False
    prefix: str = "t"


@dataclass
class _Table:
    name: str
    key_kind: str
    rows: list[dict[int, Version]]
    payload: dict[str, ColumnKind] = field(default_factory=dict)

    def spell(self, key: int | str) -> str:
        return f"LPAD({key}, 9, '0')" if self.key_kind == "text" else str(key)


@dataclass
class _Transaction:
    """The tables in memory follow each statement at once, and go back if it is undone."""

    shard: int
    statements: list[str] = field(default_factory=list)
    events: list[tuple[dict[int, Version], Version]] = field(default_factory=list)
    changes: int = 0

    def note(self, rows: dict[int, Version], old: Version | None, new: Version | None) -> None:
        self.changes += 1
        for version in (old, new):
            if version:
                self.events.append((rows, version))
                _toggle(rows, version)

    def undo(self) -> None:
        for rows, version in reversed(self.events):
            _toggle(rows, version)


def _toggle(rows: dict[int, Version], version: Version) -> None:
    if not rows.pop(version.key, None):
        rows[version.key] = version


class Load:
    """Every table has `id`, `stamp`, `tens` for a key of two parts, a unique `u`, and random columns.

    Several `shards` are the servers of a Vitess keyspace, which takes no XA and fewer kinds of DDL.
    """

    def __init__(self, shards: Sequence[Database], random: Random, shape: Shape) -> None:
        self.shards = shards
        self.ledgers = [Ledger(index) for index in range(len(shards))]
        self.history: list[str] = []
        self._random = random
        self._shape = shape
        self._sharded = len(shards) > 1
        self._numbers = itertools.count()
        self._tables: list[_Table] = []
        self._prepared: tuple[str, _Table, _Transaction] | None = None
        self._begun = False
        for key_kind in random.sample(shape.key_kinds, 3):
            self._create(key_kind)
        self._begun = True

    @property
    def tables(self) -> list[str]:
        return [table.name for table in self._tables]

    def fill(self) -> None:
        """Gives each table about half of its keys."""
        for table, shard in itertools.product(self._tables, range(len(self.shards))):
            work = _Transaction(shard)
            for _ in range(self._shape.keys // self._shape.span * 2):
                self._insert(work, table, self._range(shard, self._random.randint(1, self._shape.span)))
            self._end(work, "BEGIN", "COMMIT")

    def transact(self) -> None:
        """One transaction. Some are rolled back, whole or in part, and some stay prepared while others pass."""
        random = self._random
        if self._prepared and random.random() < 0.15:
            self.settle()
        tables = [table for table in self._tables if not self._prepared or table is not self._prepared[1]]
        prepares = not self._sharded and not self._prepared and random.random() < 0.05
        tables = [random.choice(tables)] if prepares else tables
        work = _Transaction(random.randrange(len(self.shards)))
        for _ in range(random.choice([1, 1, 2, 4, 12])):
            self._change(work, random.choice(tables))
        # A transaction without changes is not logged, and so would not outlive a failover.
        if prepares and work.events:
            xid = f"'{self.shards[0].name}-{next(self._numbers)}'"
            self._run(0, _LAX, f"XA START {xid}", *work.statements, f"XA END {xid}", f"XA PREPARE {xid}")
            self._prepared = xid, tables[0], work
        else:
            self._end(work, "BEGIN", "ROLLBACK" if random.random() < 0.05 else "COMMIT")

    def settle(self) -> None:
        """Ends the prepared transaction, if there is one."""
        if self._prepared:
            (xid, _, work), self._prepared = self._prepared, None
            work.statements.clear()
            self._end(work, _LAX, f"XA {'ROLLBACK' if self._random.random() < 0.25 else 'COMMIT'} {xid}")

    def alter(self) -> None:
        self.settle()
        table, number = self._random.choice(self._tables), next(self._numbers)
        altering = f"ALTER TABLE {table.name}"
        steps: list[Callable[[], object]] = [
            lambda: self._add_column(table) if len(table.payload) < 6 else None,
            lambda: self._ddl(table, altering, f"ADD KEY k{number} (tens, u)"),
            lambda: self._truncate(table),
            lambda: self._create(self._random.choice(self._shape.key_kinds)) if len(self._tables) < 6 else None,
        ]
        if not self._sharded:
            steps += [lambda: self._drop_column(table), lambda: self._rename(table), lambda: self._drop(table)]
        if self._shape.rewrites:
            steps.append(lambda: self._ddl(table, altering, f"ADD d{number} DATETIME(6) DEFAULT NOW(6)"))
        self._random.choice(steps)()

    def conclude(self) -> int:
        """Commits a last row on the first shard, and returns its stamp."""
        self.settle()
        work, keys = _Transaction(0), range(1, 2)
        self._delete(work, self._tables[0], keys)
        self._insert(work, self._tables[0], keys)
        self._end(work, "BEGIN", "COMMIT")
        return self.ledgers[0].events[-1].stamp

    def assert_ledger_is_true(self) -> None:
        for db, ledger in zip(self.shards, self.ledgers, strict=True):
            stored = [stamp for table in self.tables for (stamp,) in db.sql(f"SELECT stamp FROM {table}")]
            assert sorted(stored) == sorted(version.stamp for version in ledger.living())

    def _range(self, shard: int, length: int) -> range:
        first = 1 + shard * self._shape.keys + self._random.randint(0, self._shape.keys - length)
        return range(first, first + length)

    def _change(self, work: _Transaction, table: _Table) -> None:
        keys = self._range(work.shard, self._random.choice([1, 3, self._random.randint(1, self._shape.span)]))
        changes = [self._insert] * 3 + [self._update] * 4 + [self._delete, self._move, self._swap, self._undone]
        self._random.choice(changes)(work, table, keys)

    def _insert(self, work: _Transaction, table: _Table, keys: range) -> None:
        rows, base = table.rows[work.shard], self._stamp_base(work, keys)
        values = [table.spell("n"), "n DIV 10", f"{base} + n", f"-({base} + n)", *self._values(table.payload)]
        work.statements.append(
            f"INSERT INTO {table.name} ({', '.join(['id, tens, stamp, u', *table.payload])}) SELECT {', '.join(values)}"
            f" FROM {numbers(len(keys), keys.start)} AND n NOT IN"
            f" (SELECT CAST(id AS SIGNED) FROM {table.name} WHERE {_among(table, keys)}) ORDER BY n"
        )
        for key in keys:
            if key not in rows:
                work.note(rows, None, Version(family_of(table.name), key, base + key))

    def _update(self, work: _Transaction, table: _Table, keys: range, also: str = "") -> None:
        rows, base = table.rows[work.shard], self._stamp_base(work, keys)
        changed = {name: kind for name, kind in table.payload.items() if self._random.random() < 0.4}
        also += "".join(f", {name} = {value}" for name, value in zip(changed, self._values(changed), strict=True))
        work.statements.append(
            f"UPDATE {table.name} SET stamp = {base} + CAST(id AS SIGNED){also} WHERE {_among(table, keys)} ORDER BY id"
        )
        for key in keys:
            if old := rows.get(key):
                work.note(rows, old, Version(old.table, key, base + key))

    def _delete(self, work: _Transaction, table: _Table, keys: range) -> None:
        rows = table.rows[work.shard]
        work.statements.append(f"DELETE FROM {table.name} WHERE {_among(table, keys)} ORDER BY id")
        for key in keys:
            if old := rows.get(key):
                work.note(rows, old, None)

    def _move(self, work: _Transaction, table: _Table, keys: range) -> None:
        rows, key = table.rows[work.shard], self._range(work.shard, 1).start
        if (old := rows.get(keys.start)) and key not in rows:
            stamp = self.ledgers[work.shard].take_stamps()
            moving = f"id = {table.spell(key)}, tens = {key // 10}, stamp = {stamp}"
            work.statements.append(f"UPDATE {table.name} SET {moving} WHERE {_among(table, keys[:1])}")
            work.note(rows, old, Version(old.table, key, stamp))

    def _swap(self, work: _Transaction, table: _Table, keys: range) -> None:
        """Two rows trade their unique values, which only the right order allows."""
        one, other = keys[:1], self._range(work.shard, 1)
        if one != other and {one.start, other.start} <= table.rows[work.shard].keys():
            for name, key in (("@one", one), ("@other", other)):
                work.statements.append(f"SELECT u INTO {name} FROM {table.name} WHERE {_among(table, key)}")
            for key, value in ((one, "NULL"), (other, "@one"), (one, "@other")):
                self._update(work, table, key, f", u = {value}")

    def _undone(self, work: _Transaction, table: _Table, keys: range) -> None:
        part = _Transaction(work.shard)
        self._update(part, table, keys)
        part.undo()
        work.statements += ["SAVEPOINT s", *part.statements, "ROLLBACK TO s"]

    def _stamp_base(self, work: _Transaction, keys: range) -> int:
        return self.ledgers[work.shard].take_stamps(len(keys)) - keys.start

    def _values(self, columns: dict[str, ColumnKind]) -> list[str]:
        return ["NULL" if self._random.random() < 0.1 else kind.value() for kind in columns.values()]

    def _kind(self) -> ColumnKind:
        random = self._random
        # mysqlbinlog, which reads a target's history, gives up on a row at a spatial value.
        if self._shape.wild and (kind := random_kind(random, _CHARSETS)).definition != "GEOMETRY":
            return kind
        text = ColumnKind("VARCHAR(20)", lambda: f"'é {random.randrange(10**6)}'")
        return random.choice([text, ColumnKind("DECIMAL(9, 2)", lambda: f"{random.uniform(-1e6, 1e6):.2f}")])

    def _end(self, work: _Transaction, opening: str, ending: str) -> None:
        self._run(work.shard, _LAX, opening, *work.statements, ending)
        if "ROLLBACK" in ending:
            work.undo()
        else:
            self.ledgers[work.shard].commit((version for _, version in work.events), work.changes)

    def _create(self, key_kind: str) -> None:
        name = f"{self._shape.prefix}{next(self._numbers)}"
        table = _Table(name, key_kind, [{} for _ in self.shards])
        table.payload = {f"c{next(self._numbers)}": self._kind() for _ in range(self._random.randint(1, 3))}
        columns = "".join(f"{column} {kind.definition} NULL, " for column, kind in table.payload.items())
        self._ddl(table, f"CREATE TABLE {name}", f"(stamp BIGINT, u BIGINT, {columns}{_KEYS[table.key_kind]})")
        self._tables.append(table)

    def _add_column(self, table: _Table) -> None:
        name, kind = f"c{next(self._numbers)}", self._kind()
        place = "" if self._sharded else self._random.choice(["", "FIRST", "AFTER id"])
        self._ddl(table, f"ALTER TABLE {table.name}", f"ADD {name} {kind.definition} NULL {place}")
        table.payload[name] = kind

    def _drop_column(self, table: _Table) -> None:
        if name := next(iter(table.payload), None):
            self._ddl(table, f"ALTER TABLE {table.name}", f"DROP {name}")
            del table.payload[name]

    def _rename(self, table: _Table) -> None:
        name = f"{family_of(table.name)}_{next(self._numbers)}"
        self._ddl(table, f"RENAME TABLE {table.name}", f"TO {name}")
        table.name = name

    def _truncate(self, table: _Table) -> None:
        for shard, rows in enumerate(table.rows):
            self._run(shard, f"TRUNCATE {table.name}")
            for version in rows.values():
                version.truncated = True
            self.ledgers[shard].commit(rows.values())
            rows.clear()

    def _drop(self, table: _Table) -> None:
        if len(self._tables) > 2:
            self._truncate(table)
            self._run(0, f"DROP TABLE {table.name}")
            self._tables.remove(table)

    def _ddl(self, table: _Table, opening: str, rest: str) -> None:
        """The statement carries a stamp, unless it precedes the jobs or has a place on each of several shards."""
        stamp, stamped = self.ledgers[0].take_stamps(), self._begun and not self._sharded
        for shard in range(len(self.shards)):
            self._run(shard, _LAX, f"{opening} /* {stamp} */ {rest}" if stamped else f"{opening} {rest}")
        if stamped:
            self.ledgers[0].commit([Version(family_of(table.name), STATEMENT_KEY, stamp)])

    def _run(self, shard: int, *statements: str) -> None:
        self.history.append(text := ";\n".join(statements))
        self.shards[shard].sql(text)


def _among(table: _Table, keys: range) -> str:
    first, last = keys[0], keys[-1]
    return f"tens BETWEEN {first // 10} AND {last // 10} AND id BETWEEN {table.spell(first)} AND {table.spell(last)}"
