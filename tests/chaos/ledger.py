"""What the load has committed, in order. It is written by the load itself, and owes nothing to a binlog."""

import bisect
from collections.abc import Iterable
from dataclasses import dataclass

NEVER = 1 << 62
# Each version of a row has a stamp that no other has. They are easy to find in any text.
FIRST_STAMP = 7_770_000_000_000
STAMP_PATTERN = "777[0-9]{10}"
STAMPS_OF_A_SHARD = 1_000_000_000
STATEMENT_KEY = 0


def family_of(table: str) -> str:
    """A renamed table keeps the part of its name before the underscore."""
    return table.partition("_")[0]


@dataclass(slots=True, eq=False)
class Version:
    """A row from one change to the next, or with STATEMENT_KEY a DDL statement. Times are places in the ledger."""

    table: str
    key: int
    stamp: int
    born: int = NEVER
    died: int = NEVER
    truncated: bool = False


class Ledger:
    """One server's history. A version is in `events` where it begins and again where it ends; an update is both."""

    def __init__(self, shard: int = 0) -> None:
        self.events: list[Version] = []
        self.versions: dict[int, Version] = {}
        self.changes = 0
        self._ends = [-1]
        self._next_stamp = FIRST_STAMP + shard * STAMPS_OF_A_SHARD

    def take_stamps(self, count: int = 1) -> int:
        self._next_stamp += count
        return self._next_stamp - count

    def commit(self, events: Iterable[Version], changes: int = 0) -> None:
        for version in events:
            if version.born == NEVER:
                version.born = len(self.events)
                self.versions[version.stamp] = version
            else:
                version.died = len(self.events)
            self.events.append(version)
        self._ends.append(len(self.events) - 1)
        self.changes += changes

    def end_of_transaction(self, time: int) -> int:
        return self._ends[bisect.bisect_left(self._ends, time)]

    def living(self) -> set[Version]:
        return {each for each in self.versions.values() if each.died == NEVER and each.key != STATEMENT_KEY}
