"""The commands that take a job's name, asked of any node of a cluster."""

import json
import re
import shlex

from rig import Mysql, job_path
from rig.cluster import SOURCE_LOGIN, TARGET_LOGIN
from rig.job import millrace
from rig.messages import canal_inserts
from rig.mirror import assert_same, jdbc
from rig.spread import SPREAD, wait_for_parts
from rig.workload import CHURN_TABLE, fill

COPY = SOURCE_LOGIN | {"startup.mode": "initial"}


def test_another_node_answers_and_etcd_gets_no_rows(db, target, make_job, make_cluster):
    db.sql("CREATE TABLE t (email VARCHAR(40) PRIMARY KEY); INSERT INTO t VALUES ('private@example.com')")
    job = make_job(db.source() | COPY, jdbc(target, **TARGET_LOGIN))
    cluster = make_cluster(ids="ab")
    cluster["a"].apply(job)
    owner = cluster.owner(job.name)
    other = cluster.other_than(owner)
    other.command("job", "wait", job.name)
    other.command("check", job.name)
    target.sql("DELETE FROM t")
    assert "private@example.com" in other.command("verify", job.name, status=4).stdout
    assert not any("private" in value for value in cluster.etcd.contents(cluster.prefix).values())

    other.command("resnapshot", job.name)
    other.command("job", "wait", job.name)
    assert_same(db, target)
    other.api("PUT", job_path(job.name, "/comparison-schedule"), {"at_zero_delay": True})
    path = job_path(job.name, "/comparisons")
    other.process.wait_until(lambda: [each["state"] for each in other.api("GET", path)] == ["equal", "differs"])

    owner.process.kill()
    cluster.owner(job.name, avoiding=owner)
    kept = other.api("GET", path + "/1")
    assert (kept["abridged"], kept["result"]["tables"][0]["missing"]) == (True, 1)


def test_wait_goes_on_through_the_loss_of_the_node_that_it_asks(db, target, make_job, make_cluster):
    db.sql(CHURN_TABLE)
    fill(db, "t", 100)
    job = make_job(db.source() | COPY, jdbc(target, **TARGET_LOGIN))
    cluster = make_cluster(ids="ab")
    cluster["a"].apply(job)
    owner = cluster.owner(job.name)
    owner.command("job", "wait", job.name)
    target.sql("LOCK TABLES t WRITE")
    db.sql("UPDATE t SET v = 7")
    both = f"{owner.url},{cluster.other_than(owner).url}"
    with millrace(job.folder, "job", "wait", job.name, "--node", both, "--token-file", owner.token_file) as waiting:
        owner.command("job", "wait", job.name, "--timeout", "1", status=1)
        owner.process.kill()
        target.sql("UNLOCK TABLES")
        assert waiting.wait() == 0, waiting.describe()
    assert_same(db, target)


def test_a_spread_job_is_awaited_and_moved_as_a_whole(kafka, target, make_job, make_cluster):
    topic, parts = target.name, [f"{target.name}-{index}" for index in range(2)]
    kafka.create_topic(topic, 2)
    target.sql("CREATE TABLE t (id INT PRIMARY KEY, v TEXT)")
    source = kafka.source(topic, {"format": "canal_json", "partitioned_by_key": True})
    job = make_job(source, jdbc(target, **TARGET_LOGIN), env=SPREAD, plugin="Kafka")
    cluster = make_cluster(ids="ab")
    node = cluster["a"]
    kafka.produce(topic, canal_inserts(1), 0)
    node.apply(job)
    wait_for_parts(cluster, job.name, parts)

    target.sql("LOCK TABLES t WRITE")
    kafka.produce(topic, canal_inserts(2), 1)
    node.command("job", "wait", job.name, "--timeout", "1", status=1)
    target.sql("UNLOCK TABLES")
    kafka.produce(topic, canal_inserts(3), 0)
    node.command("job", "wait", job.name)
    assert target.sql("SELECT id FROM t") == [(1,), (2,), (3,)]
    (sink,) = json.loads(node.command("state", "show", job.name, "--json").stdout)["sinks"]
    assert sink["position"]["offsets"] == dict(zip(parts, [2, 1], strict=True))

    target.sql("DELETE FROM t")
    node.command("state", "set", job.name, "--offsets", f"{parts[0]}=1,{parts[1]}=0")
    node.command("job", "wait", job.name)
    assert target.sql("SELECT id FROM t") == [(2,), (3,)]


def test_a_cutover_tells_how_to_start_the_reverse_job(target, make_job, make_cluster, cleanup):
    old = cleanup.enter_context(Mysql()).database()
    old.sql(CHURN_TABLE)
    fill(old, "t", 10)
    forward = make_job(old.source() | COPY, jdbc(target, **TARGET_LOGIN))
    back = make_job(target.source() | COPY, jdbc(old, **TARGET_LOGIN))
    node = make_cluster(ids="ab")["a"]
    node.apply(forward)
    node.apply(back, wait_for="paused", paused=True)
    old.sql("SET GLOBAL super_read_only = ON")
    told = node.command("cutover", forward.name, "--reverse", back.name).stdout
    target.sql("DELETE FROM t WHERE id < 5")
    old.sql("SET GLOBAL read_only = OFF")
    commands = re.findall(r"^  millrace (.*)$", told, re.MULTILINE)
    assert len(commands) == 2
    for command in commands:
        process = millrace(back.folder, *shlex.split(command), "--token-file", node.token_file)
        assert process.wait() == 0, process.describe()
    node.command("job", "wait", back.name)
    assert_same(target, old)
    assert "copied" not in node.command("job", "logs", back.name).stdout


def test_an_edited_sink_does_not_start_anew_on_another_node(db, target, make_job, make_cluster):
    db.sql(CHURN_TABLE)
    job = make_job(db.source() | SOURCE_LOGIN, jdbc(target, **TARGET_LOGIN))
    cluster = make_cluster(ids="ab")
    cluster["a"].apply(job)
    db.sql("INSERT INTO t VALUES (1, 0)")
    owner = cluster.owner(job.name)
    owner.command("job", "wait", job.name)
    owner.command("job", "pause", job.name)
    (old,) = (lane["sink"] for lane in owner.status(job.name)["lanes"])
    other = cluster.other_than(owner)
    owner.process.stop()
    db.sql("INSERT INTO t VALUES (2, 0)")

    job.sinks = [jdbc(target, table="moved", **TARGET_LOGIN)]
    other.apply(job, wait_for=None)
    other.command("job", "resume", job.name)
    assert f'"{old}", which stopped at' in other.wait_for_state(job.name, "failed")["failure"]["cause"]
    other.command("state", "set", job.name, "--from", old)
    other.wait_for_state(job.name, "running")
    other.command("job", "wait", job.name)
    assert [row["id"] for row in target.rows("moved")] == [2]
