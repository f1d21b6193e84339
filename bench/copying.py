"""Whole processes copying existing rows, and the memory that one huge transaction takes."""

import functools
from collections.abc import Sequence
from pathlib import Path

from bench.backlog import Backlog
from bench.contenders import Contender, debezium_command, millrace_source, server_limit
from bench.loads import Narrow, Oltp, qualified_tables
from bench.measure import Command, Cost, run_measured
from bench.stage import Stage, broker, fresh_load, source_server
from bench.throughput import race, write_backlog
from rig import Database, Job, Kafka, Session, local_file, program
from rig.workload import fill, in_background

COPY_ONLY = {"startup.mode": "snapshot-only"}


class MillraceCopy(Contender):
    copies = True

    def command(self, backlog: Backlog) -> Command:
        sink = self.kafka.sink(self.topic) if self.kafka else local_file(self.output)
        return [program(), "run", Job(self.folder, millrace_source(self.db) | COPY_ONLY, sink).path]


class SelectAll(Contender):
    def command(self, backlog: Backlog) -> Command:
        return server_limit(self.db, "--tables", *qualified_tables(self.db))

    def check(self, backlog: Backlog) -> None:
        assert int(self.process.stdout) == backlog.rows, "the table was not read to its end"


class DebeziumCopy(Contender):
    copies = True

    def __init__(self, db: Database, parent: Path, kafka: Kafka | None = None) -> None:
        super().__init__(db, parent, kafka)
        self.output = self.logs.with_suffix(".out")

    def command(self, backlog: Backlog) -> Command:
        settings = {"snapshot.mode": "initial", "peer.count": backlog.changes}
        if self.kafka:
            settings |= {"peer.broker": self.kafka.bootstrap, "peer.topic": self.topic}
        return debezium_command(self.db, self.folder, settings)


def rates(stage: Stage) -> None:
    """A table's copy to a file on tmpfs and to Kafka, beside one SELECT * and Debezium."""
    turns, once = range(stage.repeats), range(stage.with_peers)
    with broker() as kafka:
        for kind in (kind for kind in stage.loads if kind is not Oltp):
            with fresh_load(kind) as load:
                field: dict[str, Sequence[Contender]] = {
                    "SELECT *, discarded": [SelectAll(load.db, stage.tmpfs) for _ in turns],
                    "Millrace to a file": [MillraceCopy(load.db, stage.tmpfs) for _ in turns],
                    "Millrace to Kafka": [MillraceCopy(load.db, stage.tmpfs, kafka) for _ in turns],
                    "Debezium to a file": [DebeziumCopy(load.db, stage.tmpfs) for _ in once],
                    "Debezium to Kafka": [DebeziumCopy(load.db, stage.tmpfs, kafka) for _ in once],
                }
                costs = race(stage, "Copy", write_backlog(stage, load), field)
            goals = [("a file", "SELECT *, discarded", 0.8), ("a file", "Debezium to a file", 5)]
            for sink, peer, goal in [*goals, ("Kafka", "Debezium to Kafka", 5)]:
                if peer in costs:
                    ratio = costs[peer].seconds / costs[f"Millrace to {sink}"].seconds
                    stage.report.target(f"Copy to {sink}, {kind.name}: over {peer}", ratio, "at least", goal, "x")


def _timed_copy(stage: Stage, db: Database, tables: Sequence[str], rows: int) -> Cost:
    costs = []
    for _ in range(min(stage.repeats, 3)):
        job = Job(stage.tmpfs, millrace_source(db) | {"table-pattern": None} | db.source(*tables) | COPY_ONLY)
        stage.warm_memory()
        costs.append(run_measured([program(), "run", job.path], job.folder / "timed")[0])
        with job.output.open("rb") as lines:
            copied = sum(line.startswith(b'{"operation":"read"') for line in lines)
        assert copied == rows, f"{copied} rows were copied instead of {rows}"
        job.output.unlink()
    return sorted(costs)[len(costs) // 2]


def _update_one(table: str, key: str, rows: int, session: Session, number: int) -> None:
    chosen = f"SELECT {key} FROM (SELECT {number * 7919 % rows + 1} AS n) numbers"
    session.sql(f"SET @key = ({chosen}); UPDATE `{table}` SET k = k + 1 WHERE id = @key")


def keys(stage: Stage) -> None:
    """The copy of text keys, of skewed keys and under writes, beside that of quiet integer keys."""
    rows = stage.scaled(Narrow.full_size)
    shapes = {
        "integer": ("BIGINT", "n"),
        "text": ("VARCHAR(24)", "CONCAT('customer-', LPAD(n, 9, '0'))"),
        "skewed": ("BIGINT", f"IF(n < {rows * 0.9}, n, n * n * 1000)"),
    }
    costs = {}
    with source_server() as server, server.database("bench") as db:
        for name, (kind, key) in shapes.items():
            db.sql(f"SET sql_log_bin = 0; CREATE TABLE `{name}` (id {kind} PRIMARY KEY, {Narrow.columns})")
            fill(db, f"`{name}`", rows, f"{key}, n, LEFT(SHA2(n, 512), 119), LEFT(SHA2(n, 256), 59)")
            costs[f"{name} keys"] = _timed_copy(stage, db, [name], rows)
        for name in ("integer", "text"):
            with in_background(db, functools.partial(_update_one, name, shapes[name][1], rows), pause=0.0005):
                costs[f"{name} keys under writes"] = _timed_copy(stage, db, [name], rows)
    for name, cost in costs.items():
        stage.report.figure("Copy by kind of key", {"Case": name, "Rows/s": f"{rows / cost.seconds:,.0f}"})
        if name != "integer keys":
            stage.report.target(f"Copy, {name}: time", cost.seconds / costs["integer keys"].seconds, "at most", 2, "x")


def tables(stage: Stage) -> None:
    """The copy of 500 and of 5,000 small tables."""
    costs: dict[int, Cost] = {}
    with source_server() as server, server.database("bench") as db:
        for count in (stage.scaled(500), stage.scaled(5000)):
            for number in range(max(costs, default=0), count):
                db.sql(
                    f"CREATE TABLE t{number} (id INT PRIMARY KEY, v INT); INSERT INTO t{number} VALUES (1, 1), (2, 2)"
                )
            costs[count] = cost = _timed_copy(stage, db, [], 2 * count)
            row = {"Tables": f"{count:,}", "Seconds": f"{cost.seconds:.2f}", "CPU seconds": f"{cost.cpu_seconds:.2f}"}
            stage.report.figure("Many tables", row | {"Peak MB": f"{cost.peak_megabytes:.0f}"})
    few, many = costs.values()
    stage.report.target("Ten times the tables: time", many.seconds / few.seconds, "at most", 12, "x")
    stage.report.target("Ten times the tables: CPU", many.cpu_seconds / few.cpu_seconds, "at most", 12, "x")


def huge_transaction(stage: Stage) -> None:
    """Peak memory on one transaction of 2M updates and a 40 MB row."""
    with fresh_load(Narrow) as load:
        db, rows = load.db, load.write(stage.scaled(2_000_000))
        db.sql("CREATE TABLE big (id INT PRIMARY KEY, body LONGBLOB)")
        job = Job(db.server.folder, millrace_source(db) | {"table-pattern": None} | db.source("t", "big"))
        job.run()
        db.sql("BEGIN; UPDATE t SET k = k + 1; INSERT INTO big VALUES (1, REPEAT('x', 40000000)); COMMIT")
        cost, _ = run_measured([program(), "run", job.path], job.folder / "timed")
        with job.output.open("rb") as lines:
            assert sum(1 for _ in lines) == rows + 1, "the transaction was not delivered whole"
    stage.report.target("One huge transaction: memory", cost.peak_megabytes, "under", 400, " MB")
