"""Every path on each unusual load, one run each, to find where Millrace is least ahead."""

import contextlib
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from bench.backlog import Backlog
from bench.contenders import Contender, Debezium, GoMysql, Millrace, ServerLimit
from bench.copying import MillraceCopy, SelectAll
from bench.loads import LOADS, Load, qualified_tables
from bench.measure import Command, Cost, cpu_seconds, run_measured
from bench.report import progress
from bench.stage import Stage, broker, fresh_load
from bench.targets import DumpLoader, MillraceTarget, Replica, Target, checksums
from bench.throughput import write_backlog
from bench.transforming import Transforming
from bench.unusual_loads import UNUSUAL_LOADS
from bench.writing_formats import DEBEZIUM, NO_SCHEMAS, Formatted
from rig import Job, Kafka, Mysql, program


@dataclass(frozen=True)
class Timed:
    cost: Cost
    server_cpu_seconds: float


@dataclass
class Survey:
    """One load's runs."""

    stage: Stage
    backlog: Backlog
    gaps: list[tuple[float, dict[str, str]]]
    servers: list[Mysql | Kafka] = field(default_factory=list)

    def time(self, run: Callable[[], Cost]) -> Timed:
        self.stage.warm_memory()
        before = self._server_seconds()
        return Timed(run(), self._server_seconds() - before)

    def time_contender(self, contender: Contender, keep: bool = False) -> Timed:
        timed = self.time(lambda: contender.run(self.backlog))
        contender.check(self.backlog)
        if not keep:
            contender.discard()
        return timed

    def time_target(self, target: Target) -> Timed:
        applied = target.catch_up()
        return Timed(applied.client or Cost(applied.seconds, 0, 0), applied.target_cpu_seconds)

    def note(self, path: str, ours: Timed, peers: Mapping[str, Timed] | None = None, rows: int = 0) -> None:
        """The first of `peers` is the one to beat."""
        rows, cost = rows or self.backlog.changes, ours.cost
        ratios = {name: peer.cost.seconds / cost.seconds for name, peer in (peers or {}).items()}
        row = {
            "Load": self.backlog.load.name,
            "Path": path,
            "Rows/s": f"{rows / cost.seconds:,.0f}",
            "CPU seconds": f"{cost.cpu_seconds:.2f}",
            "Servers'": f"{ours.server_cpu_seconds:.2f}",
            "Peak MB": f"{cost.peak_megabytes:.0f}",
            "Rate over": ", ".join(f"{name} {ratio:.2f}x" for name, ratio in ratios.items()),
        }
        self.stage.report.figure("Survey", row)
        if ratios:
            self.gaps.append((next(iter(ratios.values())), row))

    def _server_seconds(self) -> float:
        return sum(cpu_seconds(server.process) for server in self.servers)


class PlainWrite(Contender):
    """The file's own limit: dd writes as many bytes as `earlier` did."""

    def __init__(self, earlier: Formatted, parent: Path) -> None:
        super().__init__(earlier.db, parent)
        self.earlier = earlier

    def command(self, backlog: Backlog) -> Command:
        return ["dd", "if=/dev/zero", f"of={self.output}", "bs=256K", f"count={self.earlier.size}", "iflag=count_bytes"]

    def check(self, backlog: Backlog) -> None:
        assert self.output.stat().st_size == self.earlier.size


def _to_files(stage: Stage, load: Load) -> Callable[[Survey], None]:
    db, tmpfs = load.db, stage.tmpfs
    peers: dict[str, Contender] = {"go-mysql": GoMysql(db, tmpfs)} if stage.with_peers else {}
    peers["the server's limit"] = ServerLimit(db, tmpfs)
    plain = Formatted(db, tmpfs, {})
    peers["writing its bytes"] = PlainWrite(plain, tmpfs)
    variants = {
        "over TLS": Millrace(db, tmpfs, tls="required"),
        "as canal_json": Formatted(db, tmpfs, {"format": "canal_json"}),
        "as maxwell_json": Formatted(db, tmpfs, {"format": "maxwell_json"}),
        "as debezium_json": Formatted(db, tmpfs, DEBEZIUM | NO_SCHEMAS),
        "with transforms": Transforming(db, tmpfs, "hash"),
    }

    def run(survey: Survey) -> None:
        ours = survey.time_contender(plain)
        survey.note("Binlog to a file", ours, {name: survey.time_contender(peer) for name, peer in peers.items()})
        for how, variant in variants.items():
            survey.note(f"The same {how}", survey.time_contender(variant))

    return run


def _through_kafka(stage: Stage, load: Load, kafka: Kafka) -> Callable[[Survey], None]:
    peers = {"Debezium": Debezium(load.db, stage.tmpfs, kafka)} if stage.with_peers else {}
    formats = {name: Formatted(load.db, stage.tmpfs, {"format": name}, kafka) for name in ("change_json", "canal_json")}

    def run(survey: Survey) -> None:
        theirs = {name: survey.time_contender(peer) for name, peer in peers.items()}
        for name, writer in formats.items():
            survey.note(f"Binlog to Kafka as {name}", survey.time_contender(writer, keep=True), theirs)
            reader = FromKafka(writer, name)
            survey.note(f"That topic to a file, {name}", survey.time_contender(reader))
            writer.discard()

    return run


class FromKafka(Contender):
    """Reads what `writer` has put in its topic."""

    def __init__(self, writer: Contender, format_name: str) -> None:
        assert writer.kafka
        super().__init__(writer.db, writer.folder)
        source = writer.kafka.source(writer.topic, {"format": format_name})
        self.job = Job(self.folder, source, plugin="Kafka", env={"job.mode": "BATCH"})
        self.output = self.job.output

    def command(self, backlog: Backlog) -> Command:
        return [program(), "run", self.job.path]


def _into_mysql(stage: Stage, load: Load, stack: contextlib.ExitStack) -> Callable[[Survey], None]:
    ours = stack.enter_context(MillraceTarget(load.db, stage.tmpfs))
    peers = {"a replica": stack.enter_context(Replica(load.db))} if stage.with_peers else {}
    for target in (ours, *peers.values()):
        target.catch_up()

    def checksum_both() -> Cost:
        tables, started = qualified_tables(load.db), time.perf_counter()
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda server: checksums(server, tables), (load.db.server, ours.server)))
        return Cost(time.perf_counter() - started, 0, 0)

    def run(survey: Survey) -> None:
        theirs = {name: survey.time_target(peer) for name, peer in peers.items()}
        survey.note("Binlog into MySQL", survey.time_target(ours), theirs)
        survey.servers.append(ours.server)
        verified = survey.time(lambda: run_measured([program(), "verify", ours.job.path], ours.job.folder / "timed")[0])
        survey.note("verify", verified, {"CHECKSUM TABLE": survey.time(checksum_both)}, survey.backlog.rows)
        survey.servers.pop()

    return run


def _copy(survey: Survey) -> None:
    db, stage, rows = survey.backlog.load.db, survey.stage, survey.backlog.rows
    limit = {"SELECT *": survey.time_contender(SelectAll(db, stage.tmpfs))}
    survey.note("Copy to a file", survey.time_contender(MillraceCopy(db, stage.tmpfs)), limit, rows)
    peers = {}
    if stage.with_peers:
        with DumpLoader(db, db.server.folder / "dump.sql") as loader:
            peers["a dump"] = survey.time_target(loader)
    with MillraceTarget(db, stage.tmpfs) as target:
        survey.note("Copy into MySQL", survey.time_target(target), peers, rows)


def chosen_loads(stage: Stage) -> list[type[Load]]:
    return list(UNUSUAL_LOADS.values()) if stage.loads == list(LOADS.values()) else stage.loads


def wide(stage: Stage) -> None:
    """Each unusual load on every path, and the gaps in order."""
    gaps: list[tuple[float, dict[str, str]]] = []
    with broker() as kafka:
        for kind in chosen_loads(stage):
            with fresh_load(kind) as load, contextlib.ExitStack() as stack:
                progress(f" {kind.name}: {kind.__doc__}")
                parts = [_through_kafka(stage, load, kafka), _to_files(stage, load), _into_mysql(stage, load, stack)]
                survey = Survey(stage, write_backlog(stage, load), gaps, [load.db.server, kafka])
                for part in (*parts, _copy):
                    part(survey)
    for _, row in sorted(gaps, key=lambda gap: gap[0])[:20]:
        stage.report.figure("The twenty least ahead", row)


def growth(stage: Stage) -> None:
    """Time and memory to a file on a tenth of each unusual load, and on the whole."""
    for kind in chosen_loads(stage):
        with fresh_load(kind) as load:
            short, long = Millrace(load.db, stage.tmpfs), Millrace(load.db, stage.tmpfs)
            backlog, costs = Backlog(load), []
            for contender, share in ((short, 0.1), (long, 0.9)):
                backlog.extend(round(stage.scaled(kind.full_size) * share))
                stage.warm_memory()
                costs.append(contender.run(backlog))
                contender.check(backlog)
                contender.discard()
        few, many = costs
        row = {"Load": kind.name, "Seconds": f"{few.seconds:.2f}, {many.seconds:.2f}"}
        stage.report.figure("Growth", row | {"Peak MB": f"{few.peak_megabytes:.0f}, {many.peak_megabytes:.0f}"})
        stage.report.target(f"Ten times {kind.name}: time", many.seconds / few.seconds, "at most", 12, "x")
        stage.report.target(f"Ten times {kind.name}: memory", many.peak_megabytes, "under", 200, " MB")


BENCHMARKS: dict[str, Callable[[Stage], None]] = {"wide": wide, "growth": growth}
