"""The Http sink after a crash: what comes again, and how a receiver can tell."""

import random
import shutil

import pytest

from rig import replay
from rig.endpoint import Answer, Endpoint
from rig.letters import letters, stop_and_skip
from rig.workload import CHURN_TABLE, churn, fill


@pytest.fixture
def endpoint(cleanup):
    return cleanup.enter_context(Endpoint())


def kill_unanswered(job, endpoint, after_records=1):
    """Runs the job until the receiver has taken that many more records, and kills it before the last answer."""
    wanted = len(endpoint.records()) + after_records
    seen = len(endpoint.records())

    def answer(request):
        nonlocal seen
        seen += len(request.records)
        request.taken = True
        return Answer() if seen < wanted else endpoint.released.wait() and Answer(None)

    endpoint.answer = answer
    run = job.start(wait=False)
    run.wait_until(lambda: seen >= wanted)
    run.kill()
    endpoint.answer_next()


def streams(endpoint):
    return {request.headers["Millrace-Stream"] for request in endpoint.requests}


def assert_no_key_has_two_bodies(endpoint):
    assert len({each.key for each in endpoint.requests}) == len({(each.key, each.body) for each in endpoint.requests})


def test_after_kill_9_positions_tell_the_repeats(db, make_job, endpoint):
    db.sql(CHURN_TABLE)
    job = make_job(db.source("t"), endpoint.sink(batch_size=7))
    job.run()
    chance = random.Random(1)
    with churn(db):
        for _ in range(5):
            kill_unanswered(job, endpoint, chance.randint(1, 400))
    job.run()
    assert len(streams(endpoint)) == 1
    assert len(endpoint.changes_once()) < len(endpoint.records())
    assert_no_key_has_two_bodies(endpoint)
    replay(endpoint.changes_once()).assert_matches(db)


def test_with_a_record_a_request_the_key_alone_tells_the_repeats(db, make_job, endpoint):
    db.sql("CREATE TABLE t (v INT)")
    job = make_job(db.source("t"), endpoint.sink(batch_size=1, format="maxwell_json"))
    job.run()
    fill(db, "t", 30, "7")
    kill_unanswered(job, endpoint, 10)
    job.run()
    assert {request.headers["Content-Type"] for request in endpoint.requests} == {"application/json"}
    assert len(endpoint.requests) == 40
    assert [record["data"] for record in {each.key: each.records[0] for each in endpoint.requests}.values()] == db.rows(
        "t"
    )


@pytest.mark.parametrize("break_off", ["state set", "state reset", "new job", "fewer tables"])
def test_positions_that_may_name_other_changes_are_in_a_new_stream(db, make_job, endpoint, break_off):
    db.sql(f"{CHURN_TABLE}; CREATE TABLE other LIKE t")
    job = make_job(db.source("t", "other"), endpoint.sink(batch_size=1))
    job.run()
    fill(db, "other", 5)
    kill_unanswered(job, endpoint, 5)
    if break_off == "state set":
        file, offset = db.server.position()
        job.command("state set", "--file", file, "--pos", str(offset))
    elif break_off == "state reset":
        job.command("state reset")
    elif break_off == "new job":
        shutil.rmtree(job.state_dir)
    else:
        job.source = db.source("t")
    job.run()
    fill(db, "t", 8)
    job.run()
    assert len(streams(endpoint)) == 2
    assert len({request.key for request in endpoint.requests}) == 13
    replay(change for change in endpoint.changes_once() if change["table"] == "t").assert_matches(db, "t")


@pytest.mark.parametrize("drops_a_table", [False, True])
def test_a_row_deleted_after_a_crash_in_the_copy_does_not_stay(db, make_job, endpoint, drops_a_table):
    db.sql(f"{CHURN_TABLE}; CREATE TABLE u LIKE t")
    fill(db, "t", 3000)
    fill(db, "u", 3000)
    job = make_job(db.source("t", "u") | {"startup.mode": "initial"}, endpoint.sink(batch_size=100))
    kill_unanswered(job, endpoint, 500)
    db.sql("DELETE FROM t WHERE id % 3 = 0; DELETE FROM u WHERE id % 3 = 0")
    tables = [endpoint.records()[0]["table"]] if drops_a_table else ["t", "u"]
    job.source |= db.source(*tables) | {"startup.mode": "initial"}
    assert "start again" in job.run().stderr
    assert_no_key_has_two_bodies(endpoint)
    replay(change for change in endpoint.changes_once() if change["table"] in tables).assert_matches(db, *tables)


def test_a_copy_that_is_stopped_goes_on_where_it_was(db, make_job, endpoint):
    db.sql(CHURN_TABLE)
    fill(db, "t", 20_000)
    slowly = {"read_limit.rows_per_second": 2000, "engine.batch_bytes": "64KiB"}
    job = make_job(db.source("t") | {"startup.mode": "initial"}, endpoint.sink(), env=slowly)
    run = job.start()
    run.wait_until(endpoint.taken)
    assert run.stop() == 0
    job.env["read_limit.rows_per_second"] = None
    job.run()
    assert len(endpoint.records()) == 20_000
    replay(endpoint.records()).assert_matches(db)


def test_a_copied_row_that_is_refused_can_be_skipped(db, make_job, endpoint):
    db.sql(CHURN_TABLE)
    fill(db, "t", 50)
    job = make_job(db.source("t") | {"startup.mode": "initial"}, endpoint.sink())
    endpoint.answer = lambda request: Answer(400 if b'"id":30,' in request.body else 200)
    stop_and_skip(job, "answers 400")
    job.run()
    assert [letter["change"]["after"]["id"] for letter in letters(job)] == [30]
    db.sql("DELETE FROM t WHERE id = 30")
    replay(endpoint.changes_once()).assert_matches(db)


def test_a_slow_receiver_has_its_position_moved_within_a_transaction(db, make_job, endpoint):
    db.sql(CHURN_TABLE)
    job = make_job(db.source("t"), endpoint.sink(batch_size=100, request_interval_ms=60))
    job.env["engine.batch_bytes"] = "32KiB"
    job.run()
    fill(db, "t", 6000)
    endpoint.answer = lambda _: Answer(200 if len(endpoint.requests) < 40 else 404)
    job.run(status=5)
    sent = len(endpoint.records())
    endpoint.answer_next()
    job.sinks = [endpoint.sink()]
    job.run()
    assert len(endpoint.records()) - 6000 < sent
    replay(endpoint.changes_once()).assert_matches(db)
