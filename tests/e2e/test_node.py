"""The life of jobs on a lone node."""

import re
import select

import pytest

from rig import console, job_path, local_file
from rig.mirror import assert_same, jdbc, tables_of, wait_until_same
from rig.workload import CHURN_TABLE, churn, fill

COPYING = {"startup.mode": "initial"}


@pytest.fixture
def mirror(db, target, make_job):
    db.sql(CHURN_TABLE)
    fill(db, "t", 100)
    return make_job(db.source("t") | COPYING, jdbc(target))


def count(database):
    return database.value("SELECT COUNT(*) FROM t") if "t" in tables_of(database) else 0


def test_jobs_go_on_exactly_after_a_crash(db, target, mirror, make_job, node):
    to_file = make_job(db.source("t") | COPYING)
    with churn(db, first=1000):
        node.apply(mirror)
        node.apply(to_file)
        for _ in range(3):
            rows = count(target)
            node.process.wait_until(lambda rows=rows: count(target) != rows)
            node.process.kill()
            node.start()
    db.sql("INSERT INTO t VALUES (999999, 0)")
    wait_until_same(node.process, db, target)
    node.process.wait_until(lambda: b'"id":999999' in to_file.output.read_bytes())
    assert node.process.stop() == 0
    rows = {}
    for change in to_file.changes():
        if change["before"]:
            assert rows.pop(change["before"]["id"]) == change["before"]
        if change["after"]:
            assert rows.setdefault(change["after"]["id"], change["after"]) is change["after"]
    assert sorted(rows.values(), key=lambda row: row["id"]) == sorted(db.rows("t"), key=lambda row: row["id"])


def test_pause_lasts_until_resume_and_terminate_is_final(db, target, mirror, node):
    node.apply(mirror)
    wait_until_same(node.process, db, target)
    assert node.api("POST", job_path(mirror.name, "/pause"))["state"] == "paused"
    db.sql("INSERT INTO t VALUES (500, 0)")
    node.process.kill()
    node.start()
    assert node.status(mirror.name)["state"] == "paused"
    assert count(target) == 100

    node.api("POST", job_path(mirror.name, "/resume"))
    wait_until_same(node.process, db, target)

    assert node.api("POST", job_path(mirror.name, "/terminate"))["state"] == "terminated"
    for action in ("/resume", "/pause"):
        assert "final" in node.api("POST", job_path(mirror.name, action), status=409)["error"]["cause"]
    node.api("POST", "/jobs", {"text": mirror.path.read_text()}, status=409)


def test_delete_says_what_it_leaves(db, target, mirror, node):
    mirror.sinks.append(local_file(mirror.output))
    node.apply(mirror)
    wait_until_same(node.process, db, target)
    foreseen = node.api("GET", job_path(mirror.name, "/remains"))
    assert node.api("DELETE", job_path(mirror.name)) == foreseen
    assert "_millrace" in foreseen["remains"][0]
    assert str(mirror.output) in foreseen["remains"][1]
    assert node.api("GET", "/jobs") == []
    node.api("GET", job_path(mirror.name), status=404)
    node.process.wait_until(lambda: not list((node.state_dir / "jobs").iterdir()), "the job's state to go")
    assert_same(db, target)


def test_an_added_table_is_copied_and_the_change_is_kept(db, target, mirror, node):
    db.sql("CREATE TABLE u LIKE t; INSERT INTO u SELECT * FROM t")
    node.apply(mirror)
    wait_until_same(node.process, db, target, "t")
    assert node.api("POST", "/jobs", {"text": mirror.path.read_text()})["outcome"] == "unchanged"

    mirror.source["table-names"].append(f"{db.name}.u")
    mirror.env["parallelism"] = 2
    node.apply(mirror, if_version=1)
    wait_until_same(node.process, db, target)
    newest, first = node.api("GET", job_path(mirror.name, "/history"))
    assert (first["version"], first["added"]) == (1, [f"{db.name}.t"])
    assert (newest["version"], newest["added"], newest["removed"]) == (2, [f"{db.name}.u"], [])
    assert newest["changes"] == [{"option": "env: parallelism", "from": None, "to": "2"}]
    for stale in (0, 1):
        node.api("POST", "/jobs", {"text": mirror.path.read_text(), "if_version": stale}, status=409)


def test_a_rate_limit_changes_without_a_restart(db, target, mirror, node):
    fill(db, "t", 20_000, first=1000)
    mirror.env["read_limit.rows_per_second"] = 10
    node.apply(mirror, wait_for="copying")
    assert count(target) < 2000

    status = node.api("PUT", job_path(mirror.name, "/limits"), {"rows_per_second": 0})
    assert status["limits"] == {"rows_per_second": 0, "bytes_per_second": 0}
    wait_until_same(node.process, db, target)
    assert node.process.stderr.count("streaming from") == 1
    for wrong in ({"rows_per_second": -1}, {"rows": 5}):
        node.api("PUT", job_path(mirror.name, "/limits"), wrong, status=400)


def test_a_failed_pre_check_is_tried_again_by_itself(db, target, mirror, node):
    target.sql(f"{CHURN_TABLE}; INSERT INTO t VALUES (1, 1)")
    status = node.apply(mirror, wait_for="failed")
    assert status["failure"]["kind"] == "precheck"
    assert status["retry_at"]
    target.sql("DELETE FROM t")
    wait_until_same(node.process, db, target)


def test_a_job_that_fails_or_stalls_harms_no_other(db, target, target_mysql, mirror, make_job, make_relay, node):
    relay = make_relay(target_mysql.port)
    with target_mysql.database() as stalled_target, target_mysql.database() as broken_target:
        through_relay = jdbc(stalled_target, url=f"jdbc:mysql://127.0.0.1:{relay.port}/")
        stalled, broken = (make_job(mirror.source, sink) for sink in (through_relay, jdbc(broken_target)))
        broken_target.sql("CREATE TABLE t (id INT PRIMARY KEY, v INT, CONSTRAINT small CHECK (v < 5))")
        for job, database in ((mirror, target), (stalled, stalled_target), (broken, broken_target)):
            node.apply(job)
            wait_until_same(node.process, db, database)
        relay.freeze()
        fill(db, "t", 50_000, first=1000)
        db.sql("UPDATE t SET v = 7 WHERE id = 1")

        failed = node.wait_for_state(broken.name, "failed")
        assert (failed["failure"]["kind"], failed["retry_at"]) == ("blocked", None)
        assert f"millrace skip {broken.name} --node {node.url}" in failed["failure"]["remedy"]
        node.process.wait_until(lambda: target.value("SELECT v FROM t WHERE id = 1") == 7)
        assert count(stalled_target) == 100

        relay.thaw()
        broken_target.sql("ALTER TABLE t DROP CHECK small")
        node.api("POST", job_path(broken.name, "/resume"))
        for database in (stalled_target, broken_target):
            node.process.wait_until(lambda each=database: each.value("SELECT v FROM t WHERE id = 1") == 7)
            assert count(database) == count(db)


def test_a_job_that_waits_for_a_silent_server_says_so_and_can_be_mended(db, target, mirror, make_relay, node):
    relay = make_relay(mirror.source["port"])
    relay.block()
    source = mirror.source
    mirror.source = source | {"port": relay.port, "connect.timeout.ms": "1h", "read.timeout": "1h"}
    node.apply(mirror, wait_for=None)
    node.process.wait_until(lambda: "pre-check" in node.status(mirror.name)["waiting"])
    mirror.source = source
    node.apply(mirror)
    wait_until_same(node.process, db, target)


def test_a_job_that_was_taken_over_does_not_fight_back(db, target, mirror, node):
    node.apply(mirror)
    wait_until_same(node.process, db, target)
    node.api("POST", job_path(mirror.name, "/resume"))
    assert mirror.start().stop() == 0
    db.sql("INSERT INTO t VALUES (500, 0)")
    failure = node.wait_for_state(mirror.name, "failed")["failure"]
    assert failure["kind"] == "displaced"
    node.process.kill()
    node.start()
    assert node.status(mirror.name)["failure"] == failure
    assert count(target) == 100
    node.api("POST", job_path(mirror.name, "/resume"))
    wait_until_same(node.process, db, target)


def test_a_deletion_that_a_sink_holds_up_says_so_and_outlasts_a_crash(db, make_job, make_node, unread_pipe):
    db.sql(CHURN_TABLE)
    fill(db, "t", 20_000)
    job, node = make_job(db.source("t") | COPYING, console()), make_node(start=False)
    node.start(stdout=unread_pipe)
    node.apply(job, wait_for=None)
    node.process.wait_until(lambda: not select.select([], [unread_pipe], [], 0)[1], "a full pipe")
    assert "yet to stop" in node.api("DELETE", job_path(job.name))["remains"][-1]
    assert "earlier run" in node.apply(job, wait_for=None)["waiting"]
    (left,) = (node.state_dir / "jobs").iterdir()
    node.process.kill()
    node.start()
    assert not left.exists()


def test_no_member_of_a_submission_is_ignored(mirror, node):
    node.apply(mirror)
    assert node.apply(mirror, wait_for=None, paused=True)["state"] == "paused"
    for name, value in (("pause", True), ("if_version", -1), ("paused", "yes")):
        refusal = node.api("POST", "/jobs", {"text": mirror.path.read_text(), name: value}, status=400)
        assert f"'{name}'" in refusal["error"]["cause"]


def test_a_finished_job_stays_so_until_it_is_resumed(db, target, mirror, node):
    mirror.source["stop.mode"] = "latest"
    node.apply(mirror, wait_for="finished")
    assert_same(db, target)
    db.sql("INSERT INTO t VALUES (500, 0)")
    assert node.process.stop() == 0
    node.start()
    assert node.status(mirror.name)["state"] == "finished"
    assert count(target) == 100
    node.api("POST", job_path(mirror.name, "/resume"))
    node.wait_for_state(mirror.name, "finished")
    assert_same(db, target)


def test_jobs_share_the_nodes_memory(db, make_job, make_node):
    db.sql(CHURN_TABLE)
    node = make_node({"memory": "16MiB"})
    first, second, third = (make_job(db.source()) for _ in range(3))
    assert node.apply(first)["memory_bytes"] == 2 << 20
    assert node.apply(second)["memory_bytes"] == 1 << 20
    assert node.wait_for_state(first.name, "running")["memory_bytes"] == 1 << 20

    node.apply(third, wait_for=None)
    node.process.wait_until(lambda: "node.memory" in node.status(third.name)["waiting"])
    node.api("POST", job_path(first.name, "/pause"))
    node.wait_for_state(third.name, "running")


def test_a_name_of_any_script_stays_a_name(db, make_job, node):
    db.sql(CHURN_TABLE)
    job = make_job(db.source(), env={"job.name": "订单 100% <b>?#+"})
    assert node.apply(job)["name"] == job.name
    assert [(each["name"], each["node"]) for each in node.api("GET", "/jobs")] == [(job.name, node.id)]
    assert node.api("GET", "/nodes")[0]["units"] == [{"job": job.name, "part": ""}]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"listen": "0.0.0.0:7070"}, "beyond this machine"),
        ({"listen": "7070"}, "HOST:PORT"),
        ({"state_dri": "x"}, "state_dir"),
        ({"id": "a/b"}, "letters"),
        ({"token_file": "absent"}, "absent"),
        ({"tls.cert_file": "c.pem"}, "go together"),
    ],
)
def test_a_mistake_in_the_nodes_file_is_named(make_node, options, complaint):
    process = make_node(options, start=False).start(wait=False)
    assert process.wait() == 2
    assert re.match(r"\S+node\.conf:1: ", process.stderr)
    assert complaint in process.stderr


def test_two_nodes_cannot_share_a_state_folder(node, make_node):
    second = make_node({"state_dir": node.state_dir}, start=False).start(wait=False)
    assert second.wait() == 1
    assert f"process {node.process.pid} holds the lock" in second.stderr


@pytest.mark.parametrize(("meanwhile", "choice"), [("DO 0", "set"), ("TRUNCATE t", "reset"), ("DROP TABLE t", "reset")])
def test_a_person_says_what_becomes_of_a_deleted_jobs_position(db, target, mirror, node, meanwhile, choice):
    node.apply(mirror)
    wait_until_same(node.process, db, target)
    target.sql(meanwhile)
    for _ in range(2):
        node.api("DELETE", job_path(mirror.name))
        failure = node.apply(mirror, wait_for="failed")["failure"]
        assert "position of a deleted job" in failure["cause"] and f"state {choice}" in failure["remedy"]
    db.sql("UPDATE t SET v = 7")
    node.command("state", choice, mirror.name)
    wait_until_same(node.process, db, target)
