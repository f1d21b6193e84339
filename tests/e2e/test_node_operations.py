"""The commands that take JOB, and their routes, for a job on a node."""

import json

import pytest

from rig import Mysql, job_path, local_file
from rig.letters import FINE, HIDDEN, MOOD_TABLE, hide_label, inserted_ids
from rig.mirror import assert_same, jdbc
from rig.workload import CHURN_TABLE, fill

COPY = {"startup.mode": "initial"}
LONG = 2**64 - 1


@pytest.fixture
def mirror(db, target, make_job):
    db.sql(CHURN_TABLE)
    fill(db, "t", 100)
    return make_job(db.source() | COPY, jdbc(target))


def start(node, job):
    node.apply(job, wait_for=None)
    node.command("job", "wait", job.name)
    return job.name


def test_a_name_prints_what_the_file_does(db, target, mirror, node):
    db.sql(f"CREATE TABLE wide (id DECIMAL(30, 2) PRIMARY KEY); INSERT INTO wide VALUES ({LONG}12345.10)")
    name = start(node, mirror)
    node.command("job", "pause", name)
    target.sql("DELETE FROM wide; UPDATE t SET v = 1 WHERE id < 4")
    for words, flags, status in [
        ("state show", [], 0),
        ("dead-letters", [], 0),
        ("verify", ["--tables", "wide"], 4),
        ("verify", ["--list", "0"], 4),
    ]:
        for style in ([], ["--json"]):
            remote = node.command(*words.split(), name, *flags, *style, status=status)
            assert remote.stdout == mirror.command(words, *flags, *style, status=status).stdout
    assert f"{LONG}12345.10" in node.command("verify", name, "--json", status=4).stdout

    def items(process):
        return [line.split(":")[0] for line in process.stdout.splitlines()]

    assert items(node.command("check", name)) == items(mirror.command("check"))
    assert "no table" in node.command("verify", name, "--tables", "nope", status=2).stderr
    node.command("verify", name, "--repair")
    assert_same(db, target)


def test_a_draft_is_checked_against_the_state_of_its_job(mirror, target, make_job, node):
    assert json.loads(node.command("check", mirror.path, "--json").stdout)["passed"]
    assert node.api("GET", "/jobs") == []
    start(node, mirror)
    assert node.api("POST", "/drafts/check", {"text": mirror.path.read_text()})["passed"]
    assert node.api("POST", job_path(mirror.name, "/check"))["passed"]
    assert "fail" in node.command("check", make_job(mirror.source, jdbc(target)).path, status=3).stdout


def test_the_job_goes_on_by_itself_after_its_state_is_changed(db, target, mirror, node):
    name = start(node, mirror)
    target.sql("DELETE FROM t")
    assert f"to copy: {db.name}.t" in node.command("resnapshot", name, "--tables", f"{db.name}.t").stdout
    node.command("job", "wait", name)
    assert_same(db, target)

    node.command("job", "pause", name)
    db.sql("INSERT INTO t VALUES (500, 0)")
    file, offset = db.server.position()
    assert f"at {file}:{offset}" in node.command("state", "set", name, "--file", file, "--pos", str(offset)).stdout
    assert node.status(name)["state"] == "paused"
    db.sql("INSERT INTO t VALUES (501, 0)")
    node.command("job", "resume", name)
    node.command("job", "wait", name)
    assert target.sql("SELECT id FROM t WHERE id >= 500") == [(501,)]

    for body in ({"gtid": "x", "timestamp": 1}, {"pos": 4}, {"position": 4}, {"timestamp": -1}, {"sink": "other"}):
        node.api("PUT", job_path(name, "/state"), body, status=400)
    node.api("POST", job_path(name, "/resnapshot"), {"table": ["t"]}, status=400)
    node.command("job", "terminate", name)
    assert "no position" in node.command("state", "reset", name).stdout
    assert node.api("GET", job_path(name, "/state"))["sinks"][0]["position"] is None
    assert node.status(name)["state"] == "terminated"


def test_a_finished_job_runs_again_for_a_resnapshot(db, target, mirror, node):
    mirror.source["stop.mode"] = "latest"
    node.apply(mirror, wait_for="finished")
    target.sql("DELETE FROM t")
    node.api("POST", job_path(mirror.name, "/resnapshot"))
    node.command("job", "wait", mirror.name)
    assert_same(db, target)


def test_skip_gets_a_job_going(db, make_job, node):
    db.sql(MOOD_TABLE)
    job = make_job(db.source())
    name = start(node, job)
    assert "nothing to skip" in node.command("skip", name, status=2).stderr
    hide_label(db)
    db.insert("t", [(1, FINE), (2, HIDDEN), (3, FINE)])
    node.command("job", "wait", name, status=5)
    assert node.status(name)["failure"]["can_skip"]
    assert "kept as a dead letter" in node.command("skip", name).stdout
    node.command("job", "wait", name)
    assert inserted_ids(job.changes()) == [1, 3]
    assert len(json.loads(node.command("dead-letters", name, "--json").stdout)) == 1


def test_dead_letters_come_in_pages(db, make_job, node):
    count = 10_050
    db.sql(MOOD_TABLE)
    job = make_job(db.source())
    job.sinks = [local_file(job.output, on_error="dead_letter")]
    name = start(node, job)
    hide_label(db)
    db.insert("t", [(number, HIDDEN) for number in range(count)])
    node.command("job", "wait", name)
    letters = json.loads(node.command("dead-letters", name, "--json").stdout)
    assert len({letter["ordinal"] for letter in letters}) == len(letters) == count
    page = node.api("GET", job_path(name, "/dead-letters?offset=7&limit=3"))
    assert (page["items"], page["total"]) == (letters[7:10], count)
    node.api("GET", job_path(name, "/dead-letters?cursor=old"), status=404)


def test_a_migration_there_and_back(target, make_job, node, cleanup):
    old = cleanup.enter_context(Mysql()).database()
    old.sql("CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, v INT); INSERT INTO t (v) VALUES (1)")
    forward, back = make_job(old.source() | COPY, jdbc(target)), make_job(target.source() | COPY, jdbc(old))
    name = start(node, forward)
    node.command("job", "apply", back.path, "--paused")
    assert "still takes writes" in node.command("cutover", name, status=5).stderr

    node.command("job", "pause", name)
    old.sql("INSERT INTO t (v) VALUES (2); ALTER TABLE t AUTO_INCREMENT = 50; SET GLOBAL super_read_only = ON")
    target.sql("UPDATE t SET v = 9")
    assert "Nothing was cut over" in node.command("cutover", name, "--reverse", back.name, status=4).stdout
    node.command("verify", name, "--repair")
    told = node.command("cutover", name, "--reverse", back.name).stdout
    assert "The target equals the source" in told
    assert f"millrace job resume {back.name}" in told
    assert node.status(name)["state"] == "paused"

    target.sql("INSERT INTO t (v) VALUES (3)")
    assert "would undo" in node.command("verify", name, "--repair", status=5).stderr
    old.sql("SET GLOBAL read_only = OFF")
    node.command("job", "resume", back.name)
    node.command("job", "wait", back.name)
    assert old.sql("SELECT * FROM t") == [(1, 1), (2, 2), (50, 3)]
