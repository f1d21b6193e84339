"""The commands that a person waits for, on a job of few tables and on one of ten times as many."""

import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.measure import Cost, cpu_seconds, run_measured
from bench.stage import Stage, source_server
from rig import Database, Job, Mysql, millrace, program
from rig.mirror import jdbc

COLUMNS = "id INT PRIMARY KEY, name VARCHAR(40), price DECIMAL(9,2), seen DATETIME, KEY (name)"


def _connector_file(folder: Path, db: Database, names: list[str]) -> Path:
    login = {"hostname": db.server.host, "port": str(db.server.port), "user": "cdc", "password": "secret"}
    config = {f"database.{name}": value for name, value in login.items()} | {
        "connector.class": "io.debezium.connector.mysql.MySqlConnector",
        "topic.prefix": "bench",
        "table.include.list": ",".join(f"{db.name}.{name}" for name in names),
    }
    path = folder / "connector.json"
    path.write_text(json.dumps({"name": "bench", "config": config}))
    return path


def _first_change_of_tail(folder: Path, db: Database) -> Cost:
    started = time.perf_counter()
    with millrace(folder, "tail", db.dsn()) as tail:
        tail.wait_for_log("streaming from", timeout=600)
        db.sql("UPDATE t0 SET price = price + 1")
        tail.wait_until(lambda: tail.stdout)
        return Cost(time.perf_counter() - started, cpu_seconds(tail), 0)


def _costs(stage: Stage, db: Database, target: Mysql, count: int) -> Iterator[tuple[str, Cost]]:
    names = [f"t{number}" for number in range(count)]
    db.sql(";".join(f"CREATE TABLE {t} ({COLUMNS}); INSERT INTO {t} VALUES (1, 'a', 1, NOW())" for t in names))
    job = Job(stage.tmpfs, db.source(*names) | {"startup.mode": "initial", "stop.mode": "latest"}, jdbc(target))

    def run(words: str, path: Path = job.path) -> Cost:
        return run_measured([program(), *words.split(), path], job.folder / "timed")[0]

    yield "check, before the first run", run("check")
    yield "run: the copy", run("run")
    yield "run: nothing to do", run("run")
    for words in ("check", "state show", "dead-letters", "verify", "resnapshot"):
        yield words, run(words)
    yield "run: the copy again", run("run")
    yield "import", run("import debezium", _connector_file(job.folder, db, names))
    yield "tail, to its first change", _first_change_of_tail(job.folder, db)


def commands(stage: Stage) -> None:
    """Each command on a job into MySQL of 200 tables, and of 2,000."""
    costs = {}
    with source_server() as server, source_server() as target:
        for count in (stage.scaled(200), stage.scaled(2000)):
            with server.database(f"bench{count}") as db:
                costs[count] = dict(_costs(stage, db, target, count))
    for command in costs[max(costs)]:
        row = {"Command": command}
        for count, each in costs.items():
            row[f"{count:,} tables"] = f"{each[command].seconds:.2f} ({each[command].cpu_seconds:.2f})"
        stage.report.figure("Commands: seconds, and CPU seconds", row)
        few, many = (each[command].seconds for each in costs.values())
        stage.report.target(f"{command}, ten times the tables: time", many / few, "at most", 12, "x")


BENCHMARKS: dict[str, Callable[[Stage], None]] = {"commands": commands}
