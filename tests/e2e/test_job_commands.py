"""`millrace job`, against a lone node."""

import json
import os
import re
import subprocess

import pytest

from rig import Raw, changes_of, job_path, replay
from rig.job import millrace
from rig.letters import HIDDEN, MOOD_TABLE, hide_label
from rig.mirror import assert_same, jdbc
from rig.process import LOOPBACK, free_port
from rig.replication import catch_up, replicate
from rig.tools import ROOT
from rig.workload import CHURN_TABLE, churn, fill

COPY = {"startup.mode": "initial"}


@pytest.fixture
def mirror(db, target, make_job):
    db.sql(CHURN_TABLE)
    fill(db, "t", 100)
    return make_job(db.source("t") | COPY, jdbc(target))


def run(node, *args, status=0, **how):
    """A command that is not told of the node, unless `args` or `how` do that."""
    process = millrace(node.folder, *args, **how)
    assert process.wait() == status, process.describe()
    return process


def test_a_job_from_apply_to_delete(db, target, mirror, make_node):
    node = make_node(env={"SOURCE_PASSWORD": mirror.source["password"]})
    name = mirror.name
    mirror.source["password"] = Raw("${SOURCE_PASSWORD}")
    mirror.write()
    assert node.command("job", "list").stdout == "no jobs\n"
    assert node.command("job", "apply", mirror.path).stdout.startswith(f"{name}: created")
    (listed,) = json.loads(node.command("job", "list", "--json").stdout)
    assert (listed["name"], listed["node"]) == (name, node.id)
    assert {"state", "lag_seconds"} <= set(listed)
    assert node.command("job", "wait", name).stdout == f"{name}: caught up\n"
    assert_same(db, target)
    assert node.command("job", "list").stdout.splitlines()[1].split()[:3] == [name, "running", node.id]
    assert "100 rows" in node.command("job", "status", name).stdout
    assert "${SOURCE_PASSWORD}" in node.command("job", "show", name).stdout
    assert "unchanged" in node.command("job", "apply", mirror.path).stdout

    assert node.command("job", "limit", name).stdout == "none\n"
    assert node.command("job", "limit", name, "--rows", "5000").stdout == "5000 rows/s\n"
    assert "read_limit.rows_per_second: unset -> 5000" in node.command("job", "history", name).stdout

    assert node.command("job", "pause", name).stdout == f"{name}: paused\n"
    db.sql("DELETE FROM t WHERE id < 50")
    assert "job resume" in node.command("job", "wait", name, status=5).stderr
    node.command("job", "resume", name)
    assert json.loads(node.command("job", "wait", name, "--json").stdout)["state"] == "running"
    assert_same(db, target)

    node.command("job", "terminate", name)
    assert "terminated" in node.command("job", "wait", name, status=5).stderr
    assert "final" in node.command("job", "resume", name, status=2).stderr
    assert "deleted" in node.command("job", "delete", name).stdout
    for verb in ("status", "wait", "logs", "pause", "delete"):
        assert "no job" in node.command("job", verb, name, status=2).stderr


def test_a_mistake_in_the_file_is_told_with_its_line(mirror, node):
    mirror.source["hostnme"] = "x"
    mirror.write()
    assert node.command("job", "apply", mirror.path, status=2).stderr.startswith("job.conf:3: ")
    mirror.path.write_bytes(b"# caf\xe9\n")
    assert "UTF-8" in node.command("job", "apply", mirror.path, status=2).stderr
    assert node.api("GET", "/jobs") == []


def test_wait_covers_every_commit_and_every_sink(db, target, mirror, kafka, node):
    db.sql("CREATE INDEX by_v ON t (v); CREATE TABLE unwatched (id INT PRIMARY KEY)")
    mirror.sinks += [kafka.sink(db.name), ("LocalFile", {"path": mirror.output})]
    mirror.env["read_limit.rows_per_second"] = 200
    node.apply(mirror, wait_for=None)
    for round_ in range(3):
        node.command("job", "wait", mirror.name)
        assert_same(db, target, "t")
        assert "by_v" in target.sql("SHOW CREATE TABLE t")[0][1]
        replay(mirror.changes()).assert_matches(db, "t")
        replay(changes_of(kafka.read(db.name))).assert_matches(db, "t")
        db.sql(f"UPDATE t SET v = v + 1; INSERT INTO unwatched VALUES ({round_})")


def test_wait_ends_although_the_source_never_rests(db, make_job, node):
    db.sql(CHURN_TABLE)
    with db.server.database() as beside:
        job = make_job(db.source("t") | COPY, jdbc(beside))
        with churn(db):
            node.apply(job, wait_for=None)
            node.command("job", "wait", job.name)
        node.command("job", "wait", job.name)
        assert_same(db, beside)


def test_wait_for_a_job_that_reads_kafka(db, target, mirror, kafka, make_job, node):
    kafka.create_topic(db.name, partitions=3)
    mirror.sinks = [kafka.sink(db.name)]
    consumer = make_job(kafka.source(db.name), jdbc(target), plugin="Kafka", env={"read_limit.rows_per_second": 200})
    node.apply(consumer)
    node.command("job", "wait", consumer.name)
    node.apply(mirror)
    for _ in range(2):
        db.sql("UPDATE t SET v = v + 1")
        node.command("job", "wait", mirror.name)
        node.command("job", "wait", consumer.name)
        assert_same(db, target)


def test_wait_for_a_job_that_reads_vitess(vitess, make_vitess_job, table, target, node):
    vitess.ddl(f"CREATE TABLE {table} (id INT PRIMARY KEY, v INT)")
    job = make_vitess_job(vitess.source(table) | COPY, jdbc(target), env={"read_limit.rows_per_second": 200})
    for first in (1000, 2000):
        for number, shard in enumerate(vitess.shards):
            fill(shard.db, table, 100, first=first + number * 100)
        node.apply(job, wait_for=None)
        node.command("job", "wait", job.name)
        assert vitess.is_mirrored_in(target, table)


def test_wait_follows_a_job_to_another_server(make_mysql, make_job, node):
    source, replica = make_mysql(), make_mysql()
    replicate(source, replica, True)
    db = source.database()
    db.sql(CHURN_TABLE)
    hosts = {"hostname": ",".join(f"{server.host}:{server.port}" for server in (source, replica)), "port": None}
    job = make_job(db.source() | hosts, env={"read_limit.rows_per_second": 1000})
    node.apply(job)
    for number in range(20):
        fill(db, "t", 100, first=number * 100)
    catch_up(source, replica)
    goal = node.api("POST", job_path(job.name, "/wait"), {"timeout_seconds": 0})["goal"]
    node.command("job", "pause", job.name)
    source.kill()
    node.command("job", "resume", job.name)
    assert node.api("POST", job_path(job.name, "/wait"), {"goal": goal})["caught_up"]
    assert len(job.changes()) == 2000


def test_wait_outlasts_a_stuck_sink_and_a_crash(db, target, mirror, node):
    node.apply(mirror)
    node.command("job", "wait", mirror.name)
    target.sql("LOCK TABLES t WRITE")
    db.sql("UPDATE t SET v = 7")
    waiting = node.command("job", "wait", mirror.name, wait=False)
    assert "not caught up within" in node.command("job", "wait", mirror.name, "--timeout", "1.5", status=1).stderr
    reply = node.api("POST", job_path(mirror.name, "/wait"), {"timeout_seconds": 0})
    assert not reply["caught_up"]
    node.process.kill()
    target.sql("UNLOCK TABLES")
    node.start()
    assert waiting.wait() == 0
    assert_same(db, target)
    assert node.api("POST", job_path(mirror.name, "/wait"), {"goal": reply["goal"]})["caught_up"]
    node.api("POST", job_path(mirror.name, "/wait"), {"goal": "tomorrow"}, status=400)


def test_wait_ends_as_the_job_does(db, target, mirror, make_job, node):
    mirror.source["stop.mode"] = "latest"
    node.apply(mirror, wait_for=None)
    node.command("job", "wait", mirror.name)
    assert_same(db, target)
    node.wait_for_state(mirror.name, "finished")
    assert node.command("job", "wait", mirror.name).stdout == f"{mirror.name}: finished\n"

    refused = make_job(mirror.source, jdbc(target))
    node.apply(refused, wait_for="failed")
    assert "pre-check" in node.command("job", "wait", refused.name, "--timeout", "0.5", status=3).stderr

    db.sql(f"DROP TABLE t; {MOOD_TABLE}")
    blocked = make_job(db.source())
    node.apply(blocked)
    hide_label(db)
    db.insert("t", [(1, HIDDEN)])
    assert f"millrace skip {blocked.name} --node" in node.command("job", "wait", blocked.name, status=5).stderr


def test_logs_are_printed_once_and_followed(mirror, node):
    node.apply(mirror)
    assert node.command("job", "logs", mirror.name).stdout.count("streaming from") == 1
    assert len(json.loads(node.command("job", "logs", mirror.name, "-n", "1", "--json").stdout)) == 1
    following = node.command("job", "logs", mirror.name, "--follow", wait=False)
    following.wait_until(lambda: "streaming from" in following.stdout)
    node.process.kill()
    node.start()
    following.wait_until(lambda: following.stdout.count("streaming from") == 2)
    assert following.stop() == 0
    assert following.stdout.count("streaming from") == 2


def test_ways_to_name_the_node_and_its_token(node, tmp_path):
    nobody = f"{LOOPBACK}:{free_port()}"
    for env in (
        {"MILLRACE_NODE": node.url, "MILLRACE_TOKEN_FILE": str(node.token_file)},
        {"MILLRACE_NODE": f"{nobody}, {LOOPBACK}:{node.port}/", "MILLRACE_TOKEN": node.token},
    ):
        assert run(node, "job", "list", env=env).stdout == "no jobs\n"
        assert "no job 'shop'" in run(node, "state", "show", "shop", env=env, status=2).stderr
    run(node, "job", "--node", node.url, "--token-file", node.token_file, "list")

    wrong = tmp_path / "wrong"
    wrong.write_text("0" * 64)
    assert "token" in run(node, "job", "list", "--node", node.url, "--token-file", wrong, status=2).stderr
    assert "does not answer" in run(node, "job", "wait", "a", "--node", nobody, "--token-file", wrong, status=1).stderr
    assert "job apply" in node.command("run", "shop", status=2).stderr
    assert "--state-dir" in node.command("skip", "shop", "--state-dir", tmp_path, status=2).stderr


def test_the_examples_in_the_manual(mirror, node):
    (script,) = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
    mirror.env["job.name"] = "shop"
    mirror.write()
    mirror.path.rename(mirror.folder / "shop.conf")
    env = {"NODE": node.url, "TOKEN_FILE": str(node.token_file), "PATH": os.environ["PATH"]}
    command = ["bash", "-e", "-o", "pipefail", "-c", script]
    printed = subprocess.check_output(command, cwd=mirror.folder, env=env, text=True, timeout=120)
    assert printed.splitlines() == re.findall(r"\S +# (\S+)$", script, re.MULTILINE)


def test_a_node_with_tls_must_be_trusted(make_node, authority):
    identity = authority.issue()
    node = make_node({"tls.cert_file": identity.cert_file, "tls.key_file": identity.key_file})
    node.ca_file = identity.ca_file
    node.command("job", "list")
    refusal = run(node, "job", "list", "--node", node.url, "--token-file", node.token_file, status=1)
    assert "certificate" in refusal.stderr
