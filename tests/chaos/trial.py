"""One seed's load, carried along several routes at once while faults strike, and then judged."""

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any

from chaos import readers
from chaos.crash_points import POINTS
from chaos.faults import Faults
from chaos.hosted import NodeRunner, cluster_faults
from chaos.load import Load, Shape
from chaos.outlet import KafkaOutlet, MysqlOutlet, Outlet
from chaos.runner import Runner
from chaos.stage import MysqlSource, Route, Stage, Tally, VitessSource
from rig import Job, Mysql, Relay
from rig.cluster import Cluster

ROUTES = [
    *(Route(sink, name) for sink in ("file", "kafka") for name in readers.FORMATS),
    *(Route("jdbc", via=name) for name in readers.FORMATS),
    Route("file", via="change_json"),
    Route("kafka", "maxwell_json", via="canal_json"),
    Route("console"),
]
_numbers = itertools.count()


@dataclasses.dataclass(frozen=True)
class Plan:
    """`source` is "mysql", "failover" for one with a replica, or "vitess"."""

    source: str
    routes: Sequence[Route]
    copies: bool = True
    rounds: int = 40
    restarts_servers: bool = True
    clustered: bool = False
    relayed: bool = True
    load: Shape = dataclasses.field(default_factory=Shape)

    @staticmethod
    def of(seed: int) -> "Plan":
        """Neighbouring seeds take turns at the sources and routes, so that a short run meets them all."""
        routes = [Route("jdbc"), *(ROUTES[(seed + step) % len(ROUTES)] for step in (0, 5, 10))]
        source = ("mysql", "vitess", "failover", "mysql", "mysql")[seed % 5]
        if seed % 3 == 2:
            movable = [route for route in routes if route.sink in ("kafka", "jdbc")]
            return Plan(source, [*movable, Route("kafka"), Route("jdbc")][:3], copies=seed % 4 != 0, clustered=True)
        return Plan(source, routes, copies=seed % 4 != 0 and Route("console") not in routes)

    def shape(self, prefix: str) -> Shape:
        shape = dataclasses.replace(self.load, rewrites=self.copies, prefix=prefix)
        # VStream copies a table without a key in no order, and the format `json` has no old row to find one by.
        if self.source == "vitess" or any(route.via == "json" for route in self.routes):
            shape = dataclasses.replace(shape, key_kinds=("number", "text", "pair"))
        return dataclasses.replace(shape, wild=shape.wild and self.source != "vitess")


class Trial(contextlib.ExitStack):
    def __init__(self, stage: Stage, folder: Path, seed: int, plan: Plan, tally: Tally) -> None:
        super().__init__()
        self.plan = plan
        self.runners: list[Runner] = []
        self.outlets: list[tuple[Runner, Outlet]] = []
        self._stage = stage
        self._folder = folder
        self._seed = seed
        self._tally = tally
        self._random = Random(f"faults {seed}")
        self._feeds: list[Relay] = []

    def prepare(self) -> None:
        shape = self.plan.shape(f"s{next(_numbers)}t")
        self.source: MysqlSource | VitessSource = (
            VitessSource(self._stage.vitess, shape.prefix)
            if self.plan.source == "vitess"
            else MysqlSource(self, with_replica=self.plan.source == "failover")
        )
        self._load_random = Random(f"load {self._seed}")
        self.load = Load(self.source.shards, self._load_random, shape)
        self.callback(lambda: (self._folder / "load.sql").write_text(";\n".join(self.load.history)))
        if isinstance(self.source, VitessSource):
            self.source.announce_tables()
        if self.plan.copies:
            self.load.fill()
        for route in self.plan.routes:
            self.add(route)
        self.faults = Faults(self.runners, self.work, self._random, self._tally)

    def run(self) -> None:
        for runner in self.runners:
            runner.start()
        # Only now is each job's start certain to precede the load.
        self.faults.recover()
        if self.plan.restarts_servers:
            self.faults.others = self._server_faults()
        if nodes := [runner for runner in self.runners if isinstance(runner, NodeRunner)]:
            self.faults.others |= cluster_faults(self.faults, nodes, self._random)
        for _ in range(self.plan.rounds):
            self.work()
            print(self.faults.inject(), end=", ", flush=True)
            if self._random.random() < 0.7:
                self.faults.recover()
        self.judge()

    def work(self) -> None:
        for _ in range(self._load_random.choice([1, 3, 10])):
            self.load.transact()
        if self._load_random.random() < 0.2:
            self.load.alter()

    @functools.cached_property
    def target(self) -> Mysql:
        return self.enter_context(Mysql())

    @functools.cached_property
    def cluster(self) -> Cluster:
        return self.enter_context(Cluster(self._folder, self._stage.etcd, ids="", relayed=True))

    def add(self, route: Route) -> tuple[Runner, Outlet]:
        self._feeds.append(feed := self.enter_context(Relay(self.source.port)))
        options = self.source.options() | {"port": feed.port if self.plan.relayed else feed.target}
        options["startup.mode"] = "initial" if self.plan.copies else "latest"
        if self.plan.copies and self.plan.source != "vitess":
            options["snapshot.split.size"] = self._random.choice([7, 40, None])
        if not route.via:
            return self._add_job(self.source.plugin, options, feed, self._outlet(route))
        _, hop = self._add_job(self.source.plugin, options, feed, self._outlet(Route("kafka", route.via)))
        assert isinstance(hop, KafkaOutlet)
        hop.kafka.create_topic(hop.topic, 3)
        options = hop.kafka.source(hop.topic, hop.address(self.plan.relayed) | {"format": route.via})
        return self._add_job("Kafka", options, hop.kafka.relay, self._outlet(route))

    def catch_up(self) -> None:
        stamp = self.load.conclude()
        for runner, outlet in self.outlets:
            self.faults.wait_until(functools.partial(outlet.has, runner.job, stamp), f"the last row in {outlet.route}")

    def judge(self) -> None:
        """The jobs must first catch up by themselves, since a restart would hide one that hangs."""
        self.catch_up()
        self.load.assert_ledger_is_true()
        for runner in self.runners:
            runner.calm_down()
        for runner, outlet in self.outlets:
            runner.finish()
            try:
                changes = outlet.check(runner.job, self.load, self.plan.copies)
            except Exception as error:
                error.add_note(f"on the route {outlet.route}, in {runner.job.folder}")
                raise
            self._tally.changes[f"{self.plan.source} > {outlet.route}{', clustered' * self.plan.clustered}"] += changes

    def _outlet(self, route: Route) -> Outlet:
        if route.sink == "jdbc":
            return MysqlOutlet(route, self.target.database(), self)
        if route.sink == "kafka":
            return KafkaOutlet(route, self._stage.kafka, f"soak-{next(_numbers)}")
        return Outlet(route)

    def _add_job(self, plugin: str, options: dict[str, Any], feed: Relay, outlet: Outlet) -> tuple[Runner, Outlet]:
        # A slow job is still copying while the load runs; a small batch splits transactions.
        env = {
            "read_limit.rows_per_second": self._random.choice([1500, None]),
            "engine.batch_bytes": self._random.choice([65536, None]),
        }
        job = self.enter_context(Job(self._folder, options, outlet.block(self.plan.relayed), env=env, plugin=plugin))
        make = functools.partial(NodeRunner, self.cluster) if self.plan.clustered else Runner
        runner = make(job, feed, outlet.relay, Random(self._random.random()), self._tally)
        copying = POINTS[self.source.points] if self.plan.copies and plugin != "Kafka" else []
        runner.points = [*POINTS["any"], *POINTS.get(outlet.route.sink, []), *copying]
        runner.points += POINTS["cluster"] if self.plan.clustered else []
        self.runners.append(runner)
        self.outlets.append((runner, outlet))
        return runner, outlet

    def _server_faults(self) -> dict[str, Any]:
        def restart(server: Any, kill: Callable[[], None]) -> None:
            kill()
            self.work()
            server.start()

        source = self.source
        faults: dict[str, Any] = {
            "source restart": (lambda: source.restart(gently=True), 0.4),
            "source crash": (lambda: source.restart(gently=False), 0.6),
        }
        if isinstance(source, MysqlSource) and source.replica:
            faults["source failover"] = (lambda: source.fail_over(self._feeds), 3)
        if any(isinstance(outlet, MysqlOutlet) for _, outlet in self.outlets):
            faults["target crash"] = (lambda: restart(self.target, self.target.kill), 1)
        if any(isinstance(outlet, KafkaOutlet) for _, outlet in self.outlets):
            faults["broker crash"] = (lambda: restart(self._stage.kafka, self._stage.kafka.crash), 0.3)
        return faults


@contextlib.contextmanager
def prepared_trial(stage: Stage, folder: Path, seed: int, plan: Plan, tally: Tally) -> Iterator[Trial]:
    """A failure shows the seed, and each job's last log."""
    folder.mkdir(exist_ok=True)
    print(f"\nseed {seed}: {plan.source} > {'; '.join(map(str, plan.routes))}{', clustered' * plan.clustered}")
    with Trial(stage, folder, seed, plan, tally) as trial:
        try:
            trial.prepare()
            yield trial
        except BaseException as error:
            for runner in trial.runners:
                with contextlib.suppress(AssertionError):
                    print(f"\n{runner.describe()}")
            error.add_note(f"seed {seed} failed, and left its files in {folder}")
            raise
