"""Comparisons that a node runs."""

import signal

import pytest

from rig import job_path
from rig.mirror import APPLY_USER, assert_same, jdbc
from rig.workload import CHURN_TABLE, fill

COPY = {"startup.mode": "initial"}
#: It would take hours.
SLOW = {"rows_per_second": 1}


@pytest.fixture
def mirror(db, target, make_job):
    db.sql(CHURN_TABLE)
    fill(db, "t", 10_000)
    return make_job(db.source() | COPY, jdbc(target))


def comparisons(node, name):
    return node.api("GET", job_path(name, "/comparisons"))


def ended(node, name, number):
    def find():
        found = [each for each in comparisons(node, name) if each["id"] == number and each["state"] != "running"]
        return found and node.api("GET", job_path(name, f"/comparisons/{number}"))

    return node.process.wait_until(find, f"comparison {number} to end")


def start(node, job):
    node.apply(job, wait_for=None)
    node.command("job", "wait", job.name)
    return job.name


def test_a_result_is_kept_through_a_restart(db, target, mirror, node):
    name = start(node, mirror)
    target.sql("DELETE FROM t WHERE id = 7")
    begun = node.api("POST", job_path(name, "/comparisons"), status=202)
    found = ended(node, name, begun["id"])
    assert (found["trigger"], found["state"], found["abridged"]) == ("manual", "differs", False)
    assert found["result"]["tables"][0]["keys"] == [{"is": "missing", "key": {"id": 7}, "copies": 1}]

    node.api("POST", job_path(name, "/comparisons"), SLOW)
    node.process.kill()
    node.start()
    assert ended(node, name, 1) == found
    assert "has stopped" in ended(node, name, 2)["failure"]["cause"]
    node.api("POST", job_path(name, "/comparisons"), {"repair": True})
    assert ended(node, name, 3)["state"] == "equal"
    assert_same(db, target)
    for body in ({"threads": 0}, {"repair": "yes"}, {"tables": "t"}, {"origin": name}):
        node.api("POST", job_path(name, "/comparisons"), body, status=400)


def test_a_large_result_is_whole_at_first_and_abridged_in_the_records(target, mirror, node):
    name = start(node, mirror)
    target.sql("DELETE FROM t")
    assert node.command("verify", name, "--list", "10000", status=4).stdout.count("missing ") == 10_000
    node.process.kill()
    node.start()
    kept = ended(node, name, 1)
    (table,) = kept["result"]["tables"]
    assert (kept["abridged"], table["missing"], len(table["keys"])) == (True, 10_000, 10)


def test_long_work_ends_when_it_is_no_longer_wanted(target, mirror, node):
    name = start(node, mirror)
    interrupted = node.command("verify", name, "--rate", "1", wait=False)
    interrupted.wait_for_log("comparing ")
    assert interrupted.stop(signal.SIGINT) == 1
    assert "stopped" in ended(node, name, 1)["failure"]["cause"]

    for _ in range(4):
        node.api("POST", job_path(name, "/comparisons"), SLOW)
    node.api("POST", job_path(name, "/comparisons"), SLOW, status=409)
    sessions = "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE USER = %s"
    node.process.wait_until(lambda: all(each["progress"] for each in comparisons(node, name)[:4]))
    node.command("job", "delete", name)
    node.process.wait_until(lambda: target.server.sql(sessions, (APPLY_USER,)) == [(0,)], "the comparisons to end")


def test_by_itself_at_zero_delay_and_on_a_schedule(db, target, mirror, node):
    name = mirror.name
    path = job_path(name, "/comparison-schedule")
    mirror.env["read_limit.rows_per_second"] = 10_000
    node.apply(mirror, wait_for=None, paused=True)
    assert not node.api("GET", path)["at_zero_delay"]
    node.api("PUT", path, {"at_zero_delay": True})
    node.command("job", "resume", name)
    first = ended(node, name, 1)
    assert (first["trigger"], first["state"], first["result"]["tables"][0]["rows"]) == ("zero_delay", "equal", 10_000)

    node.process.kill()
    node.start()
    target.sql("DELETE FROM t WHERE id = 1")
    node.api("PUT", path, node.api("GET", path) | {"every_seconds": 1})
    for number in (2, 3):
        later = ended(node, name, number)
        assert (later["trigger"], later["state"]) == ("schedule", "differs")


def test_across_kafka_the_origin_is_another_job(db, target, mirror, kafka, make_job, node):
    mirror.sinks = [kafka.sink(db.name)]
    origin = start(node, mirror)
    name = start(node, make_job(kafka.source(db.name), jdbc(target), plugin="Kafka"))
    assert "--origin" in node.command("verify", name, status=2).stderr
    assert "no job" in node.command("verify", name, "--origin", "nobody", status=2).stderr
    assert "equals the source" in node.command("verify", name, "--origin", origin).stdout
    node.api("PUT", job_path(name, "/comparison-schedule"), {"at_zero_delay": True}, status=400)
    node.api("PUT", job_path(name, "/comparison-schedule"), {"at_zero_delay": True, "origin": origin})
    assert ended(node, name, 2)["state"] == "equal"
    assert "no Jdbc sink" in node.command("verify", origin, status=2).stderr
