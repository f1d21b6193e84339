"""Benchmarks of writing formats."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from bench.backlog import Backlog, Image, Images
from bench.contenders import Contender, Debezium, Millrace
from bench.measure import Cost
from bench.stage import Stage, broker, fresh_load
from bench.throughput import MEMORY_TARGET, race, write_backlog
from rig import Database, Kafka

# Debezium wraps such values without being asked.
DEBEZIUM = {"format": "debezium_json", "debezium.bigint.unsigned.handling.mode": "long"}
NO_SCHEMAS = {f"debezium.{side}.converter.schemas.enable": False for side in ("key", "value")}
FORMATS: dict[str, dict[str, Any]] = {
    "change_json": {},
    "canal_json": {"format": "canal_json"},
    "maxwell_json": {"format": "maxwell_json"},
    "debezium_json": DEBEZIUM,
    "debezium_json without schemas": DEBEZIUM | NO_SCHEMAS,
}


def _images(line: bytes) -> Images:
    def image(row: Any) -> Image | None:
        return None if row is None else (int(row["id"]), int(row["k"]), row["c"])

    record = json.loads(line)
    record = record.get("payload", record)
    if not record.get("data"):
        return image(record.get("before")), image(record.get("after"))
    row, old = (part[0] if isinstance(part, list) else part for part in (record["data"], record.get("old") or {}))
    operation = record["type"].lower()
    return image(None if operation == "insert" else row | old), image(None if operation == "delete" else row)


class Formatted(Millrace):
    """Writes with these sink options, and notes a file's size."""

    def __init__(self, db: Database, parent: Path, options: dict[str, Any], kafka: Kafka | None = None) -> None:
        super().__init__(db, parent, kafka, options=options)
        self.size = 0

    def run(self, backlog: Backlog) -> Cost:
        cost = super().run(backlog)
        self.size = 0 if self.kafka else self.output.stat().st_size
        return cost

    def check(self, backlog: Backlog) -> None:
        backlog.check(map(_images, self.records()))


def formats(stage: Stage) -> None:
    """Binlog to a file on tmpfs in each format."""
    for kind in stage.loads:
        with fresh_load(kind) as load:
            field = {
                name: [Formatted(load.db, stage.tmpfs, options) for _ in range(stage.repeats)]
                for name, options in FORMATS.items()
            }
            # Records with schemas are up to ten times the size, and must fit on tmpfs.
            backlog = Backlog(load)
            backlog.extend(stage.scaled(load.full_size // 2))
            costs = race(stage, "Formats to a file on tmpfs", backlog, {**field})
        rates = {name: runs[0].size / costs[name].seconds for name, runs in field.items()}
        for name, runs in field.items():
            row = {"Load": kind.name, "Format": name, "Bytes a record": f"{runs[0].size / backlog.changes:,.0f}"}
            stage.report.figure("Bytes written", row | {"MB/s": f"{rates[name] / 1e6:,.0f}"})
            if name != "change_json":
                what, ratio = f"{name}, {kind.name}", rates[name] / rates["change_json"]
                stage.report.target(f"{what}: bytes a second over change_json's", ratio, "at least", 0.7, "x")
                stage.report.target(f"{what}: memory", costs[name].peak_megabytes, "under", MEMORY_TARGET, " MB")


def debezium(stage: Stage) -> None:
    """debezium_json to Kafka exactly once, beside Debezium without transactions; both without schemas."""
    with broker() as kafka:
        for kind in stage.loads:
            with fresh_load(kind) as load:
                options = DEBEZIUM | NO_SCHEMAS
                field: dict[str, Sequence[Contender]] = {
                    "Debezium": [Debezium(load.db, stage.tmpfs, kafka)] if stage.with_peers else [],
                    "Millrace": [Millrace(load.db, stage.tmpfs, kafka, options=options) for _ in range(stage.repeats)],
                }
                costs = race(stage, "debezium_json to Kafka", write_backlog(stage, load), field)
            if stage.with_peers:
                ratio = costs["Debezium"].seconds / costs["Millrace"].seconds
                stage.report.target(f"debezium_json, {kind.name}: rate over Debezium's", ratio, "at least", 5, "x")


BENCHMARKS: dict[str, Callable[[Stage], None]] = {"formats": formats, "debezium": debezium}
