"""Each crash point in turn, and a short run of what `./dev soak` does at length. The oracle judges every history."""

import re
import signal
import subprocess
from random import Random

import pytest

from chaos.crash_points import POINTS, crash_at, crashable, point_reached
from chaos.load import Shape
from chaos.stage import Route, Stage, Tally
from chaos.trial import Plan, prepared_trial
from rig import program
from rig.mirror import assert_same, jdbc, wait_until_same
from rig.tools import ROOT

EVERY_POINT = {point for points in POINTS.values() for point in points}
KEYLESS_TOO = Shape(key_kinds=("number", "text", "none"))


@pytest.fixture(scope="module")
def stage():
    with Stage() as servers:
        yield servers


@pytest.fixture
def make_trial(stage, tmp_path):
    return lambda seed, plan, tally=None: prepared_trial(stage, tmp_path, seed, plan, tally or Tally())


def reach(trial, runner, point, count=1, how=signal.SIGKILL):
    """Starts the job, and keeps its source busy until it has come to the point."""
    runner.start(crash_at(point, count, how))

    def reached():
        trial.load.transact()
        if point.startswith("ddl") or point.endswith("notes"):
            trial.load.alter()
        return point_reached(runner.process)

    runner.process.wait_until(reached, f"the crash point {point}")


def test_every_point_in_the_sources_is_tried_and_none_is_in_the_program():
    search = ["grep", "-rhoP", "--include=*.cpp", "--exclude-dir=build", r'crash_point\("\K[^"]+', ROOT]
    assert sorted(subprocess.check_output(search, text=True).split()) == sorted(EVERY_POINT)
    words = re.compile("|".join(map(re.escape, [*EVERY_POINT, "MILLRACE_CRASH_AT", "MILLRACE_DISK"])))
    for path, count in ((crashable(), len(EVERY_POINT) + 2), (program(), 0)):
        found = subprocess.run(["grep", "-aoE", words.pattern, path], capture_output=True, check=False).stdout
        assert len(set(found.split())) == count


@pytest.mark.parametrize("sink", ["file", "kafka", "jdbc"])
def test_a_crash_at_each_point(make_trial, sink):
    with make_trial(2, Plan("mysql", [Route(sink)], load=KEYLESS_TOO)) as trial:
        (runner,) = trial.runners
        runner.points = []
        runner.job.source["snapshot.split.size"] = 20
        # The copy's come first, in the order in which it passes them.
        for point in [*POINTS["copy"], *POINTS[sink], *POINTS["any"]]:
            for count in (1,) if point.endswith(("_fence", "_cut", "keyless_piece")) else (1, 3):
                reach(trial, runner, point, count)
                assert runner.process.wait() == -signal.SIGKILL
        runner.start()
        trial.judge()


def test_rows_without_a_key_commit_with_their_mark(db, target, make_job):
    """A row with a key could be written twice and leave no trace."""
    db.sql("CREATE TABLE t (v INT)")
    job = make_job(db.source(), jdbc(target))
    job.run()
    job.write()
    for point in ("mysql.before_mark", "mysql.before_commit", "mysql.after_commit"):
        for count in (2, 3):
            process = job.spawn("run", job.path, env=crash_at(point, count), executable=crashable())
            process.wait_until(lambda process=process: db.sql("INSERT INTO t VALUES (1)") or point_reached(process))
            process.wait()
    job.run()
    assert_same(db, target)


def test_a_crash_in_a_copy_from_vitess(stage, vitess, make_trial):
    stage.vitess = vitess
    with make_trial(3, Plan("vitess", [Route("file")])) as trial:
        (runner,) = trial.runners
        runner.points = []
        for point in POINTS["vitess"]:
            for count in (1, 2, 2):
                reach(trial, runner, point, count)
                assert runner.process.wait() == -signal.SIGKILL
        runner.start()
        trial.judge()


@pytest.mark.parametrize("sink", ["kafka", "jdbc"])
def test_a_process_that_wakes_after_a_takeover_writes_nothing(make_trial, sink):
    points = {
        "kafka": ["kafka.before_mark", "kafka.before_head", "kafka.before_commit", "lane.after_commit"],
        "jdbc": ["mysql.before_mark", "mysql.before_commit", "mysql.before_notes", "ddl.before_step"],
    }[sink]
    with make_trial(4, Plan("mysql", [Route(sink)], copies=False)) as trial:
        (runner,) = trial.runners
        runner.points = []
        runner.start()
        trial.faults.recover()
        for point in points:
            runner.end()
            reach(trial, runner, point, 4, signal.SIGSTOP)
            old = runner.process
            runner.lose_state()
            runner.start()
            trial.catch_up()
            old.signal(signal.SIGCONT)
            trial.faults.wait_until(lambda old=old: trial.load.transact() or not old.running, "the old process to end")
            assert old.returncode == 5 and "taken over" in old.stderr, old.describe()
        trial.judge()


def test_a_crash_at_each_step_of_a_move_between_nodes(make_trial):
    with make_trial(7, Plan("mysql", [Route("jdbc"), Route("jdbc")], clustered=True)) as trial:
        for runner in trial.runners:
            runner.points = []
        mortal, other = trial.runners
        # Alone, a node claims every job. It releases them when it is drained.
        for point in POINTS["cluster"]:
            mortal.start(crash_at(point))
            trial.work()
            mortal.process.wait_until(
                lambda: (
                    (mortal.streaming and other.status(mortal.node).get("state") == "running")
                    or not mortal.process.running
                )
            )
            if point.endswith("release"):
                other.start()
                other.process.wait_until(
                    lambda: other.status(other.node) and len(other.cluster.holdings(other.node)) == 2
                )
                other.node.request("POST", f"/api/v1/nodes/{mortal.node.id}/drain", headers=other.node.authorization)
            assert mortal.process.wait() == -signal.SIGKILL and point_reached(mortal.process) == point
        trial.work()
        trial.judge()


def test_a_writer_whose_sessions_outlive_a_takeover_is_fenced(db, target, make_job):
    """As behind a proxy that shows its successor other locks."""
    db.sql("CREATE TABLE t (v INT)")
    job = make_job(db.source(), jdbc(target))
    running = job.start()
    db.sql("INSERT INTO t VALUES (1)")
    wait_until_same(running, db, target)
    successor = "fence = fence + 1, head = JSON_SET(head, '$.epoch', 99)"
    target.sql(f"UPDATE _millrace.marks SET {successor} WHERE job = %s", (job.name,))
    db.sql("INSERT INTO t VALUES (2)")
    running.wait_until(lambda: not running.running or len(target.rows("t")) > 1)
    assert target.rows("t") == [{"v": 1}] and running.returncode == 5


def test_a_disk_that_is_full_for_a_moment_ends_the_job_with_its_remedy(make_trial):
    with make_trial(5, Plan("mysql", [Route("jdbc")])) as trial:
        (runner,) = trial.runners
        runner.points = []
        for count in (1, 1, 1, 2, 3):
            reach(trial, runner, "state.before_mark", count, signal.SIGSTOP)
            with runner.disk.full():
                runner.process.signal(signal.SIGCONT)
                assert runner.process.wait() == 1 and "free some space" in runner.process.stderr
        runner.start()
        trial.judge()


def test_a_power_cut_after_each_stored_mark(make_trial):
    with make_trial(6, Plan("mysql", [Route("file")])) as trial:
        (runner,) = trial.runners
        runner.points = []
        for count in range(1, 6):
            reach(trial, runner, "state.after_mark", count)
            runner.process.wait()
            runner.disk.lose_unsynced(runner.files(), Random(count))
        runner.start()
        trial.judge()


def test_random_faults_on_each_kind_of_sink(make_trial):
    tally, routes = Tally(), [Route("file"), Route("jdbc"), Route("jdbc", via="canal_json")]
    with make_trial(1, Plan("mysql", routes, rounds=20, restarts_servers=False), tally) as trial:
        trial.run()
    print(tally)
    assert tally.faults.total() >= 10 and len(tally.changes) == 4
