"""The pytest fixtures. A test that stops a server or changes its global state makes its own with a `make_` factory."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from rig import Authority, Database, Job, Kafka, Mysql, Node, Relay, scratch_folder
from rig.cluster import Cluster, Transfers
from rig.etcd import Etcd


@pytest.fixture
def cleanup() -> Iterator[contextlib.ExitStack]:
    """Closes what is entered into it when the test ends."""
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture(scope="session")
def authority() -> Authority:
    return Authority(scratch_folder())


@pytest.fixture(scope="session")
def mysql(authority: Authority) -> Iterator[Mysql]:
    """The shared server: GTIDs on, MINIMAL row metadata, a certificate from `authority`."""
    with Mysql(options=authority.issue().mysqld_options()) as server:
        yield server


@pytest.fixture(scope="session")
def kafka(authority: Authority) -> Iterator[Kafka]:
    """The shared broker, with every listener and a certificate from `authority`."""
    with Kafka(identity=authority.issue()) as broker:
        yield broker


@pytest.fixture
def db(mysql: Mysql) -> Iterator[Database]:
    """An empty database on the shared server. Its name is unique, so it also serves to name topics."""
    with mysql.database() as database:
        yield database


@pytest.fixture(scope="session")
def target_mysql() -> Iterator[Mysql]:
    """A second shared server, for sinks."""
    with Mysql() as server:
        yield server


@pytest.fixture
def target(target_mysql: Mysql) -> Iterator[Database]:
    with target_mysql.database() as database:
        yield database


@pytest.fixture
def unread_pipe(cleanup: contextlib.ExitStack) -> int:
    """A standard output that stalls its writer once it is full."""
    ends = os.pipe()
    for end in ends:
        cleanup.callback(os.close, end)
    return ends[1]


@pytest.fixture
def make_mysql(cleanup: contextlib.ExitStack) -> Callable[..., Mysql]:
    return lambda *args, **options: cleanup.enter_context(Mysql(*args, **options))


@pytest.fixture
def make_kafka(cleanup: contextlib.ExitStack) -> Callable[..., Kafka]:
    return lambda *args, **options: cleanup.enter_context(Kafka(*args, **options))


@pytest.fixture
def make_relay(cleanup: contextlib.ExitStack) -> Callable[[int], Relay]:
    return lambda target: cleanup.enter_context(Relay(target))


@pytest.fixture
def make_job(cleanup: contextlib.ExitStack, tmp_path: Path) -> Callable[..., Job]:
    """make_job(source, *sinks, env=...). A failed test shows the log of the job's last commands."""

    def show_logs(job: Job) -> None:
        for process in job.processes[-3:]:
            print(f"{process.stderr_path}: {process.describe()}")

    def make(*args: Any, **options: Any) -> Job:
        job = cleanup.enter_context(Job(tmp_path, *args, **options))
        cleanup.callback(show_logs, job)
        return job

    return make


@pytest.fixture
def make_node(cleanup: contextlib.ExitStack, tmp_path: Path) -> Callable[..., Node]:
    """make_node(options, env=..., start=...). A failed test shows the end of the node's log."""

    def make(options: Any = None, env: Any = None, start: bool = True) -> Node:
        node = cleanup.enter_context(Node(tmp_path, options, env, start=False))
        cleanup.callback(lambda: node.processes and print(node.process.describe()))
        if start:
            node.start()
        return node

    return make


@pytest.fixture
def node(make_node: Callable[..., Node]) -> Node:
    return make_node()


@pytest.fixture(scope="session")
def etcd() -> Iterator[Etcd]:
    """The shared etcd, of one member."""
    with Etcd() as server:
        yield server


@pytest.fixture
def make_etcd(cleanup: contextlib.ExitStack) -> Callable[..., Etcd]:
    return lambda *args, **options: cleanup.enter_context(Etcd(*args, **options))


@pytest.fixture
def make_cluster(cleanup: contextlib.ExitStack, tmp_path: Path, etcd: Etcd) -> Callable[..., Cluster]:
    """make_cluster(ids="abc", options=..., relayed=..., etcd=...). A failed test shows the end of each node's log."""
    return lambda ids="abc", etcd=etcd, **more: cleanup.enter_context(Cluster(tmp_path, etcd, ids, **more))


@pytest.fixture
def transfers(tmp_path: Path, db: Database, target: Database, kafka: Kafka) -> Transfers:
    return Transfers(tmp_path, db, target, kafka)
