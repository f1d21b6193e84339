"""The Kafka sink through crashes, outages, lost state and rival processes."""

import contextlib
import json
import random
import re
import shutil
import signal
import time

import pytest
from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition

from chaos.crash_points import crash_at, crashable
from rig import changes_of, replay, wait_until
from rig.workload import CHURN_TABLE, churn, fill


def assert_replays(db, kafka, process):
    """Waits for the running job to catch up, then compares the topic with the table."""
    db.sql("INSERT INTO t VALUES (0, 0)")

    def caught_up():
        return any(record.key == b'{"id":0}' for record in kafka.read(db.name))

    process.wait_until(caught_up, "the last row", timeout=120)
    assert process.stop() == 0
    replay(changes_of(kafka.read(db.name))).assert_matches(db)


def ids(kafka, topic, count):
    return [change["after"]["id"] for change in changes_of(kafka.wait_for_records(topic, count))]


def producer_for(kafka, **settings):
    return Producer({"bootstrap.servers": kafka.bootstrap, **settings})


@pytest.fixture
def job(db, kafka, make_job):
    """Has delivered row 1, and has a marks topic of its own."""
    db.sql(CHURN_TABLE)
    job = make_job(db.source(), kafka.sink(db.name, {"marks_topic": f"{db.name}-marks"}))
    job.run()
    db.sql("INSERT INTO t VALUES (1, 0)")
    job.run()
    return job


def test_twenty_kills_leave_every_change_once(db, kafka, make_job):
    db.sql(CHURN_TABLE)
    job = make_job(db.source(), kafka.sink(db.name, {"topic_partitions": 3}))
    job.run()
    chance = random.Random(3)
    with churn(db):
        for kill in range(20):
            process = job.start(wait=kill % 4 != 0)
            time.sleep(chance.uniform(0, 0.4))
            assert process.running, process.describe()
            process.kill()
            if kill % 7 == 6:
                shutil.rmtree(job.state_dir)
    assert_replays(db, kafka, job.start())


def test_a_source_that_is_killed(make_mysql, kafka, make_job):
    server = make_mysql()
    db = server.database("killed_source")
    db.sql(CHURN_TABLE)
    process = make_job(db.source(), kafka.sink(db.name)).start()
    with churn(db):
        kafka.wait_for_records(db.name, 50)
    server.kill()
    server.start()
    assert_replays(db, kafka, process)


def test_a_throttled_transaction_is_committed_in_parts_before_it_times_out(db, kafka, make_job):
    db.sql(CHURN_TABLE)
    sink = kafka.sink(db.name, {"kafka.config": {"transaction.timeout.ms": 2000}})
    process = make_job(db.source(), sink, env={"read_limit.rows_per_second": 200}).start()
    fill(db, "t", 2000)
    kafka.wait_for_records(db.name, 1)
    assert "trying again" not in process.stderr


def test_a_broker_that_is_killed_or_frozen(db, make_kafka, make_job):
    kafka = make_kafka()
    db.sql(CHURN_TABLE)
    job = make_job(db.source(), kafka.sink(db.name, {"topic_partitions": 3}))
    process = job.start()
    with churn(db):
        kafka.wait_for_records(db.name, 50)
        kafka.process.signal(signal.SIGSTOP)
        time.sleep(0.5)
        process.signal(signal.SIGTERM)
        assert process.wait(timeout=30) == 0
        kafka.process.signal(signal.SIGCONT)
        # A broker that has missed its heartbeats leaves the cluster for a moment, and a pre-check fails meanwhile.
        time.sleep(2)
        wait_until(lambda: job.command("check", status=None).returncode == 0, "the broker to rejoin", timeout=90)

        process = job.start()
        time.sleep(0.5)
        process.signal(signal.SIGSTOP)
        kafka.kill_between_commits()
        process.signal(signal.SIGCONT)
        process.wait_for_log(f"Kafka at {kafka.bootstrap}")
    kafka.start()
    assert_replays(db, kafka, process)


def test_a_source_transaction_killed_between_its_parts(db, kafka, make_job):
    # Tiny batches, each flushed, make the transaction outlast the shortest timeout that Kafka has.
    count = 30_000
    db.sql(CHURN_TABLE)
    kafka.create_topic(db.name, config={"max.message.bytes": "1000"})
    sink = kafka.sink(db.name, {"kafka.config": {"transaction.timeout.ms": 1000}})
    job = make_job(db.source(), sink, env={"engine": {"batch_bytes": "64KiB"}})
    job.run()
    db.insert("t", ((n, 0) for n in range(1, count + 1)))
    process = job.start()
    with contextlib.closing(Consumer({"bootstrap.servers": kafka.bootstrap, "group.id": db.name})) as consumer:
        consumer.assign([TopicPartition(db.name, 0, OFFSET_BEGINNING)])
        assert consumer.poll(60), "no part was committed"
        process.kill()
    assert 0 < len(kafka.read(db.name)) < count
    kafka.set_topic_config(db.name, {"max.message.bytes": "1000000"})
    job.sinks = [kafka.sink(db.name)]
    assert_replays(db, kafka, job.start())


def test_a_transaction_that_timed_out_is_tried_again(db, make_kafka, make_job):
    kafka = make_kafka({"transaction.abort.timed.out.transaction.cleanup.interval.ms": 100})
    db.sql(CHURN_TABLE)
    process = make_job(db.source(), kafka.sink(db.name, {"kafka.config": {"transaction.timeout.ms": 1000}})).start()
    with churn(db):
        while f"Kafka at {kafka.bootstrap}" not in process.stderr:
            process.signal(signal.SIGSTOP)
            time.sleep(1.5)
            process.signal(signal.SIGCONT)
            time.sleep(0.5)
    assert_replays(db, kafka, process)


def test_a_second_process_takes_over_and_the_first_stops(db, kafka, job, make_job):
    first = job.start()
    second = make_job(job.source, *job.sinks, env=job.env).start()
    db.sql("INSERT INTO t VALUES (2, 0)")
    assert first.wait() == 5
    assert "a second process is running the job" in first.stderr
    assert_replays(db, kafka, second)


def test_an_aborted_mark_does_not_count(db, kafka, job):
    marks = f"{db.name}-marks"
    head = kafka.read(marks)[-1]
    rival = producer_for(kafka, **{"transactional.id": db.name})
    rival.init_transactions()
    rival.begin_transaction()
    rival.produce(marks, key=head.key, value=b"never committed")
    rival.flush()
    rival.abort_transaction()
    db.sql("INSERT INTO t VALUES (2, 0)")
    job.run()
    assert ids(kafka, db.name, 2) == [1, 2]


def open_transaction(db, kafka):
    """As a job leaves it that is killed in the middle of a commit."""
    other = producer_for(kafka, **{"transactional.id": db.name, "transaction.timeout.ms": 600_000})
    other.init_transactions()
    other.begin_transaction()
    other.produce(f"{db.name}-marks", key=b'["killed","Kafka t"]', value=b"{}")
    other.flush()
    return other


def test_only_a_mark_behind_another_jobs_open_transaction_is_waited_for(db, kafka, job):
    other = open_transaction(db, kafka)
    process = job.start()
    db.sql("INSERT INTO t VALUES (2, 0)")
    kafka.wait_for_records(db.name, 2)
    assert process.stop() == 0
    assert "waiting for a transaction" not in process.stderr
    job.command("check")

    shutil.rmtree(job.state_dir)
    process = job.start(wait=False)
    process.wait_for_log("waiting for a transaction of the job killed")
    other.commit_transaction()
    assert_replays(db, kafka, process)


def test_a_transaction_that_never_ends_is_reported_with_the_command_that_ends_it(db, kafka, job):
    open_transaction(db, kafka)
    job.run()
    job.sinks[0][1]["kafka.config"] = {"transaction.timeout.ms": 3000}
    process = job.start(wait=False)
    process.wait_for_log("has not ended in 15 s")
    kafka.transactions(*re.findall(r"`kafka-transactions.sh (.*?)`", process.stderr)[0].split())
    assert_replays(db, kafka, process)


def test_a_mark_is_found_far_back_in_a_shared_topic(db, kafka, job):
    others = producer_for(kafka)
    for row in (2, 3):
        for n in range(30_000):
            others.produce(f"{db.name}-marks", key=str(n), value=b"{}")
        others.flush()
        shutil.rmtree(job.state_dir)
        db.sql(f"INSERT INTO t VALUES ({row}, 0)")
        job.run()
    assert ids(kafka, db.name, 3) == [1, 2, 3]
    assert int(json.loads(kafka.read(f"{db.name}-marks")[-1].value)["sink_state"].split()[0]) > 60_000


@pytest.mark.parametrize("loss", ["has vanished", "has gone backwards", "damaged"])
def test_a_lost_mark_stops_the_job_until_a_person_chooses(db, kafka, job, loss):
    marks = f"{db.name}-marks"
    records = kafka.read(marks)
    oldest = next(record for record in records if record.key == records[-1].key)
    vandal = producer_for(kafka)
    vandal.produce(marks, key=oldest.key, value={"has gone backwards": oldest.value, "damaged": b"{"}.get(loss))
    vandal.flush()
    file, offset = db.server.position()
    db.sql("INSERT INTO t VALUES (2, 0)")
    assert loss in job.run(status=3).stderr
    job.command("state set", "--file", file, "--pos", str(offset))
    job.run()
    assert ids(kafka, db.name, 2) == [1, 2]


def test_a_deleted_topic_is_noticed_and_made_again(db, kafka, job):
    process = job.start()
    db.sql("INSERT INTO t VALUES (2, 0)")
    kafka.wait_for_records(db.name, 2)
    kafka.admin.delete_topics([db.name])[db.name].result()
    process.wait_until(lambda: db.name not in kafka.topics(), "the deletion")
    db.sql("INSERT INTO t VALUES (3, 0)")
    process.wait_for_log(f"cannot write to the topic {db.name}")
    assert ids(kafka, db.name, 1) == [3]


@pytest.mark.parametrize("semantics", ["AT_LEAST_ONCE", "NON"])
def test_without_transactions_a_job_still_resumes_from_its_mark(db, kafka, make_job, semantics):
    db.sql(CHURN_TABLE)
    job = make_job(db.source(), kafka.sink(db.name, {"semantics": semantics}))
    job.run()
    for row in (1, 2):
        db.sql(f"INSERT INTO t VALUES ({row}, 0)")
        shutil.rmtree(job.state_dir)
        job.run()
    assert ids(kafka, db.name, 2) == [1, 2]
    assert [record.offset for record in kafka.read(db.name)] == [0, 1], "a transaction's marker would take an offset"


@pytest.mark.parametrize("meanwhile", ["nothing", "state set", "transactions are switched on"])
def test_without_transactions_a_row_deleted_after_a_crash_in_the_copy_does_not_stay(db, kafka, make_job, meanwhile):
    db.sql(CHURN_TABLE)
    fill(db, "t", 30)
    kafka.create_topic(db.name)
    job = make_job(db.source() | {"startup.mode": "initial"}, kafka.sink(db.name, {"semantics": "AT_LEAST_ONCE"}))
    # The first commit is that of the start, and the second that of the first rows.
    job.run(status=-signal.SIGKILL, executable=crashable(), env=crash_at("kafka.before_head", 2))
    assert 1 in ids(kafka, db.name, 1)
    db.sql("DELETE FROM t WHERE id = 1")
    if meanwhile == "state set":
        file, offset = db.server.position()
        job.command("state set", "--file", file, "--pos", str(offset))
    elif meanwhile != "nothing":
        job.sinks = [kafka.sink(db.name)]
    shutil.rmtree(job.state_dir)
    assert "start again" in job.run().stderr
    replay(changes_of(kafka.read(db.name))).assert_matches(db)
    assert "open" not in job.state()["sinks"][0]["entries"]
