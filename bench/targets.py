"""What fills a MySQL target, and what that costs. Each has a server of its own, and all have the same settings."""

import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from bench.contenders import millrace_source
from bench.loads import qualified_tables
from bench.measure import Command, Cost, cpu_seconds, run_measured
from rig import Database, Job, Mysql, program, wait_until
from rig.mirror import jdbc
from rig.replication import replicate

NO_TLS = {"tls": {"mode": "disabled"}}
DURABILITY = {
    # The rig's: no commit waits for the disk, which spares a replica most.
    "unsynced": [],
    # MySQL's defaults.
    "synced": [
        "--innodb-flush-log-at-trx-commit=1",
        "--sync-binlog=1",
        "--innodb-flush-method=O_DIRECT",
        "--innodb-doublewrite=ON",
    ],
}


@dataclass(frozen=True)
class Applied:
    seconds: float
    target_cpu_seconds: float
    # Of the program that feeds the target, if there is one.
    client: Cost | None


def checksums(server: Mysql, tables: Sequence[str]) -> list[int]:
    return [total for _, total in server.sql(f"CHECKSUM TABLE {', '.join(tables)}")]


def wait_until_idle(server: Mysql) -> None:
    """Purging and flushing go on after a load, and would take CPU from whatever is timed next."""
    for _ in range(120):
        before = cpu_seconds(server.process)
        time.sleep(0.25)
        if cpu_seconds(server.process) - before < 0.02:
            return


class Target(ABC):
    """Gets the tables of `db`, under the same names."""

    def __init__(self, db: Database, durability: str = "unsynced") -> None:
        self.db = db
        sizes = ["--innodb-buffer-pool-size=1G", "--innodb-redo-log-capacity=512M", "--replica-parallel-workers=4"]
        self.server = Mysql(options=[*sizes, *DURABILITY[durability]])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.server.close()

    def catch_up(self) -> Applied:
        """Times the applying of all that the source has now, and fails unless the tables end equal."""
        self._prepare()
        wait_until_idle(self.db.server)
        wait_until_idle(self.server)
        cpu_before, started = cpu_seconds(self.server.process), time.perf_counter()
        client = self._apply()
        seconds = client.seconds if client else time.perf_counter() - started
        applied = Applied(seconds, cpu_seconds(self.server.process) - cpu_before, client)
        tables = qualified_tables(self.db)
        assert checksums(self.server, tables) == checksums(self.db.server, tables), "the target differs from the source"
        wait_until_idle(self.server)
        return applied

    def _prepare(self) -> None:  # noqa: B027
        """What is not timed."""

    @abstractmethod
    def _apply(self) -> Cost | None: ...


class Replica(Target):
    """MySQL's own replica with 4 workers. Its relay log is complete before the clock starts, so it only applies."""

    def __init__(self, db: Database, durability: str = "unsynced") -> None:
        super().__init__(db, durability)
        replicate(db.server, self.server)

    def _prepare(self) -> None:
        self._gtids = self.db.server.gtid_executed()
        wait_until(self._has_received_all, "the relay log to be complete", timeout=3600)

    def _has_received_all(self) -> bool:
        retrieved_gtid_set = self.server.sql("SHOW REPLICA STATUS")[0][51]
        return bool(self.server.value("SELECT GTID_SUBSET(%s, %s)", (self._gtids, retrieved_gtid_set)))

    def _apply(self) -> None:
        self.server.sql("START REPLICA SQL_THREAD")
        timed_out = self.server.value("SELECT WAIT_FOR_EXECUTED_GTID_SET(%s, 3600)", (self._gtids,))
        assert not timed_out, "the replica has stopped"

    def catch_up(self) -> Applied:
        applied = super().catch_up()
        self.server.sql("STOP REPLICA SQL_THREAD")
        return applied


class MillraceTarget(Target):
    """A whole process with default settings, which also reads the source. Its first run copies."""

    def __init__(self, db: Database, parent: Path, durability: str = "unsynced") -> None:
        super().__init__(db, durability)
        source = millrace_source(db) | {"startup.mode": "initial", "stop.mode": "latest"}
        self.job = Job(parent, source, jdbc(self.server, **NO_TLS))

    def _apply(self) -> Cost:
        return run_measured([program(), "run", self.job.path], self.job.folder / "timed")[0]


class DumpLoader(Target):
    """The `mysql` client, fed a file that `mysqldump` has made before the clock starts."""

    def __init__(self, db: Database, dump: Path) -> None:
        super().__init__(db)
        self.dump = dump

    def _prepare(self) -> None:
        self.server.database(self.db.name)
        if self.dump.exists():
            return
        source = self.db.server
        # With its GTIDs, a dump would turn the target's binlog off.
        tables = [name.partition(".")[2] for name in qualified_tables(self.db)]
        options = ["--set-gtid-purged=OFF", "--hex-blob", f"--result-file={self.dump}", self.db.name, *tables]
        run_measured([source.flavour.home / "bin/mysqldump", *_as_root(source), *options], source.folder / "dump")

    def _apply(self) -> Cost:
        client: Command = [self.server.flavour.client, *_as_root(self.server), self.db.name]
        return run_measured(["sh", "-c", 'exec "$@" <"$0"', self.dump, *client], self.server.folder / "load")[0]


def _as_root(server: Mysql) -> list[str]:
    return ["--no-defaults", "--user=root", f"--socket={server.socket}"]
