"""The disk of the program that has crash points: see faulty_disk.cpp."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random


class Disk:
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self.env = {"MILLRACE_DISK": str(folder)}
        self._full = folder / "full"
        self._synced = folder / "synced"
        self._synced.touch()

    @contextlib.contextmanager
    def full(self) -> Iterator[None]:
        self._full.touch()
        try:
            yield
        finally:
            self._full.unlink()

    def lose_unsynced(self, files: Iterable[Path], random: Random) -> int:
        """As a power cut would: some of each file's end is gone, or has become zeros. Returns how many bytes."""
        notes = (line.split() for line in self._synced.read_text().splitlines())
        synced = {int(inode): int(size) for inode, size in notes}
        lost = 0
        for path in filter(Path.is_file, files):
            size, safe = path.stat().st_size, synced.get(path.stat().st_ino, 0)
            if size > safe:
                kept = random.choice([safe, random.randrange(safe, size)])
                with path.open("r+b") as file:
                    file.truncate(kept)
                    file.truncate(random.choice([kept, size]))
                lost += size - kept
        return lost
