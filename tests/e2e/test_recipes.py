"""Follows Getting started and each recipe as written, on real servers."""

import contextlib

import pytest

from rig import Mysql
from rig.manual import Newcomer
from rig.process import wait_until


@pytest.fixture(scope="module")
def servers():
    """Without GTIDs, as MySQL is by default."""
    with Mysql(gtid=False) as source, Mysql(gtid=False) as target:
        yield source, target


@pytest.fixture
def source(servers):
    return emptied(servers[0])


@pytest.fixture
def target(servers):
    return emptied(servers[1])


@pytest.fixture
def user(tmp_path, source, target):
    """One who has taken the first step of Getting started, which the recipes build on."""
    with contextlib.closing(Newcomer(tmp_path, source, target)) as newcomer:
        newcomer.follow("getting-started.md", end="## 2.")
        yield newcomer


def emptied(server):
    server.sql("SET GLOBAL read_only = OFF; DROP USER IF EXISTS cdc, apply")
    for (name,) in server.sql("SHOW DATABASES WHERE `Database` RLIKE '^(shop|_millrace)'"):
        server.sql(f"DROP DATABASE {name}")
    return server


def shop(server, database="shop"):
    return {table: server.sql(f"SELECT * FROM {database}.{table} ORDER BY id") for table in ("orders", "items")}


def test_getting_started(user, source):
    user.follow("getting-started.md", "## 2.", "Now stop the job")
    user.interrupt()
    user.follow("getting-started.md", "Now stop the job")
    assert shop(source, "shop_copy") == shop(source)


def test_feeding_kafka_and_applying_it_to_mysql(user, kafka, source, target):
    user.ports[9092] = kafka.ports["PLAINTEXT"]
    user.follow("recipes/feed-kafka.md")
    user.follow("recipes/kafka-to-mysql.md")
    assert shop(target) == shop(source)
    assert wait_until(lambda: target.sql("SELECT * FROM shop.teams")) == [("d001", "Sales")]


def test_migrating(user, source, target):
    user.follow("recipes/migrate.md")
    target.sql("INSERT INTO shop.orders (customer) VALUES ('after the cutover')")
    user.last_command.wait_until(lambda: shop(source) == shop(target), "the way back")
    assert len(shop(source)["orders"]) == 3


def test_merging_shards(user, source, target):
    user.follow("recipes/merge-shards.md")
    shards = " UNION ALL ".join(f"SELECT id, total, 'shop_{n}.orders' FROM shop_{n}.orders" for n in (1, 2))
    assert sorted(target.sql("SELECT id, total, shard FROM shop.orders")) == sorted(source.sql(shards))


def test_replicating_from_vitess(user, vitess, target, cleanup):
    vitess.ddl("CREATE TABLE orders (id INT PRIMARY KEY, customer VARCHAR(50))")
    cleanup.callback(vitess.ddl, "DROP TABLE orders")
    vitess.shard_by_id("orders")
    vitess.sql("INSERT INTO orders (id, customer) VALUES " + ",".join(f"({n}, 'c{n}')" for n in range(20)))
    user.ports[15991] = vitess.gate.port
    user.follow("recipes/vitess.md")
    assert target.sql("SELECT * FROM shop.orders ORDER BY id") == [(n, f"c{n}") for n in range(20)]
    user.interrupt()
