"""Several real nodes on one etcd, and a job under a load of transfers to test them with."""

import contextlib
import itertools
import random
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from rig.etcd import Etcd
from rig.history import replay
from rig.job import Job, Options, Raw
from rig.kafka import Kafka, changes_of
from rig.mirror import APPLY_PASSWORD, assert_same, jdbc
from rig.mysql import Mysql
from rig.node import Node
from rig.process import LOOPBACK, wait_until
from rig.relay import Relay
from rig.session import Database, Session
from rig.workload import fill, in_background

#: A cluster stores no literal secret. Merge these into a MySQL source's options and a Jdbc sink's.
SOURCE_LOGIN = {"password": Raw("${SOURCE_PASSWORD}")}
TARGET_LOGIN = {"password": Raw("${TARGET_PASSWORD}")}
SECRETS = {"SOURCE_PASSWORD": Mysql.password, "TARGET_PASSWORD": APPLY_PASSWORD}

_prefixes = itertools.count(1)


def succeeds(node: Node, method: str, path: str) -> bool:
    """For a call that may be refused for now."""
    status = node.request(method, "/api/v1" + path, None, node.authorization)[0].status
    assert status in (200, 503)
    return status == 200


class Cluster:
    """Nodes named by the letters of `ids`, under a prefix of their own, each with SECRETS among its variables.

    `options` go into every node's block. With `relayed`, each reaches etcd's first member through `to_etcd[id]`.
    """

    def __init__(
        self, parent: Path, etcd: Etcd, ids: str = "abc", options: Options | None = None, relayed: bool = False
    ) -> None:
        self.etcd = etcd
        self.prefix = f"/cluster-{next(_prefixes)}/"
        self.nodes: dict[str, Node] = {}
        self.to_etcd: dict[str, Relay] = {}
        self._parent = parent
        self._relayed = relayed
        self._stack = contextlib.ExitStack()
        token_file = parent / f"token-{secrets.token_hex(4)}"
        token_file.write_text(secrets.token_hex(32))
        self.options = {
            "token_file": token_file,
            "etcd.endpoints": etcd.endpoints,
            "etcd.prefix": self.prefix,
            "etcd.lease": "3s",
            **(options or {}),
        }
        for name in ids:
            self.add(name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for node in self.nodes.values():
            if node.processes:
                print(f"node {node.id}: {node.process.describe()}")
        self._stack.close()

    def __getitem__(self, name: str) -> Node:
        return self.nodes[name]

    def add(
        self, name: str, options: Options | None = None, env: Mapping[str, str] | None = None, start: bool = True
    ) -> Node:
        own: dict[str, Any] = {"id": name}
        if self._relayed:
            self.to_etcd[name] = self._stack.enter_context(Relay(self.etcd.members[0].port))
            own["etcd.endpoints"] = [f"{LOOPBACK}:{self.to_etcd[name].port}"]
        node = Node(self._parent, self.options | own | dict(options or {}), SECRETS | dict(env or {}), start=False)
        self.nodes[name] = self._stack.enter_context(node)
        if start:
            node.start()
        return node

    def other_than(self, *nodes: Node) -> Node:
        return next(node for node in self.nodes.values() if node not in nodes and node.process.running)

    def owner(self, name: str, avoiding: Node | None = None, state: str = "running", timeout: float = 60) -> Node:
        """Waits until the job is in `state` on one node, which is not `avoiding`. That node is not asked either."""
        asked = self.other_than(avoiding) if avoiding else self.other_than()
        seen: list[Any] = []

        def found() -> Node | None:
            seen[:] = [asked.status(name)]
            node = self.nodes.get(seen[0]["node"])
            return node if seen[0]["state"] == state and node is not avoiding else None

        try:
            return wait_until(found, f"{name} to be {state} on a node", timeout)
        except TimeoutError as error:
            raise TimeoutError(f"{error}: {seen}") from None

    def holdings(self, asked: Node | None = None) -> dict[str, list[str]]:
        """Each node's units, as JOB or JOB/PART."""
        return {
            node["id"]: ["/".join(filter(None, (unit["job"], unit["part"]))) for unit in node["units"]]
            for node in (asked or self.other_than()).api("GET", "/nodes")
        }


class Transfers:
    """A job that copies accounts and follows transfers between them, into a MySQL target and, if given, a topic."""

    BALANCE = 1000

    def __init__(
        self, parent: Path, db: Database, target: Database, kafka: Kafka | None = None, accounts: int = 200
    ) -> None:
        self.db, self.target, self.kafka, self.accounts = db, target, kafka, accounts
        db.sql("CREATE TABLE accounts (id INT PRIMARY KEY, balance INT)")
        db.sql("CREATE TABLE transfers (id INT AUTO_INCREMENT PRIMARY KEY, giver INT, taker INT)")
        fill(db, "accounts", accounts, f"n, {self.BALANCE}")
        sinks = [jdbc(target, **TARGET_LOGIN)]
        if kafka:
            kafka.create_topic(db.name)
            sinks.append(kafka.sink(db.name))
        self.job = Job(parent, db.source() | SOURCE_LOGIN | {"startup.mode": "initial"}, *sinks)
        self.name = self.job.name

    def transfer(self, session: Session, number: int) -> None:
        giver, taker = random.Random(number).sample(range(1, self.accounts + 1), 2)
        session.sql(
            f"BEGIN; UPDATE accounts SET balance = balance - 7 WHERE id = {giver};"
            f"INSERT INTO transfers (giver, taker) VALUES ({giver}, {taker});"
            f"UPDATE accounts SET balance = balance + 7 WHERE id = {taker}; COMMIT"
        )

    def load(self, pause: float = 0.02) -> contextlib.AbstractContextManager[None]:
        return in_background(self.db, self.transfer, pause)

    def delivered(self) -> int:
        """The last transfer that the target has."""
        if not self.target.sql("SHOW TABLES LIKE 'transfers'"):
            return 0
        return int(self.target.value("SELECT COALESCE(MAX(id), 0) FROM transfers"))

    def wait_for_flow(self, timeout: float = 60) -> int:
        """Makes a transfer, waits until the target has it, and checks that the target shows no half of any."""
        self.transfer(self.db, 0)
        last = int(self.db.value("SELECT MAX(id) FROM transfers"))
        wait_until(lambda: self.delivered() >= last, "a transfer to arrive", timeout)
        assert self.target.value("SELECT SUM(balance) FROM accounts") == self.accounts * self.BALANCE
        return last

    def assert_exact(self) -> None:
        """Call it once the load has ended."""
        last = self.wait_for_flow()
        assert_same(self.db, self.target)
        if kafka := self.kafka:
            transfers = self.db.value("SELECT COUNT(*) FROM transfers")

            def whole() -> Any:
                changes = changes_of(kafka.read(self.db.name))
                ids = [change["after"]["id"] for change in changes if change["table"] == "transfers"]
                return changes if len(ids) >= transfers and last in ids else None

            replay(wait_until(whole, "the last transfer in the topic")).assert_matches(self.db)
