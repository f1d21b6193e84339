"""The end of a route: the sink's block, and the oracle's verdict on what it was given."""

import contextlib
from collections import ChainMap, Counter
from collections.abc import Iterable
from typing import Any

import pymysql

from chaos import readers
from chaos.load import Load
from chaos.oracle import Record, check_commits, check_records
from chaos.stage import RelayedKafka, Route
from rig import Database, Job, Relay, console, local_file
from rig.history import assert_same_rows
from rig.job import Block
from rig.mirror import jdbc, stored_rows, tables_of

# These have no spelling for some values, such as a zero date.
_LOSSY = ("debezium_json", "maxwell_json")


def _format_options(name: str) -> dict[str, Any]:
    return {"format": name, "lossy_values": "accept" if name in _LOSSY else None}


class Outlet:
    """A file, or with the sink "console" the job's standard output."""

    relay: Relay | None = None

    def __init__(self, route: Route) -> None:
        self.route = route

    def block(self, relayed: bool) -> Block:
        return console() if self.route.sink == "console" else local_file(**_format_options(self.route.format))

    def has(self, job: Job, stamp: int) -> bool:
        paths = [run.stdout_path for run in job.processes] if self.route.sink == "console" else [job.output]
        return any(path.exists() and str(stamp).encode() in path.read_bytes() for path in paths)

    def records(self, job: Job) -> Iterable[Record]:
        if self.route.sink == "console":
            return readers.console_records(run.stdout_path for run in job.processes)
        return readers.file_records(job.output, self.route.format)

    def check(self, job: Job, load: Load, copies: bool) -> int:
        """Returns the number of changes that it has passed."""
        changes, rows = check_records(load.ledgers, self.records(job), copies)
        if self.route.format in ("change_json", "json") and self.route.via in (None, "change_json", "json"):
            for table in load.tables:
                stored = [row for db in load.shards for row in db.rows(table)]
                # A record has the columns of its time.
                told = [{name: rows[row["stamp"]].get(name, value) for name, value in row.items()} for row in stored]
                assert_same_rows(table, told, stored)
        return changes


class KafkaOutlet(Outlet):
    def __init__(self, route: Route, kafka: RelayedKafka, topic: str) -> None:
        super().__init__(route)
        self.relay = kafka.relay
        self.kafka = kafka
        self.topic = topic

    def address(self, relayed: bool) -> dict[str, Any]:
        return {"bootstrap.servers": self.kafka.bootstrap if relayed else self.kafka.direct}

    def block(self, relayed: bool) -> Block:
        own = self.address(relayed) | {"topic_partitions": 3, "marks_topic": f"{self.topic}-marks"}
        return self.kafka.sink(self.topic, own | _format_options(self.route.format))

    def has(self, job: Job, stamp: int) -> bool:
        return any(str(stamp).encode() in (record.value or b"") for record in self.kafka.stream(self.topic))

    def records(self, job: Job) -> Iterable[Record]:
        readers.wait_for_markers(self.kafka, self.topic)
        return readers.kafka_records(self.kafka, self.topic, self.route.format)


class MysqlOutlet(Outlet):
    relay: Relay

    def __init__(self, route: Route, target: Database, stack: contextlib.ExitStack) -> None:
        super().__init__(route)
        self.relay = stack.enter_context(Relay(target.server.port))
        self.target = target

    def block(self, relayed: bool) -> Block:
        url = f"jdbc:mysql://{self.target.server.host}:{self.relay.port if relayed else self.relay.target}/"
        return jdbc(self.target, url=url, **{"read.timeout": "2s", "tls.mode": "disabled"})

    def has(self, job: Job, stamp: int) -> bool:
        with contextlib.suppress(pymysql.MySQLError):
            return any(
                self.target.sql(f"SELECT 1 FROM {name} WHERE stamp = {stamp}") for name in tables_of(self.target)
            )
        return False

    def check(self, job: Job, load: Load, copies: bool) -> int:
        stamps = ChainMap(*(ledger.versions for ledger in load.ledgers))
        written = check_commits(load.ledgers, readers.target_commits(self.target, stamps), copies)
        assert tables_of(self.target) == sorted(load.tables)
        for table in load.tables if self.route.via not in _LOSSY else ():
            wanted: Counter[Any] = sum((stored_rows(db, table) for db in load.shards), Counter())
            found = stored_rows(self.target, table)
            assert found == wanted, f"{table} lacks {list(wanted - found)[:2]}, and has {list(found - wanted)[:2]}"
        return written
