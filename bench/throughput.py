"""Whole processes resuming into a backlog: their rate and their memory."""

from collections.abc import Sequence

from bench.backlog import Backlog
from bench.contenders import Contender, Debezium, GoMysql, Millrace, ServerLimit
from bench.loads import Load
from bench.measure import Cost
from bench.report import progress
from bench.stage import Stage, broker, fresh_load

MEMORY_TARGET = 200


def write_backlog(stage: Stage, load: Load) -> Backlog:
    backlog = Backlog(load)
    backlog.extend(stage.scaled(load.full_size))
    progress(f" {load.name}: {backlog.changes:,} changes in {backlog.size / 1e6:.0f} MB of binlog")
    return backlog


def race(stage: Stage, table: str, backlog: Backlog, field: dict[str, Sequence[Contender]]) -> dict[str, Cost]:
    """Runs the programs in turns, checks each one's first output, and returns each one's median run."""
    costs: dict[str, list[Cost]] = {name: [] for name, runs in field.items() if runs}
    for turn in range(stage.repeats):
        for name, runs in field.items():
            if turn < len(runs):
                stage.warm_memory()
                costs[name].append(runs[turn].run(backlog))
                if turn == 0:
                    runs[turn].check(backlog)
                runs[turn].discard()
    medians = {}
    for name, runs_costs in costs.items():
        median, peak = sorted(runs_costs)[len(runs_costs) // 2], max(cost.peak_megabytes for cost in runs_costs)
        medians[name] = Cost(median.seconds, median.cpu_seconds, peak)
        row = {"Load": backlog.load.name, "Program": name, "Changes/s": f"{backlog.changes / median.seconds:,.0f}"}
        row["Seconds"] = f"{median.seconds:.2f} ({min(runs_costs).seconds:.2f} to {max(runs_costs).seconds:.2f})"
        row["CPU seconds a million"] = f"{median.cpu_seconds * 1e6 / backlog.changes:.2f}"
        stage.report.figure(table, row | {"Peak MB": f"{peak:.0f}"})
    return medians


def to_file(stage: Stage) -> None:
    """Binlog to a file on tmpfs, beside go-mysql and the server's own limit."""
    for kind in stage.loads:
        with fresh_load(kind) as load:
            turns = range(stage.repeats)
            field: dict[str, Sequence[Contender]] = {
                "Server's limit": [ServerLimit(load.db, stage.tmpfs) for _ in turns],
                "Millrace": [Millrace(load.db, stage.tmpfs) for _ in turns],
                "Millrace over TLS": [Millrace(load.db, stage.tmpfs, tls="required") for _ in turns],
                "go-mysql": [GoMysql(load.db, stage.tmpfs) for _ in turns if stage.with_peers],
            }
            costs = race(stage, "Binlog to a file on tmpfs", write_backlog(stage, load), field)
        ours = costs["Millrace"]
        share = costs["Server's limit"].seconds / ours.seconds
        stage.report.figure("Share of the server's limit", {"Load": kind.name, "Millrace to a file": f"{share:.0%}"})
        if stage.with_peers:
            ratio, goal = costs["go-mysql"].seconds / ours.seconds, 2 if kind.name == "narrow" else 4
            stage.report.target(f"File, {kind.name}: rate over go-mysql's", ratio, "at least", goal, "x")
        stage.report.target(f"File, {kind.name}: memory", ours.peak_megabytes, "under", MEMORY_TARGET, " MB")


def to_kafka(stage: Stage) -> None:
    """Binlog to Kafka exactly once, beside Debezium without transactions."""
    table = "Binlog to Kafka"
    with broker() as kafka:
        for kind in stage.loads:
            with fresh_load(kind) as load:
                peer = [Debezium(load.db, stage.tmpfs, kafka)] if stage.with_peers else []
                millrace = [Millrace(load.db, stage.tmpfs, kafka) for _ in range(stage.repeats)]
                backlog = write_backlog(stage, load)
                costs = race(stage, table, backlog, {"Millrace": millrace, "Debezium": peer})
            ours = costs["Millrace"]
            for debezium in peer:
                rate = f"{backlog.changes / debezium.seconds_from_first_record:,.0f}"
                stage.report.figure(table, {"Load": kind.name, "Program": "Debezium, less start-up", "Changes/s": rate})
                ratio = costs["Debezium"].seconds / ours.seconds
                stage.report.target(f"Kafka, {kind.name}: rate over Debezium's", ratio, "at least", 5, "x")
            stage.report.target(f"Kafka, {kind.name}: memory", ours.peak_megabytes, "under", MEMORY_TARGET, " MB")


def memory(stage: Stage) -> None:
    """Millrace's peak memory on a backlog, and on ten times that backlog."""
    for kind in stage.loads:
        with fresh_load(kind) as load, broker() as kafka:
            # Ten times the output may not fit on tmpfs.
            on_disk = load.db.server.folder
            destinations = {"File": None, "Kafka": kafka}
            short, long = (
                {name: Millrace(load.db, on_disk, to) for name, to in destinations.items()} for _ in range(2)
            )
            backlog = write_backlog(stage, load)
            before = {name: _peak(run, backlog) for name, run in short.items()}
            backlog.extend(9 * backlog.changes)
            for name, run in long.items():
                peak = _peak(run, backlog)
                row = {"Load": kind.name, "Sink": name, "Peak MB": f"{before[name]:.0f}", "At ten times": f"{peak:.0f}"}
                stage.report.figure("Memory", row)
                what = f"{name}, {kind.name}, ten times the backlog"
                stage.report.target(f"{what}: memory", peak, "under", MEMORY_TARGET, " MB")
                stage.report.target(f"{what}: growth", peak / before[name], "at most", 1.25, "x")


def _peak(run: Millrace, backlog: Backlog) -> float:
    cost = run.run(backlog)
    count = sum(1 for _ in run.records())
    assert count == backlog.changes, f"the output has {count} changes instead of {backlog.changes}"
    run.discard()
    return cost.peak_megabytes
