"""The Http sink: what it sends, and what it makes of each answer."""

import base64
import json
import re
from email.utils import formatdate

import pytest

from rig import Authority, Raw, free_port, job_path, local_file, replay
from rig.endpoint import Answer, Endpoint
from rig.letters import inserted_ids, letters, stop_and_skip
from rig.messages import canal, canal_inserts
from rig.workload import CHURN_TABLE, fill

QUICK = {"retry_backoff_multiplier_ms": 1}


@pytest.fixture
def endpoint(cleanup):
    return cleanup.enter_context(Endpoint())


@pytest.fixture
def posting(db, make_job, endpoint):
    """posting(**options) is a job on the table t that has taken its starting position."""
    db.sql(CHURN_TABLE)

    def make(*others, **options):
        job = make_job(db.source("t"), endpoint.sink(**options), *others)
        job.run()
        return job

    return make


def refusing(status, *ids):
    def answer(request):
        is_bad = any(record["after"]["id"] in ids for record in request.records)
        return Answer(status, body=b'{"error":\n"no such customer"}') if is_bad else Answer(204)

    return answer


@pytest.mark.parametrize("form", ["change_json", "json", "canal_json", "debezium_json", "maxwell_json"])
def test_each_format_has_the_records_that_a_file_gets(db, posting, endpoint, form):
    def untimed(record):
        return re.sub(r'"(ts|ts_ms|ts_us|ts_ns)": ("[^"]*"|\d+)', "", json.dumps(record, default=str))

    job = posting(local_file(format=form), format=form, array_mode=form == "json")
    fill(db, "t", 20)
    db.sql("UPDATE t SET v = 1 WHERE id < 5; ALTER TABLE t ADD note TEXT; DELETE FROM t WHERE id = 7")
    db.sql("INSERT INTO t VALUES (50, 0, 'two\nlines, \"é\"')")
    job.run()
    assert list(map(untimed, endpoint.records())) == list(map(untimed, job.changes()))
    assert len(endpoint.records()) >= 26
    content_types = {request.headers["Content-Type"] for request in endpoint.requests}
    assert content_types == {"application/json" if form == "json" else "application/x-ndjson"}


@pytest.mark.parametrize("array_mode", [False, True])
def test_requests_keep_to_their_bounds_and_their_order_on_one_connection(db, posting, endpoint, array_mode):
    job = posting(array_mode=array_mode, batch_size=20, batch_bytes="8KiB", verb="put")
    db.sql("ALTER TABLE t ADD note TEXT")
    fill(db, "t", 600, "n, 0, REPEAT('x', IF(n = 400, 20000, IF(n > 200, 900, 0)))")
    job.run()
    requests = endpoint.requests
    assert max(len(request.records) for request in requests) == 20
    assert [len(request.records) for request in requests if len(request.body) > 8192] == [1]
    assert all(request.body.startswith(b"[") == array_mode and request.method == "PUT" for request in requests)
    assert len({request.client_port for request in requests}) == 1
    assert len({request.key for request in requests}) == len(requests)
    assert all(re.fullmatch(r'"\w{8}(-\w{4}){3}-\w{12}"', request.key) for request in requests)
    replay(endpoint.records()).assert_matches(db)


def test_changes_that_arrive_during_a_request_share_the_next(db, posting, endpoint):
    job = posting(local_file())
    endpoint.answer = lambda _: endpoint.released.wait() and Answer()
    run = job.start()
    for n in range(50):
        db.sql(f"INSERT INTO t VALUES ({n}, 0)")
    job.wait_for_changes(50)
    endpoint.released.set()
    run.wait_until(lambda: len(endpoint.records()) == 50)
    assert len(endpoint.requests) < 25
    replay(endpoint.records()).assert_matches(db)


@pytest.mark.parametrize("archive", [None, "json_array", "lines", "concatenate"])
def test_a_group_of_batching_is_a_request(db, make_job, endpoint, archive):
    db.sql(CHURN_TABLE)
    batching = {"count": 4, "processors": archive and [{"archive": {"format": archive}}]}
    job = make_job({"dsn": db.dsn(), "tables": ["t"], "batching": batching}, endpoint.sink(), plugin="mysql_cdc")
    job.run()
    fill(db, "t", 10)
    job.run()
    for request in endpoint.requests:
        assert (b"}{" in request.body, request.body[:1] == b"[") == (archive == "concatenate", archive == "json_array")
        request.body = request.body.replace(b"}{", b"}\n{") + b"\n" * (archive == "concatenate")
    assert [len(request.records) for request in endpoint.requests] == [4, 4, 2]
    replay(endpoint.records()).assert_matches(db)


def test_a_request_is_tried_again_with_its_key_and_body(db, posting, endpoint):
    job = posting(**QUICK)
    fill(db, "t", 5)
    statuses = [503, None, 500, 409, 408, 425, 429, 502]
    endpoint.answer_next(*map(Answer, statuses))
    assert "the receiver answers 503; trying again" in job.run().stderr
    assert len(endpoint.requests) == len(statuses) + 1
    assert len({(request.key, request.body) for request in endpoint.requests}) == 1
    replay(endpoint.records()).assert_matches(db)


def test_retry_after_is_honoured_in_both_forms(db, posting, endpoint):
    def answer(request):
        times.append(int(request.time) + 2)
        forms = ["1", formatdate(times[-1], usegmt=True), formatdate(0, usegmt=True), "soon"]
        return Answer(429, {"Retry-After": forms[len(times) - 1]}) if len(times) <= len(forms) else Answer()

    times = []
    job = posting(**QUICK, retry_backoff_max_ms=1)
    fill(db, "t", 5)
    endpoint.answer = answer
    waits = re.findall(r"trying again in (\d+) ms", job.run().stderr)
    first, second, third, *_ = (request.time for request in endpoint.requests)
    assert second >= first + 1 and third >= times[1]
    assert waits[2:] == ["1", "1"]
    replay(endpoint.records()).assert_matches(db)


def test_a_request_that_times_out_is_tried_as_often_as_retry_allows(db, posting, endpoint):
    job = posting(**QUICK, timeout="200ms", retry=2)
    fill(db, "t", 5)
    before = job.state()["sinks"][0]["position"]
    endpoint.answer = lambda _: endpoint.released.wait() and Answer(None)
    log = job.run(status=1).stderr
    assert "timed out" in log and "allows no more than 2" in log and log.count("trying again") == 2
    assert job.state()["sinks"][0]["position"] == before
    endpoint.answer_next()
    job.sinks = [endpoint.sink()]
    job.run()
    replay(endpoint.records()).assert_matches(db)


@pytest.mark.parametrize("hangs", [False, True])
def test_a_stop_ends_a_request_or_a_wait_and_loses_nothing(db, posting, endpoint, hangs):
    job = posting(timeout="1h")
    endpoint.answer = lambda _: (not hangs or endpoint.released.wait()) and Answer(503, {"Retry-After": "3000"})
    run = job.start()
    fill(db, "t", 5)
    run.wait_until(lambda: endpoint.requests)
    assert run.stop() == 0
    endpoint.answer_next()
    job.run()
    replay(endpoint.records()).assert_matches(db)


@pytest.mark.parametrize(
    ("status", "remedy"), [(301, "redirect"), (307, "redirect"), (401, "login"), (404, "url"), (415, "array_mode")]
)
def test_a_fault_of_the_whole_request_stops_the_job_and_makes_no_letter(db, posting, endpoint, status, remedy):
    job = posting(on_error="dead_letter")
    fill(db, "t", 5)
    endpoint.answer_next(Answer(status, {"Location": f"{endpoint.origin}/elsewhere"}))
    log = job.run(status=5).stderr
    assert f"answers {status}" in log and re.search(f"remedy: .*{remedy}", log) and "millrace skip" not in log
    assert [request.path for request in endpoint.requests] == ["/changes"]
    job.run()
    assert letters(job) == []
    replay(endpoint.records()).assert_matches(db)


def test_a_refused_record_stops_the_job_until_it_is_skipped(db, posting, endpoint):
    job = posting()
    for n in range(1, 10):
        db.sql(f"INSERT INTO t VALUES ({n}, 0)")
    endpoint.answer = refusing(422, 6)
    log = stop_and_skip(job, 'answers 422 ({"error": "no such customer"})')
    assert re.search(r"error: .*binlog\.\d+:\d+", log)
    assert inserted_ids(endpoint.changes_once()) == [1, 2, 3, 4, 5]
    job.run()
    assert [letter["change"]["after"]["id"] for letter in letters(job)] == [6]
    db.sql("DELETE FROM t WHERE id = 6")
    replay(endpoint.changes_once()).assert_matches(db)


@pytest.mark.parametrize("status", [400, 409])
def test_only_the_records_at_fault_become_dead_letters(db, posting, endpoint, status):
    job = posting(on_error="dead_letter", array_mode=True)
    fill(db, "t", 300)
    endpoint.answer = refusing(status, 1, 77, 78, 300)
    job.run()
    assert [letter["change"]["after"]["id"] for letter in letters(job)] == [1, 77, 78, 300]
    db.sql("DELETE FROM t WHERE id IN (1, 77, 78, 300)")
    replay(endpoint.records()).assert_matches(db)


def test_a_body_that_is_too_large_is_halved(db, posting, endpoint):
    job = posting(**QUICK, on_error="dead_letter")
    db.sql("ALTER TABLE t ADD note LONGTEXT")
    fill(db, "t", 3000, "n, 0, REPEAT('x', IF(n = 2000, 8000000, 500))")
    endpoint.most_bytes = 100_000
    job.run()
    [letter] = letters(job)
    assert letter["change"]["after"]["id"] == 2000 and "413" in letter["cause"]
    db.sql("DELETE FROM t WHERE id = 2000")
    replay(endpoint.records()).assert_matches(db)


def test_logins_are_sent_and_a_token_file_is_read_again(db, make_job, endpoint, tmp_path):
    db.sql(CHURN_TABLE)
    token = tmp_path / "token"
    token.write_text("first\r\n")
    job = make_job(
        db.source("t"),
        endpoint.sink(url=f"{endpoint.origin}/file", bearer_token_file=token),
        endpoint.sink(url=f"{endpoint.origin}/basic", username="ann", password="p:ä", headers={"X-Tenant": "7"}),
        endpoint.sink(url=endpoint.origin.replace("//", "//bob:p%40ss@") + "/url?a=b"),
    )
    run = job.start()
    for n, text in enumerate(["first", "second"], start=1):
        token.write_text(text + "\r\n")
        db.sql(f"INSERT INTO t VALUES ({n}, 0)")
        run.wait_until(lambda n=n: len(endpoint.taken()) == 3 * n)
    assert {(each.path, each.headers["Authorization"], each.headers["X-Tenant"]) for each in endpoint.requests} == {
        ("/file", "Bearer first", None),
        ("/file", "Bearer second", None),
        ("/basic", "Basic " + base64.b64encode("ann:p:ä".encode()).decode(), "7"),
        ("/url?a=b", "Basic " + base64.b64encode(b"bob:p@ss").decode(), None),
    }
    token.write_text("one\nX-Other: two\n")
    assert "does not hold one line" in job.command("check", status=3).stdout


def test_the_certificate_is_verified_unless_the_job_says_otherwise(db, make_job, authority, cleanup, tmp_path):
    db.sql(CHURN_TABLE)
    own = authority.issue()
    proper = cleanup.enter_context(Endpoint(own, wants_certificate=True))
    misnamed = cleanup.enter_context(Endpoint(authority.issue("other.example")))
    trusting = {"ca_file": authority.ca_file}
    for server, tls in [(proper, None), (proper, {"ca_file": Authority(tmp_path).ca_file}), (misnamed, trusting)]:
        assert "certificate" in make_job(db.source("t"), server.sink(tls=tls)).command("check", status=3).stdout
    job = make_job(
        db.source("t"),
        proper.sink(tls=trusting | {"cert_file": own.cert_file, "key_file": own.key_file}),
        misnamed.sink(tls=trusting | {"mode": "verify_ca"}),
        misnamed.sink(tls={"mode": "required"}),
    )
    job.run()
    fill(db, "t", 5)
    job.run()
    assert len(misnamed.records()) == 10
    replay(proper.records()).assert_matches(db)


def test_check_sends_nothing_and_a_job_that_has_run_waits_for_its_receiver(db, make_job, cleanup):
    db.sql(CHURN_TABLE)
    port = free_port()
    job = make_job(db.source("t"), ("Http", {"url": f"http://127.0.0.1:{port}"}))
    assert "does not answer" in job.command("check", status=3).stdout
    with Endpoint(port=port) as first:
        assert "no request was sent" in job.command("check").stdout
        job.run()
        assert first.requests == []
    fill(db, "t", 5)
    run = job.start()
    run.wait_for_log("trying again")
    second = cleanup.enter_context(Endpoint(port=port))
    run.wait_until(second.taken)
    replay(second.records()).assert_matches(db)


def test_a_proxy_is_taken_from_the_environment(db, posting, endpoint, cleanup):
    proxy = cleanup.enter_context(Endpoint())
    job = posting()
    fill(db, "t", 2)
    job.run(env={"http_proxy": proxy.origin, "no_proxy": ""})
    fill(db, "t", 2, first=3)
    job.run(env={"http_proxy": proxy.origin, "no_proxy": "127.0.0.1"})
    assert [request.path for request in proxy.requests] == [f"{endpoint.origin}/changes"]
    replay(proxy.records() + endpoint.records()).assert_matches(db)


def test_a_topic_is_posted_from_where_the_last_run_ended(db, kafka, make_job, endpoint):
    kafka.create_topic(db.name, 2)
    job = make_job(kafka.source(db.name, {"format": "canal_json"}), endpoint.sink(), plugin="Kafka")
    kafka.produce(db.name, canal_inserts(1, 2), 0)
    kafka.produce(db.name, canal_inserts(3), 1)
    job.run()
    kafka.produce(db.name, [canal("DELETE", {"id": 2, "v": "v2"})], 0)
    endpoint.answer_next(Answer(404))
    job.run(status=5)
    job.run()
    assert len(endpoint.records()) == 4
    assert sorted(row["id"] for row in replay(endpoint.records()).rows("shop", "t")) == [1, 3]


def test_a_job_on_a_node_outlasts_a_pause_and_a_crash(db, make_job, node, endpoint):
    def insert(number):
        db.sql(f"INSERT INTO t VALUES ({number}, 0)")
        node.process.wait_until(lambda: number in inserted_ids(endpoint.records()))

    db.sql(CHURN_TABLE)
    job = make_job(db.source("t"), endpoint.sink())
    node.apply(job)
    insert(1)
    node.api("POST", job_path(job.name, "/pause"))
    node.wait_for_state(job.name, "paused")
    node.api("POST", job_path(job.name, "/resume"))
    insert(2)
    assert inserted_ids(endpoint.records()) == [1, 2]
    node.process.kill()
    node.start()
    insert(3)
    replay(endpoint.changes_once()).assert_matches(db)


def test_a_node_shows_no_secret_even_if_the_receiver_repeats_it(db, make_job, make_node, endpoint):
    def echo(request):
        said = json.dumps([request.path, request.headers["Authorization"], request.headers["X-Key"]]).encode()
        if len(endpoint.requests) == 1:
            return Answer(503, body=said)
        return Answer(400, body=said) if request.records[0]["after"]["id"] == 1 else Answer()

    db.sql(CHURN_TABLE)
    node = make_node(env={"HOOK": "hunter2path"})
    url = Raw(f'"{endpoint.origin}/"${{HOOK}}"?key=hunter2query"')
    sink = endpoint.sink(url=url, bearer_token="hunter2.token", headers={"X-Key": "hunter2é"}, on_error="dead_letter")
    job = make_job(db.source("t"), sink)
    endpoint.answer = echo
    node.apply(job)
    fill(db, "t", 3)
    node.command("job", "wait", job.name)
    shown = [node.api("GET", job_path(job.name, rest)) for rest in ["", "/logs", "/history", "/dead-letters"]]
    shown += [node.status(job.name), node.request("GET", "/metrics"), node.processes[-1].stderr]
    assert "answers 400" in str(shown) and "answers 503" in str(shown) and "hunter2" not in str(shown)
    assert not [file for file in node.state_dir.rglob("*") if file.is_file() and b"hunter2" in file.read_bytes()]
    assert endpoint.requests[0].path == "/hunter2path?key=hunter2query"
    node.command("job", "terminate", job.name)
    node.wait_for_state(job.name, "terminated")
    db.sql("DELETE FROM t WHERE id = 1")
    replay(endpoint.records()).assert_matches(db)
