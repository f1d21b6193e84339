"""A stretch of binlog to be read, and the check of an output against it."""

import zlib
from collections.abc import Iterable

from bench.loads import Load, qualified_tables

# A row's id, k and c.
Image = tuple[int, int, str]
Images = tuple[Image | None, Image | None]
_SUMS = "COUNT(*), SUM(id), SUM(k), SUM(CRC32(c))"


class Backlog:
    """Everything that `load` writes from now on."""

    def __init__(self, load: Load) -> None:
        self.load = load
        self.changes = 0
        self.start = load.db.server.position()
        self._bytes_before = self._log_bytes()
        self._sums_before = self._table_sums()

    def extend(self, changes: int) -> None:
        self.changes += self.load.write(changes)

    @property
    def size(self) -> int:
        return self._log_bytes() - self._bytes_before

    @property
    def rows(self) -> int:
        """What the tables hold now."""
        return self._table_sums()[0]

    def check(self, changes: Iterable[Images], copied: bool = False) -> None:
        """Fails unless there is one record a change or `copied` row, and together they give the tables' sums."""
        wanted_sums = self._table_sums()
        wanted, sums = (wanted_sums[0], [0] * len(wanted_sums)) if copied else (self.changes, self._sums_before)
        count = 0
        for images in filter(any, changes):
            count += 1
            for sign, image in zip((-1, 1), images, strict=True):
                if image:
                    terms = 1, image[0], image[1], zlib.crc32(image[2].encode())
                    sums = [total + sign * term for total, term in zip(sums, terms, strict=True)]
        assert count == wanted, f"the output has {count} changes instead of {wanted}"
        assert sums == wanted_sums, "the output does not replay to the table"

    def _log_bytes(self) -> int:
        return sum(int(size) for _, size, *_ in self.load.db.sql("SHOW BINARY LOGS"))

    def _table_sums(self) -> list[int]:
        sums = [self.load.db.sql(f"SELECT {_SUMS} FROM {table}")[0] for table in qualified_tables(self.load.db)]
        return [sum(int(part or 0) for part in parts) for parts in zip(*sums, strict=True)]
