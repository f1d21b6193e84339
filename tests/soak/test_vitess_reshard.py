"""Real reshards and online DDL under writes, on a cluster of its own."""

import contextlib
import itertools
import json
import threading
import time

import pymysql
import pytest

from rig import local_file, wait_until
from rig.cluster import TARGET_LOGIN
from rig.mirror import jdbc
from rig.spread import SPREAD, changes_in, wait_for_parts
from rig.vitess import Vitess

INITIAL = {"startup.mode": "initial"}


@pytest.fixture
def cluster():
    with Vitess(["0"]) as vitess:
        vitess.ddl("CREATE TABLE t (id BIGINT PRIMARY KEY, v INT, pad VARCHAR(300))")
        vitess.shard_by_id("t")
        vitess.shards[0].db.insert("t", [(-n, 0, "x" * 300) for n in range(1, 5001)])
        yield vitess


@contextlib.contextmanager
def writes(vitess):
    """Through vtgate, which refuses some of them during a cut-over."""
    done = threading.Event()

    def write():
        for n in itertools.takewhile(lambda _: not done.wait(0.01), itertools.count(1)):
            with contextlib.suppress(pymysql.MySQLError):
                vitess.sql(f"INSERT INTO t (id, v) VALUES ({n}, 0)")
                vitess.sql(f"UPDATE t SET v = v + 1 WHERE id IN ({n // 2}, {-n})")
                vitess.sql(f"DELETE FROM t WHERE id = {-7 * n}")

    thread = threading.Thread(target=write)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def reshard(vitess, workflow, names):
    successors = vitess.add_shards(names)
    command = ["Reshard", "--workflow", workflow, "--target-keyspace", vitess.keyspace]
    sources = ",".join(shard.name for shard in vitess.shards)
    create = ["create", f"--source-shards={sources}", f"--target-shards={','.join(names)}", "--tablet-types=primary"]
    wait_until(lambda: vitess.accepts(*command, *create), "the new tablets")
    wait_until(lambda: vitess.accepts(*command, "switchtraffic"), "the cut-over", timeout=180)
    vitess.shards = successors
    time.sleep(2)
    return command


def test_a_split_and_a_merge_deliver_each_row_once(cluster, make_vitess_job, target):
    source = cluster.source("t") | INITIAL
    running = make_vitess_job(source, local_file(), jdbc(target))
    stopping = make_vitess_job(source | {"stop-on-reshard": True})
    resting = make_vitess_job(source)
    copying = make_vitess_job(source, env={"read_limit.rows_per_second": 100})
    with writes(cluster):
        resting.run()
        process, stopper, copier = running.start(), stopping.start(), copying.start()
        copier.wait_until(lambda: copying.state()["sinks"][0]["copying"]["shop.t"], "a part of the copy")
        copier.kill()
        split = reshard(cluster, "split", ["-80", "80-"])
        assert stopper.wait() == 0
        assert [shard["shard"] for shard in json.loads(stopper.stderr.split(" VGTID ")[1].split("\n")[0])] == [
            "-80",
            "80-",
        ]
        assert {change["shard"] for change in stopping.changes()} == {"0"}
        copying.env["read_limit.rows_per_second"] = None
        for job in resting, copying:
            job.run()
        stopper = stopping.start()
        cluster.control(*split, "complete")
        reshard(cluster, "merge", ["-"])
        assert stopper.wait() == 0
    assert process.stop() == 0
    for job in running, stopping, resting, copying:
        job.run()
        cluster.assert_history(job.changes(), "t")
        assert {change.get("shard") for change in job.changes()} >= {"0", "-80", "80-", "-"}
        assert [change["operation"] for change in job.changes()].count("truncate") == (job is copying)
    assert cluster.is_mirrored_in(target, "t")
    running.command("verify")


def test_positions_around_a_reshard_that_is_reversed(cluster, make_vitess_job):
    job = make_vitess_job(cluster.source("t") | INITIAL)
    job.run()
    (old,) = whole = cluster.shards
    split = reshard(cluster, "split", ["-80", "80-"])
    too_late = json.dumps([{"keyspace": "shop", "shard": "0", "gtid": f"MySQL56/{old.mysql.gtid_executed()}"}])
    stranded = cluster.source("t") | {"startup.mode": "specific", "startup.specific-offset.vgtid": too_late}
    assert "no cut-over follows its position" in make_vitess_job(stranded).run(status=3).stderr

    cluster.sql("INSERT INTO t (id) VALUES (1), (2), (3), (4)")
    wait_until(lambda: cluster.accepts(*split, "reversetraffic"), "the way back", timeout=180)
    cluster.shards = whole
    wait_until(lambda: cluster.sql("SHOW VITESS_SHARDS") == [("shop/0",)], "vtgate to hear of it")
    old.db.sql("INSERT INTO t (id) VALUES (5)")
    job.run()
    cluster.assert_history(job.changes(), "t")


def test_online_ddl_reaches_a_target_once(make_vitess_job, target):
    with Vitess() as vitess:
        vitess.ddl("CREATE TABLE t (id BIGINT PRIMARY KEY, v INT, a INT DEFAULT 1, b INT DEFAULT 2)")
        vitess.shard_by_id("t")
        job = make_vitess_job(vitess.source("t") | INITIAL, local_file(), jdbc(target))
        process = job.start()
        with writes(vitess):
            alter = "ALTER TABLE t DROP b, CHANGE a c INT DEFAULT 1, ADD d INT DEFAULT 3"
            vitess.control("ApplySchema", "--ddl-strategy", "vitess", "--sql", alter, vitess.keyspace)
            process.wait_until(
                lambda: all(s.db.sql("SHOW COLUMNS FROM t LIKE 'd'") for s in vitess.shards), timeout=300
            )
            time.sleep(1)
        assert process.stop() == 0
        job.run()
        assert [change["operation"] for change in job.changes() if change["operation"] in ("ddl", "truncate")] == [
            "ddl"
        ]
        assert vitess.is_mirrored_in(target, "t")


def test_a_spread_job_follows_a_split_and_a_merge(cluster, make_vitess_job, make_cluster, kafka, target):
    job = make_vitess_job(
        cluster.source("t") | INITIAL, jdbc(target, **TARGET_LOGIN), kafka.sink(f"{target.name}-spread"), env=SPREAD
    )
    nodes = make_cluster()
    nodes["a"].apply(job, wait_for=None)
    wait_for_parts(nodes, job.name, ["whole"])
    wait_until(lambda: len(kafka.read(f"{target.name}-spread")) == 5000, "the copy")
    with writes(cluster):
        split = reshard(cluster, "split", ["-80", "80-"])
        wait_for_parts(nodes, job.name, ["-80", "80-"])["80-"].process.kill()
        cluster.control(*split, "complete")
        wait_for_parts(nodes, job.name, ["-80", "80-"])
        reshard(cluster, "across", ["-40", "40-"])
        wait_for_parts(nodes, job.name, ["-40", "40-"])
    wait_until(lambda: cluster.is_mirrored_in(target, "t"), "an equal target")
    for node in nodes.nodes.values():
        node.process.kill()
    job.sinks[0] = jdbc(target)
    job.run()
    changes = changes_in(kafka, f"{target.name}-spread")
    cluster.assert_history(changes, "t")
    assert {change.get("shard") for change in changes} >= {"0", "-80", "80-", "-40", "40-"}
