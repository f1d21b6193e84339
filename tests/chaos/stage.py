"""The servers of a trial, each behind a relay, and the ways from a source to a sink."""

import contextlib
import functools
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from rig import Database, Mysql, Relay
from rig.etcd import Etcd
from rig.kafka import FrontedKafka
from rig.replication import catch_up, replicate
from rig.vitess import Vitess


@dataclass(frozen=True)
class Route:
    """`sink` is "file", "console", "kafka" or "jdbc". With `via`, one job writes that format to Kafka for a second."""

    sink: str
    format: str = "change_json"
    via: str | None = None

    def __str__(self) -> str:
        return (f"kafka {self.via} > " if self.via else "") + self.sink + f" {self.format}" * (self.sink != "jdbc")


@dataclass
class Tally:
    """Faults count only if they met a running job, and changes only once the oracle has passed them."""

    faults: Counter[str] = field(default_factory=Counter)
    changes: Counter[str] = field(default_factory=Counter)

    def __str__(self) -> str:
        lines = []
        for title, counts in (("faults", self.faults), ("changes", self.changes)):
            lines += [f"{counts.total():,} {title}", *(f"{n:14,}  {name}" for name, n in sorted(counts.items()))]
        return "\n".join(lines)


class RelayedKafka(FrontedKafka):
    def __init__(self, stack: contextlib.ExitStack) -> None:
        self.relay = stack.enter_context(Relay(0))
        super().__init__(self.relay.port)
        self.relay.target = self.ports["PLAINTEXT"]
        stack.enter_context(self)

    def crash(self) -> None:
        self.relay.refuse = True
        self.relay.cut()
        self.kill_between_commits(self.direct)
        self.relay.refuse = False


class Stage(contextlib.ExitStack):
    """The servers that are slow to start, and so serve many trials. Each starts when it is first used."""

    @functools.cached_property
    def kafka(self) -> RelayedKafka:
        return RelayedKafka(self)

    @functools.cached_property
    def etcd(self) -> Etcd:
        return self.enter_context(Etcd())

    @functools.cached_property
    def vitess(self) -> Vitess:
        return self.enter_context(Vitess())


class MysqlSource:
    plugin = "MySQL-CDC"
    points = "copy"

    def __init__(self, stack: contextlib.ExitStack, with_replica: bool = False) -> None:
        self.replica = stack.enter_context(Mysql()) if with_replica else None
        self.db = stack.enter_context(Mysql()).database("shop")
        self.shards = [self.db]
        if self.replica:
            replicate(self.db.server, self.replica)

    @property
    def port(self) -> int:
        return self.db.server.port

    def options(self) -> dict[str, Any]:
        return self.db.source() | {"read.timeout": "2s", "tls.mode": "disabled"}

    def restart(self, gently: bool) -> None:
        (self.db.server.stop if gently else self.db.server.kill)()
        self.db.server.start()

    def fail_over(self, relays: list[Relay]) -> None:
        """The source dies, its address moves to the replica, and it comes back as that one's replica."""
        old, new = self.db.server, self.replica
        assert new
        catch_up(old, new)
        new.sql("STOP REPLICA; RESET REPLICA ALL")
        old.kill()
        self.db.close()
        self.db.server, self.replica = new, old
        for relay in relays:
            relay.target = new.port
        old.start()
        replicate(new, old)


class VitessSource:
    plugin = "Vitess-CDC"
    points = "vitess"

    def __init__(self, vitess: Vitess, prefix: str) -> None:
        self.shards: list[Database] = [shard.db for shard in vitess.shards]
        self.port = vitess.gate.port
        self._vitess = vitess
        self._prefix = prefix

    def options(self) -> dict[str, Any]:
        return self._vitess.source() | {"table-pattern": rf"{self._vitess.keyspace}\.{self._prefix}\d+"}

    def announce_tables(self) -> None:
        """The load makes its tables behind the tablets' backs, and a tablet copies only those that it knows."""
        self._vitess.control("ReloadSchemaKeyspace", "--include-primary", self._vitess.keyspace)

    def restart(self, gently: bool) -> None:
        gate = self._vitess.gate
        (gate.process.stop if gently else gate.process.kill)()
        gate.start()
