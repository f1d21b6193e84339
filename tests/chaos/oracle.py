"""Fails unless a sink's whole history is a true past of the ledger: nothing lost, doubled, invented or reordered.

A copy goes up the keys. So once a sink has been given a key, it is owed every later change at or below that key.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from chaos.ledger import (
    FIRST_STAMP,
    NEVER,
    STAMP_PATTERN,
    STAMPS_OF_A_SHARD,
    STATEMENT_KEY,
    Ledger,
    Version,
    family_of,
)
from rig.history import Row


class Record(NamedTuple):
    """A change in any format. `operation` is that of change_json, or "read or insert" where a format does not say."""

    operation: str
    table: str
    before: Row | None = None
    after: Row | None = None
    sql: str = ""


class Commit(NamedTuple):
    """A transaction of a MySQL target, as its tables, stamps and whether each came or went; or a table it emptied."""

    rows: Sequence[tuple[str, int, bool]] = ()
    emptied: str | None = None


class _Past:
    def __init__(self, ledger: Ledger, copies: bool) -> None:
        self.ledger = ledger
        self.now = -1
        self.uncopied = -1 if copies else NEVER
        self.frontier: dict[str, int] = {}

    def version(self, table: str, stamp: int) -> Version:
        version = self.ledger.versions.get(stamp)
        assert version and version.table == family_of(table), f"invented or rolled back: {stamp} in {table}"
        return version

    def reach(self, version: Version) -> None:
        if version.key > self.frontier.get(version.table, self.uncopied):
            self.frontier[version.table] = version.key

    def assert_complete(self, held: set[Version]) -> None:
        living = self.ledger.living()
        lost, kept = list(living - held), list(held - living)
        assert not lost and not kept, f"in the end {len(lost)} rows lack: {lost[:3]}; {len(kept)} are stale: {kept[:3]}"


class _Stream(_Past):
    def __init__(self, ledger: Ledger, copies: bool) -> None:
        super().__init__(ledger, copies)
        self.held: dict[Version, Row] = {}
        # The frontier at the last logged change. Copied rows do not tell when they were read.
        self._owed: dict[str, int] = {}
        self._told_of_statement: set[str] = set()

    def take(self, record: Record) -> None:
        operation, table, before, after, _ = record
        new = self._version_of(table, after) if after else None
        if operation == "read or insert":
            assert new
            operation = "read" if new.key > self._owed.get(new.table, self.uncopied) else "insert"
        if operation in ("update", "delete"):
            # An update in the format `json` has no old row.
            old = self._version_of(table, before) if before else self.ledger.events[new.born - 1 if new else NEVER]
            self._remove(old, before or {})
            assert not new or new.born == old.died + 1, f"no update made {new} of {old}"
        if new and after:
            self._add(new, after, copied=operation == "read")

    def take_statement(self, table: str, stamp: int) -> None:
        statement = self.ledger.versions[stamp]
        # A RENAME has a record for each name.
        if statement.born != self.now or table in self._told_of_statement:
            self._told_of_statement.clear()
            self._arrive_at(statement.born, statement)
        self._told_of_statement.add(table)

    def empty(self, table: str) -> None:
        self.held = {version: row for version, row in self.held.items() if version.table != table}
        self.frontier.pop(table, None)
        self._owed.pop(table, None)

    def finish(self) -> None:
        self._pass_over(len(self.ledger.events))
        self.assert_complete(set(self.held))

    def _version_of(self, table: str, row: Row) -> Version:
        version = self.version(table, int(row["stamp"]))
        assert version.key == int(row["id"]), f"{version} has another key"
        return version

    def _remove(self, old: Version, before: Row) -> None:
        assert old in self.held, f"doubled, or its row never came: the end of {old}"
        assert old.died != NEVER and not old.truncated, f"invented: the end of {old}"
        self._arrive_at(old.died, old)
        previous = self.held.pop(old)
        # DDL may have added or dropped columns since.
        assert before == previous or all(previous.get(name, value) == value for name, value in before.items()), (
            f"`before` is not the previous `after`, {previous}"
        )

    def _add(self, new: Version, row: Row, copied: bool) -> None:
        assert new not in self.held, f"doubled: {new}"
        self.reach(new)
        if not copied:
            self._arrive_at(new.born, new)
        elif new.born > self.now:
            self._pass_over(new.born)
        assert new.died > self.now, f"copied after its end: {new}"
        self.held[new] = row

    def _arrive_at(self, time: int, version: Version) -> None:
        assert time > self.now, f"doubled or out of order, since the stream is at {self.now}: {version}"
        self._pass_over(time)
        if self._owed != self.frontier:
            self._owed = dict(self.frontier)

    def _pass_over(self, end: int) -> None:
        for time in range(self.now + 1, end):
            version = self.ledger.events[time]
            logged = time == version.born or not version.truncated
            owed = logged and version.key <= self._owed.get(version.table, self.uncopied)
            assert not owed and version not in self.held, f"lost or late: the event at {time}, of {version}"
        self.now = end


class _Target(_Past):
    def __init__(self, ledger: Ledger, copies: bool) -> None:
        super().__init__(ledger, copies)
        self.held: set[Version] = set()
        self._living: set[Version] = set()

    def take(self, rows: Iterable[tuple[str, int, bool]]) -> None:
        """After each commit, the target must equal the source as it was between two transactions."""
        earliest = self.now
        for table, stamp, came in rows:
            version = self.version(table, stamp)
            assert (version in self.held) != came, f"doubled: {version}"
            (self.held.add if came else self.held.remove)(version)
            self.reach(version)
            earliest = max(earliest, version.born if came else version.died)
        # A row that came and went within one commit leaves no trace, so the commit may lie further on.
        while True:
            assert earliest != NEVER, f"lost, or a part of a transaction: {self._lacking()[:3]} after {self.now}"
            self._advance_to(self.ledger.end_of_transaction(earliest))
            stale = list(self.held - self._living)
            assert not stale, f"a part of a transaction, or out of order: at {self.now} it still has {stale[:3]}"
            if not (lacking := self._lacking()):
                return
            earliest = max(version.died for version in lacking)

    def empty(self, table: str) -> None:
        self.held = {version for version in self.held if version.table != table}
        self.frontier.pop(table, None)

    def _lacking(self) -> list[Version]:
        return [each for each in self._living - self.held if each.key <= self.frontier.get(each.table, self.uncopied)]

    def _advance_to(self, end: int) -> None:
        self._living ^= {
            each
            for each in self.ledger.events[self.now + 1 : end + 1]
            if each.key != STATEMENT_KEY and (each.born > self.now) != (each.died <= end)
        }
        self.now = end


def _shard_of(stamp: int) -> int:
    return (stamp - FIRST_STAMP) // STAMPS_OF_A_SHARD


def check_records(ledgers: Sequence[Ledger], records: Iterable[Record], copies: bool) -> tuple[int, dict[int, Row]]:
    """Returns the number of row changes, and the last rows by stamp. `ledgers` has one for each shard."""
    shards = [_Stream(ledger, copies) for ledger in ledgers]
    changes = 0
    for number, record in enumerate(records):
        try:
            if row := record.after or record.before:
                shards[_shard_of(int(row["stamp"]))].take(record)
                changes += 1
            elif record.operation == "truncate":
                for shard in shards:
                    shard.empty(family_of(record.table))
            elif stamp := re.search(rf"/\* ({STAMP_PATTERN}) \*/", record.sql):
                shards[0].take_statement(record.table, int(stamp[1]))
        except Exception as error:
            error.add_note(f"at record {number}: {record}"[:2000])
            raise
    for shard in shards:
        shard.finish()
    return changes, {version.stamp: row for shard in shards for version, row in shard.held.items()}


def check_commits(ledgers: Sequence[Ledger], commits: Iterable[Commit], copies: bool) -> int:
    """Returns the number of row versions that were written. A target folds changes, so it has fewer than its source."""
    shards = [_Target(ledger, copies) for ledger in ledgers]
    written = 0
    recent: deque[str] = deque(maxlen=4)
    for number, commit in enumerate(commits):
        by_shard = defaultdict(list)
        if commit.rows or commit.emptied:
            recent.append(
                f"commit {number}, from {[shard.now for shard in shards]}: {commit.emptied or commit.rows[:20]}"
            )
        for row in commit.rows:
            by_shard[_shard_of(row[1])].append(row)
            written += row[2]
        try:
            for index, rows in by_shard.items():
                shards[index].take(rows)
        except Exception as error:
            error.add_note("\n".join(recent))
            raise
        for shard in shards if commit.emptied else ():
            shard.empty(family_of(str(commit.emptied)))
    for shard in shards:
        shard.assert_complete(shard.held)
    return written
