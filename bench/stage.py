"""What every benchmark is given."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.loads import Load
from bench.report import Report
from rig import Kafka, Mysql, scratch_folder

# Unlike the tests' broker, this one may use the optimising compiler.
BROKER_SETUP: dict[str, Any] = {
    "settings": {"log.segment.delete.delay.ms": 0, "message.max.bytes": 4 << 20},
    "jvm": ["-Xmx1g", "-XX:+UseParallelGC"],
}


@dataclass
class Stage:
    loads: list[type[Load]]
    scale: float
    repeats: int
    with_peers: bool
    report: Report = field(default_factory=Report)
    tmpfs: Path = field(default_factory=lambda: scratch_folder(Path("/dev/shm")))

    def warm_memory(self) -> None:
        """A virtual machine's first use of a page can cost more than the work. This spares every program that."""
        with tempfile.TemporaryFile(dir=self.tmpfs) as scratch:
            os.posix_fallocate(scratch.fileno(), 0, self.scaled(1 << 30))

    def scaled(self, full_size: int) -> int:
        return max(1, round(full_size * self.scale))


def source_server(*options: str) -> Mysql:
    return Mysql(options=["--innodb-buffer-pool-size=1G", "--innodb-redo-log-capacity=512M", *options])


def broker() -> Kafka:
    return Kafka(**BROKER_SETUP)


@contextlib.contextmanager
def fresh_load(kind: type[Load]) -> Iterator[Load]:
    with source_server(*kind.server_options) as server, server.database("bench") as db:
        yield kind(db)
