"""A node beside `millrace run`: its cost for one busy job, for a hundred idle ones, and for one of many tables."""

import contextlib
import json
import re
import statistics
import threading
import time
from collections.abc import Callable, Iterator

from bench.backlog import Backlog
from bench.contenders import Millrace, millrace_source
from bench.measure import cpu_seconds, run_measured
from bench.stage import Stage, fresh_load, source_server
from bench.throughput import write_backlog
from rig import Job, Node, job_path
from rig.mirror import jdbc
from rig.workload import CHURN_TABLE, fill

JOB_READINGS = ("", "/definition", "/history", "/tables", "/throughput", "/logs", "/alerts", "/dead-letters")


@contextlib.contextmanager
def scraped(node: Node) -> Iterator[None]:
    done = threading.Event()

    def scrape() -> None:
        while node.request("GET", "/metrics")[0].status == 200 and not done.wait(1):
            pass

    thread = threading.Thread(target=scrape)
    thread.start()
    yield
    done.set()
    thread.join()


def megabytes(node: Node, field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", node.process.proc("status").read_text())[0]) * 1024 / 1e6


def time_on_node(node: Node, name: str) -> float:
    """From the request to resume until the job has finished."""
    started = time.perf_counter()
    node.request("POST", "/api/v1" + job_path(name, "/resume"), None, node.authorization)
    with scraped(node):
        while (
            json.loads(node.request("GET", "/api/v1" + job_path(name), None, node.authorization)[1])["state"]
            != "finished"
        ):
            time.sleep(0.01)
        return time.perf_counter() - started


def busy(stage: Stage) -> None:
    """Binlog to a file on tmpfs: a job on a node that is scraped every second, and `millrace run`."""
    for kind in stage.loads:
        with fresh_load(kind) as load, Node(stage.tmpfs) as node:
            pairs = [(Millrace(load.db, stage.tmpfs), Millrace(load.db, stage.tmpfs)) for _ in range(stage.repeats)]
            for _, hosted in pairs:
                hosted.output.unlink()
                hosted.job.source["stop.mode"] = "latest"
                node.apply(hosted.job, wait_for="finished")
            backlog: Backlog = write_backlog(stage, load)
            alone_seconds, hosted_seconds = [], []
            for alone, hosted in pairs:
                stage.warm_memory()
                alone_seconds.append(run_measured(alone.command(backlog), alone.folder / "timed")[0].seconds)
                size = alone.output.stat().st_size
                alone.output.unlink()
                stage.warm_memory()
                hosted_seconds.append(time_on_node(node, hosted.job.name))
                assert hosted.output.stat().st_size == size, "the two outputs differ"
                hosted.output.unlink()
        ratio = statistics.median(alone_seconds) / statistics.median(hosted_seconds)
        stage.report.target(f"On a node, {kind.name}: rate over `millrace run`'s", ratio, "at least", 0.95, "x")


def milliseconds(node: Node, path: str) -> float:
    def once() -> float:
        started = time.perf_counter()
        assert node.request("GET", path, None, node.authorization)[0].status == 200
        return 1000 * (time.perf_counter() - started)

    return statistics.median(once() for _ in range(9))


def time_calls(stage: Stage, node: Node, name: str, case: str) -> None:
    paths = ["/metrics", "/api/v1/jobs", "/api/v1/nodes", *("/api/v1" + job_path(name, rest) for rest in JOB_READINGS)]
    times = {path.replace(name, "NAME"): milliseconds(node, path) for path in paths}
    for path, value in times.items():
        stage.report.figure(f"API, {case}", {"Call": path, "ms": f"{value:.1f}"})
    stage.report.target(f"API, {case}: the slowest call", max(times.values()), "at most", 200, " ms")


def crowded(stage: Stage) -> None:
    """A hundred idle jobs from MySQL to MySQL: memory, CPU, and the API's times."""
    with (
        source_server() as server,
        source_server() as target,
        server.database("bench") as db,
        Node(stage.tmpfs) as node,
    ):
        for each in (server, target):
            each.sql("SET GLOBAL max_connections = 2000")
        db.sql(CHURN_TABLE)
        fill(db, "t", 1000)
        source = millrace_source(db) | {"startup.mode": "initial"}
        jobs = [Job(stage.tmpfs, source, jdbc(target, database=f"copy_{i}")) for i in range(stage.scaled(100))]
        for job in jobs:
            node.apply(job, wait_for=None)
        node.process.wait_until(lambda: all(job["rows"] == 1000 for job in node.api("GET", "/jobs")), timeout=600)
        time.sleep(5)
        before, seconds = cpu_seconds(node.process), max(5, stage.scaled(30))
        time.sleep(seconds)
        percent = 100 * (cpu_seconds(node.process) - before) / seconds
        stage.report.target(f"{len(jobs)} idle jobs: share of a core", percent, "under", 10, "%")
        stage.report.target(f"{len(jobs)} idle jobs: resident", megabytes(node, "VmRSS"), "under", 500, " MB")
        time_calls(stage, node, jobs[0].name, f"{len(jobs)} jobs")


def wide(stage: Stage) -> None:
    """A job that names 5,000 tables: the API's times."""
    with source_server() as server, server.database("bench") as db, Node(stage.tmpfs) as node:
        names = [f"table_{i}" for i in range(stage.scaled(5000))]
        for name in names:
            db.sql(f"CREATE TABLE {name} (id INT PRIMARY KEY, v INT); INSERT INTO {name} VALUES (1, 1)")
        job = Job(stage.tmpfs, db.source(*names) | {"startup.mode": "initial"})
        node.apply(job, wait_for=None)
        node.process.wait_until(lambda: node.status(job.name)["rows"] == len(names), timeout=600)
        time_calls(stage, node, job.name, f"{len(names)} tables")


def budget(stage: Stage) -> None:
    """Sixteen jobs that each copy and then stream a backlog into MySQL, on a node with 256 MiB for them."""
    memory = 256 << 20
    with source_server() as server, source_server() as target, server.database("bench") as db:
        target.sql("SET GLOBAL max_connections = 2000")
        db.sql("CREATE TABLE t (id INT PRIMARY KEY, v TEXT)")
        rows = stage.scaled(50_000)
        fill(db, "t", rows, "n, REPEAT('x', 500)")
        with Node(stage.tmpfs, {"memory": memory}) as node:
            empty = megabytes(node, "VmRSS")
            source = millrace_source(db) | {"startup.mode": "initial"}
            for i in range(16):
                node.apply(Job(stage.tmpfs, source, jdbc(target, database=f"copy_{i}")), wait_for=None)
            db.sql("UPDATE t SET v = REPEAT('y', 500); INSERT INTO t VALUES (0, 'last')")
            last = "SELECT COUNT(*) FROM copy_{}.t WHERE id = 0"
            node.process.wait_until(
                lambda: all(job["state"] == "running" for job in node.api("GET", "/jobs")), timeout=900
            )
            node.process.wait_until(lambda: all(target.value(last.format(i)) for i in range(16)), timeout=900)
            used = megabytes(node, "VmHWM") - empty
    stage.report.target("16 busy jobs: peak memory over the budget", used * 1e6 / memory, "at most", 1, "x")


BENCHMARKS: dict[str, Callable[[Stage], None]] = {
    "node": busy,
    "node-jobs": crowded,
    "node-tables": wide,
    "node-memory": budget,
}
