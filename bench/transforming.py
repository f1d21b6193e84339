"""A job with Route, Columns and Where, beside the same job without."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from bench.backlog import Backlog
from bench.contenders import Contender, Millrace
from bench.stage import Stage, fresh_load
from bench.throughput import race, write_backlog
from rig import Database


class Transforming(Millrace):
    """Every row passes, and keeps the columns by which the output is checked. One other column is hashed or masked."""

    def __init__(self, db: Database, parent: Path, treatment: str) -> None:
        super().__init__(db, parent)
        self.hidden = db.sql("SHOW COLUMNS FROM t")[3][0]
        self.job.transforms = [
            ("Route", {"rules": [{"from": rf"{db.name}\.(t\d*)", "table": "copy.rows_$1"}]}),
            ("Columns", {"tables": r"copy\..*", treatment: [self.hidden], "rename": {self.hidden: "hidden"}}),
            ("Where", {"tables": r"copy\..*", "check": "this.k >= 0"}),
        ]
        self.job.run()

    def check(self, backlog: Backlog) -> None:
        super().check(backlog)
        change = next(change for change in map(json.loads, self.records()) if change.get("after"))
        assert change["table"].startswith("rows_") and "hidden" in change["after"], f"no transform ran: {change}"


def transforms(stage: Stage) -> None:
    """Binlog to a file on tmpfs, with all three transforms and without."""
    for kind in stage.loads:
        with fresh_load(kind) as load:
            turns = range(stage.repeats)
            field: dict[str, Sequence[Contender]] = {
                "No transforms": [Millrace(load.db, stage.tmpfs) for _ in turns],
                "Route, mask, Where": [Transforming(load.db, stage.tmpfs, "mask") for _ in turns],
                "Route, hash, Where": [Transforming(load.db, stage.tmpfs, "hash") for _ in turns],
            }
            costs = race(stage, "Transforms, binlog to a file on tmpfs", write_backlog(stage, load), field)
        plain = costs.pop("No transforms")
        for name, cost in costs.items():
            ratio = plain.seconds / cost.seconds
            stage.report.target(f"{name}, {kind.name}: rate over that without", ratio, "at least", 0.8, "x")


BENCHMARKS: dict[str, Callable[[Stage], None]] = {"transforms": transforms}
