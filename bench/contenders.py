"""The programs that are timed. Each is made before the backlog is written, and later resumes into it once."""

import json
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.backlog import Backlog, Image, Images
from bench.measure import Command, Cost, run_measured
from rig import Database, Job, Kafka, Process, local_file, program
from rig.debezium import DEBEZIUM_READY, debezium_java
from rig.tools import ROOT, tool


def _named_images(line: bytes) -> Images:
    def image(row: Any) -> Image | None:
        return None if row is None else (row["id"], row["k"], row["c"])

    change = json.loads(line)
    return image(change.get("before")), image(change.get("after"))


class Contender(ABC):
    """Reads the load in `db`. Writes to a topic of `kafka` if there is one, else to a file under `parent`."""

    copies = False

    def __init__(self, db: Database, parent: Path, kafka: Kafka | None = None) -> None:
        self.db = db
        self.kafka = kafka
        self.folder = Path(tempfile.mkdtemp(prefix="run-", dir=parent))
        self.logs = self.folder / "timed"
        self.output = self.folder / "changes.jsonl"
        self.topic = self.folder.name
        if kafka:
            kafka.create_topic(self.topic)

    @abstractmethod
    def command(self, backlog: Backlog) -> Command: ...

    def run(self, backlog: Backlog) -> Cost:
        cost, self.process = run_measured(self.command(backlog), self.logs, {"MYSQL_PWD": self.db.server.password})
        return cost

    def check(self, backlog: Backlog) -> None:
        backlog.check(map(_named_images, self.records()), self.copies)

    def records(self) -> Iterator[bytes]:
        if self.kafka:
            yield from (record.value for record in self.kafka.stream(self.topic) if record.value)
        else:
            with self.output.open("rb") as lines:
                yield from lines

    def discard(self) -> None:
        shutil.rmtree(self.folder)
        if self.kafka:
            self.kafka.admin.delete_topics([self.topic])[self.topic].result()


def millrace_source(db: Database, tls: str = "disabled") -> dict[str, Any]:
    return db.server.source() | {"table-pattern": rf"{db.name}\.t\d*", "tls": {"mode": tls}}


class Millrace(Contender):
    """With default settings, but for the sink's `options`."""

    def __init__(
        self,
        db: Database,
        parent: Path,
        kafka: Kafka | None = None,
        tls: str = "disabled",
        options: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(db, parent, kafka)
        sink = kafka.sink(self.topic, options) if kafka else local_file(self.output, **(options or {}))
        self.job = Job(self.folder, millrace_source(db, tls), sink)
        self.job.run()

    def command(self, backlog: Backlog) -> Command:
        return [program(), "run", self.job.path]


class GoMysql(Contender):
    def command(self, backlog: Backlog) -> Command:
        server, (file, offset) = self.db.server, backlog.start
        flags = {"port": server.port, "user": server.username, "file": file, "offset": offset}
        flags |= {"count": backlog.changes, "output": self.output}
        return [tool("go-mysql") / "go-mysql", *(f"-{name}={value}" for name, value in flags.items())]

    def check(self, backlog: Backlog) -> None:
        changes = map(json.loads, self.records())
        backlog.check((before and tuple(before[:3]), after and tuple(after[:3])) for before, after in changes)


def server_limit(db: Database, *arguments: str) -> Command:
    return [ROOT / "build/release/bench/server_limit", str(db.server.port), db.server.username, *arguments]


class ServerLimit(Contender):
    def command(self, backlog: Backlog) -> Command:
        file, offset = backlog.start
        return server_limit(self.db, file, str(offset))

    def check(self, backlog: Backlog) -> None:
        assert int(self.process.stdout) >= backlog.size, "the backlog was not read to its end"


def debezium_command(db: Database, folder: Path, overrides: dict[str, Any]) -> Command:
    settings = {
        "database.server.id": 1002,
        "topic.prefix": "bench",
        "table.include.list": f"{db.name}.t[0-9]*,{db.name}.primer",
        "snapshot.mode": "no_data",
        "include.schema.changes": "false",
        "converter.schemas.enable": "false",
        "max.batch.size": 8192,
        "max.queue.size": 65536,
    }
    return debezium_java(db, folder, settings | overrides, ["-XX:+UseParallelGC"])


class Debezium(Contender):
    def __init__(self, db: Database, parent: Path, kafka: Kafka) -> None:
        """Debezium keeps no offset until it has reported a change, so it is given one in a table of its own."""
        super().__init__(db, parent, kafka)
        self._destination = {"peer.broker": kafka.bootstrap, "peer.topic": self.topic}
        db.sql("CREATE TABLE primer (id INT PRIMARY KEY)")
        with Process(debezium_command(db, self.folder, {"peer.count": 1, "peer.keep.offset": 1}), self.logs) as first:
            first.wait_for_log(DEBEZIUM_READY, timeout=180)
            db.sql("INSERT INTO primer VALUES (1)")
            assert first.wait() == 0, first.describe()

    def command(self, backlog: Backlog) -> Command:
        return debezium_command(self.db, self.folder, self._destination | {"peer.count": backlog.changes})

    def run(self, backlog: Backlog) -> Cost:
        cost = super().run(backlog)
        self.seconds_from_first_record = float(self.process.stderr.rpartition("from first record:")[2].split()[0])
        return cost
