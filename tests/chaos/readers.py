"""Reads back what each sink was given, with none of the program's code."""

import re
import subprocess
from collections.abc import Callable, Container, Iterable, Iterator
from pathlib import Path
from typing import Any

from confluent_kafka import IsolationLevel, TopicPartition
from confluent_kafka.admin import OffsetSpec

from chaos.ledger import STAMP_PATTERN
from chaos.oracle import Commit, Record
from rig import Database, Kafka, parse_json, wait_until


def _change_json(value: Any) -> Record:
    return Record(value["operation"], value["table"], value["before"], value["after"], value.get("sql", ""))


def _json(value: Any) -> Record:
    about, row = value["metadata"], value["row"]
    if about["operation"] in ("ddl", "truncate"):
        return Record(about["operation"], about["table"], sql=(row or about).get("sql", ""))
    return Record(about["operation"], about["table"], *((row, None) if about["operation"] == "delete" else (None, row)))


def _with_changed_columns(operation: str, table: str, row: Any, old: Any) -> Record:
    images = {"update": (row | (old or {}), row), "delete": (row, None)}
    return Record(operation, table, *images.get(operation, (None, row)))


def _canal(value: Any) -> Record:
    kind = value["type"].lower()
    if not value["data"]:
        return Record("truncate" if kind == "truncate" else "ddl", value["table"], sql=value["sql"])
    operation = "read or insert" if kind == "insert" else kind
    return _with_changed_columns(operation, value["table"], value["data"][0], (value["old"] or [None])[0])


def _maxwell(value: Any) -> Record:
    kind = value["type"]
    if "data" not in value:
        return Record("truncate" if kind == "table-truncate" else "ddl", value["table"], sql=value.get("sql", ""))
    operation = "read" if kind == "bootstrap-insert" else kind
    return _with_changed_columns(operation, value["table"], value["data"], value.get("old"))


def _debezium(value: Any) -> Record:
    value = value.get("payload", value)
    if "ddl" in value:
        return Record("ddl", value["source"]["table"], sql=value["ddl"])
    operation = {"r": "read", "c": "insert", "u": "update", "d": "delete", "t": "truncate"}[value["op"]]
    return Record(operation, value["source"]["table"], value.get("before"), value.get("after"))


FORMATS: dict[str, Callable[[Any], Record]] = {
    "change_json": _change_json,
    "json": _json,
    "canal_json": _canal,
    "debezium_json": _debezium,
    "maxwell_json": _maxwell,
}


def file_records(path: Path, record_format: str) -> Iterator[Record]:
    with path.open("rb") as lines:
        yield from map(FORMATS[record_format], map(parse_json, lines))


def console_records(runs: Iterable[Path]) -> Iterator[Record]:
    """Console is at least once: a run may repeat what earlier ones printed, and may end in the middle of a line."""
    printed: dict[str, bytes] = {}
    for path in runs:
        for line in path.read_bytes().split(b"\n")[:-1]:
            change = parse_json(line)
            if (position := change["binlog_position"]) not in printed:
                yield _change_json(change)
            assert printed.setdefault(position, line) == line, f"a position was used for two changes: {line!r}"


def wait_for_markers(kafka: Kafka, topic: str) -> None:
    """A commit's markers reach the partitions just after it returns."""
    ends = {TopicPartition(topic, index): OffsetSpec.latest() for index in range(kafka.topics()[topic])}  # type: ignore[no-untyped-call]

    def end_for(level: IsolationLevel) -> int:
        return sum(end.result().offset for end in kafka.admin.list_offsets(ends, isolation_level=level).values())

    wait_until(lambda: end_for(IsolationLevel.READ_COMMITTED) == end_for(IsolationLevel.READ_UNCOMMITTED), "markers")


def kafka_records(kafka: Kafka, topic: str, record_format: str) -> Iterator[Record]:
    """Merged by the sequence numbers in their headers, which must rise in each partition and leave no gap."""
    last: dict[int, int] = {}
    early = {}
    due = 1
    for record in kafka.stream(topic):
        sequence = int(record.stamps["millrace"].split(b",")[2])
        assert sequence > last.get(record.partition, 0) and sequence >= due and sequence not in early, record
        last[record.partition] = sequence
        early[sequence] = record
        while ready := early.pop(due, None):
            due += 1
            if ready.value is None:
                continue
            value = parse_json(ready.value)
            if record_format == "json":
                value = {"metadata": {name: text.decode() for name, text in ready.headers.items()}, "row": value}
            yield FORMATS[record_format](value)
    assert not early, f"the record numbered {due} is missing"


def target_commits(target: Database, stamps: Container[int]) -> Iterator[Commit]:
    """The target's own binlog, as mysqlbinlog prints it."""
    server = target.server
    files = [server.data / name for name, *_ in server.sql("SHOW BINARY LOGS")]
    printing = [server.flavour.home / "bin/mysqlbinlog", "--no-defaults", "-v", "--base64-output=DECODE-ROWS", *files]
    wanted = rf"^### [A-Z]|^###   @[0-9]+={STAMP_PATTERN}$|^COMMIT|^/\* millrace:"
    emptying = re.compile(rf"\*/ (?:TRUNCATE|CREATE) TABLE `{target.name}`\.`(\w+)`")
    with (
        subprocess.Popen(printing, stdout=subprocess.PIPE) as printer,
        subprocess.Popen(
            ["grep", "-aE", wanted],
            stdin=printer.stdout,
            stdout=subprocess.PIPE,
            encoding="latin1",
            env={"LC_ALL": "C"},
        ) as lines,
    ):
        assert printer.stdout and lines.stdout
        printer.stdout.close()
        rows: list[tuple[str, int, bool]] = []
        table, came, images = "", False, 0
        for line in lines.stdout:
            if line.startswith("###   @"):
                if table and (stamp := int(line.partition("=")[2])) in stamps:
                    rows.append((table, stamp, came))
            elif line in ("### SET\n", "### WHERE\n"):
                came, images = line == "### SET\n", images + bool(table)
            elif line.startswith("###"):
                _, database, _, name, _ = line.split("`")
                table = name if database == target.name else ""
            elif line.startswith("COMMIT"):
                assert len(rows) == images, f"invented or rolled back: a row of {table} has no known stamp"
                yield Commit(rows)
                rows, images = [], 0
            elif emptied := emptying.search(line):
                yield Commit(emptied=emptied[1])
    assert printer.returncode == 0
