"""A cluster with default settings: how soon rows flow again, what it costs a job, and placement at a large scale."""

import json
import signal
import statistics
import subprocess
import time
from collections.abc import Callable

from bench.contenders import Millrace
from bench.serving import time_on_node
from bench.stage import Stage, broker, fresh_load, source_server
from bench.throughput import write_backlog
from rig import Node, wait_until
from rig.cluster import SOURCE_LOGIN, Cluster, Transfers
from rig.etcd import Etcd
from rig.tools import ROOT

DEFAULTS = {"etcd.lease": None}


def _rows_by_sink(node: Node, name: str) -> list[int]:
    units = json.loads(node.request("GET", f"/api/v1/units?job={name}", None, node.authorization)[1])
    return [lane["rows"] for unit in units for lane in unit["lanes"]]


def _seconds_until_rows_flow(cluster: Cluster, transfers: Transfers, fault: Callable[[Node], object]) -> float:
    """From the fault until another node has committed rows to both sinks."""
    owner = cluster.owner(transfers.name)
    others = [node for node in cluster.nodes.values() if node is not owner]
    started = time.perf_counter()
    fault(owner)
    while not any(min(_rows_by_sink(node, transfers.name), default=0) for node in others):
        assert time.perf_counter() - started < 120, "no node has taken the job"
        time.sleep(0.01)
    seconds = time.perf_counter() - started
    owner.process.kill()
    owner.start()
    return seconds


def failover(stage: Stage) -> None:
    """Three nodes under transfers, into MySQL and Kafka: the pause after a death, a freeze, a drain and SIGTERM."""
    faults: dict[str, tuple[Callable[[Node], object], int]] = {
        "kill -9": (lambda node: node.process.kill(), 10),
        "SIGSTOP": (lambda node: node.process.signal(signal.SIGSTOP), 10),
        "a drain": (lambda node: node.request("POST", f"/api/v1/nodes/{node.id}/drain", None, node.authorization), 1),
        "SIGTERM": (lambda node: node.process.signal(signal.SIGTERM), 1),
    }
    with source_server() as source, source_server() as target, broker() as kafka, Etcd(3) as etcd:
        transfers = Transfers(source.folder, source.database("bench"), target.database("bench"), kafka)
        with Cluster(source.folder, etcd, options=DEFAULTS) as cluster:
            with transfers.load(pause=0.005):
                cluster["a"].apply(transfers.job)
                for name, (fault, goal) in faults.items():
                    times = []
                    for _ in range(stage.repeats):
                        transfers.wait_for_flow()
                        time.sleep(1)
                        times.append(_seconds_until_rows_flow(cluster, transfers, fault))
                    row = {"After": name, "Median": f"{statistics.median(times):.2f} s", "Most": f"{max(times):.2f} s"}
                    stage.report.figure("Until rows flow again", row)
                    stage.report.target(f"Rows flow again after {name}", max(times), "at most", goal, " s")
            transfers.assert_exact()


def clustered(stage: Stage) -> None:
    """Binlog to a file on tmpfs, in a cluster of three and on a lone node; and etcd's traffic meanwhile."""
    for kind in stage.loads:
        with (
            fresh_load(kind) as load,
            Etcd() as etcd,
            Cluster(stage.tmpfs, etcd, options=DEFAULTS, relayed=True) as cluster,
            Node(stage.tmpfs, env=cluster["a"].env) as lone,
        ):
            turns = [
                (node, Millrace(load.db, stage.tmpfs)) for _ in range(stage.repeats) for node in (lone, cluster["a"])
            ]
            for node, run in turns:
                run.output.unlink()
                run.job.source |= {"stop.mode": "latest", **SOURCE_LOGIN}
                node.apply(run.job, wait_for="finished")
            write_backlog(stage, load)
            seconds: dict[Node, list[float]] = {lone: [], cluster["a"]: []}
            sizes, writes = set(), []
            for node, run in turns:
                stage.warm_memory()
                revision = etcd.revision()
                seconds[node].append(time_on_node(node, run.job.name))
                writes.append(etcd.revision() - revision)
                sizes.add(run.output.stat().st_size)
                run.output.unlink()
            assert len(sizes) == 1, "the outputs differ"
            rates = _bytes_from_etcd(stage, cluster, load.write, turns[-1][1])
        ratio = statistics.median(seconds[lone]) / statistics.median(seconds[cluster["a"]])
        stage.report.target(f"In a cluster, {kind.name}: rate over a lone node's", ratio, "at least", 0.95, "x")
        row = {"Load": kind.name, "Writes for a whole run": str(max(writes))}
        stage.report.figure("etcd's traffic", row | {name: f"{rate:.0f} B/s" for name, rate in rates.items()})
        stage.report.target(
            f"etcd's traffic, {kind.name}: busy over idle", rates["Busy"] / rates["Idle"], "at most", 1.25, "x"
        )


def _bytes_from_etcd(stage: Stage, cluster: Cluster, write: Callable[[int], int], run: Millrace) -> dict[str, float]:
    """What etcd sends to all nodes in a second, while the source is idle and while it writes."""
    run.job.env["job.name"] = "endless"
    run.job.source["stop.mode"] = None
    cluster["a"].apply(run.job)
    rates = {}
    for name in ("Idle", "Busy"):
        before, started = sum(relay.received for relay in cluster.to_etcd.values()), time.perf_counter()
        while (seconds := time.perf_counter() - started) < max(6, stage.scaled(10)):
            if name == "Busy":
                write(1)
            time.sleep(0.02)
        rates[name] = (sum(relay.received for relay in cluster.to_etcd.values()) - before) / seconds
    wait_until(lambda: cluster["a"].status("endless")["rows"], "rows to flow")
    run.output.unlink()
    return rates


def placement(stage: Stage) -> None:
    """The placement code on 100 simulated nodes and 10,000 lanes."""
    nodes, lanes = max(6, stage.scaled(100)), max(600, stage.scaled(10_000))
    output = subprocess.check_output([ROOT / "build/release/bench/placing", str(nodes), str(lanes)], text=True)
    for event in map(json.loads, output.splitlines()):
        row = {
            "Event": event["event"],
            "Moves": f"{event['moves']:,}",
            "Slowest plan": f"{event['milliseconds']:.0f} ms",
        }
        row["Busiest node over the mean"] = f"{event['busiest']:.2f}x"
        stage.report.figure(f"Placement of {lanes:,} lanes on {nodes} nodes", row)


BENCHMARKS: dict[str, Callable[[Stage], None]] = {"failover": failover, "clustered": clustered, "placement": placement}
