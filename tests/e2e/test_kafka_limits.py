"""The Kafka sink against size limits, sink and source against access rules, and the pre-check."""

import os
import re

import pytest
from confluent_kafka.admin import AclBinding, AclOperation, AclPermissionType, ResourcePatternType, ResourceType

from rig import Kafka, changes_of, replay
from rig.letters import inserted_ids, letters
from rig.messages import canal_inserts

TABLE = "CREATE TABLE t (id INT PRIMARY KEY, body LONGBLOB)"


@pytest.fixture(scope="module")
def guarded(authority):
    """A broker on which the SASL user may do only what `allow` grants. It would create topics on any request."""
    settings = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
        "auto.create.topics.enable": "true",
    }
    with Kafka(settings, authority.issue()) as broker:
        yield broker


def allow(kafka, kind, name, *operations):
    rules = [
        AclBinding(kind, name, ResourcePatternType.PREFIXED, f"User:{kafka.username}", "*", op, AclPermissionType.ALLOW)
        for op in operations
    ]
    for created in kafka.admin.create_acls(rules).values():
        created.result()


def restricted_sink(kafka, name):
    """Every name that the sink uses starts with `name` and a dash."""
    login = {"username": kafka.username, "password": kafka.password}
    names = {"marks_topic": f"{name}-marks", "transaction_prefix": f"{name}-tx"}
    return kafka.sink(f"{name}-data", {"bootstrap.servers": kafka.addresses["SASL_PLAINTEXT"], **login, **names})


def assert_stops_until_the_limit_is_raised(db, kafka, job, topic, small_rows, large_size):
    job.run()
    db.insert("t", ((n, os.urandom(60)) for n in range(1, small_rows + 1)))
    db.insert("t", [(-1, b""), (-7, os.urandom(large_size))])
    for _ in range(2):
        log = job.run(status=5).stderr
        assert re.search(rf'{db.name}\.t: the record with key {{"id":-7}} is too large at \d+ bytes', log)
        assert len(kafka.wait_for_records(topic, small_rows)) == small_rows
    kafka.set_topic_config(topic, {"max.message.bytes": re.search(r"max\.message\.bytes=(\d+)", log)[1]})
    job.run()
    replay(changes_of(kafka.wait_for_records(topic, small_rows + 2))).assert_matches(db)


def test_many_small_rows_pass_and_one_over_the_brokers_limit_stops(db, kafka, make_job):
    db.sql(TABLE)
    job = make_job(db.source(), kafka.sink(db.name))
    assert_stops_until_the_limit_is_raised(db, kafka, job, db.name, 50_000, 2 << 20)


def test_batches_are_split_for_a_topic_with_a_small_limit(db, kafka, make_job):
    db.sql(TABLE)
    kafka.create_topic(db.name, 2, {"max.message.bytes": "20000"})
    job = make_job(db.source(), kafka.sink(db.name))
    assert_stops_until_the_limit_is_raised(db, kafka, job, db.name, 3000, 30_000)


def test_a_user_who_may_only_write_learns_the_limit_from_the_broker(db, guarded, make_job):
    db.sql(TABLE)
    guarded.create_topic(f"{db.name}-data", config={"max.message.bytes": "50000"})
    guarded.create_topic(f"{db.name}-marks", config={"cleanup.policy": "compact"})
    allow(guarded, ResourceType.TOPIC, f"{db.name}-", AclOperation.WRITE)
    allow(guarded, ResourceType.TOPIC, f"{db.name}-marks", AclOperation.READ)
    allow(guarded, ResourceType.TRANSACTIONAL_ID, f"{db.name}-tx", AclOperation.WRITE)
    job = make_job(db.source(), restricted_sink(guarded, db.name))
    assert_stops_until_the_limit_is_raised(db, guarded, job, f"{db.name}-data", 1000, 70_000)


def test_records_that_only_the_broker_refuses_become_dead_letters(db, guarded, make_job):
    db.sql(TABLE)
    guarded.create_topic(f"{db.name}-data", config={"max.message.bytes": "50000"})
    guarded.create_topic(f"{db.name}-marks", config={"cleanup.policy": "compact"})
    allow(guarded, ResourceType.TOPIC, f"{db.name}-", AclOperation.WRITE)
    allow(guarded, ResourceType.TOPIC, f"{db.name}-marks", AclOperation.READ)
    allow(guarded, ResourceType.TRANSACTIONAL_ID, f"{db.name}-tx", AclOperation.WRITE)
    plugin, options = restricted_sink(guarded, db.name)
    job = make_job(db.source(), (plugin, options | {"on_error": "dead_letter"}))
    assert f"cannot create the topic {db.name}-marks-letters-{job.name}" in job.run(status=3).stderr
    guarded.create_topic(f"{db.name}-marks-letters-{job.name}")
    job.run()
    db.insert("t", ((n, os.urandom(70_000 if n % 2 else 60)) for n in range(1, 7)))
    job.run()
    assert inserted_ids(changes_of(guarded.wait_for_records(f"{db.name}-data", 3))) == [2, 4, 6]
    assert inserted_ids([letter["change"] for letter in letters(job)]) == [1, 3, 5]


def test_a_source_needs_only_read_on_its_topics(db, guarded, make_job):
    guarded.create_topic(db.name + "-in")
    guarded.produce(db.name + "-in", canal_inserts(1))
    login = {"bootstrap.servers": guarded.addresses["SASL_PLAINTEXT"], "username": guarded.username}
    options = {**login, "password": guarded.password, "format": "canal_json", "consumer.group": db.name + "-group"}
    job = make_job(guarded.source(db.name + "-in", options | {"start_mode": "earliest"}), plugin="Kafka")
    assert "may not see it" in job.run(status=3).stderr
    allow(guarded, ResourceType.TOPIC, f"{db.name}-", AclOperation.DESCRIBE)
    assert "may not read" in job.run(status=3).stderr
    allow(guarded, ResourceType.TOPIC, f"{db.name}-", AclOperation.READ)
    assert "grant the user Read on that group" in job.run().stderr
    assert inserted_ids(job.changes()) == [1]
    assert "DescribeConfigs" in job.command("check").stdout
    allow(guarded, ResourceType.GROUP, f"{db.name}-", AclOperation.READ)
    job.run()
    assert guarded.group_offsets(db.name + "-group", db.name + "-in") == {f"{db.name}-in-0": 1}


def test_each_missing_right_is_named(db, guarded, make_job):
    db.sql(TABLE)
    job = make_job(db.source(), restricted_sink(guarded, db.name))
    assert "grant the user Write" in job.run(status=3).stderr
    allow(guarded, ResourceType.TOPIC, f"{db.name}-", AclOperation.WRITE, AclOperation.READ)
    assert f"cannot create the topic {db.name}-data" in job.run(status=3).stderr
    allow(guarded, ResourceType.TOPIC, f"{db.name}-", AclOperation.CREATE)
    assert "transactional ids" in job.run(status=5).stderr


def test_max_request_size_is_honoured(db, kafka, make_job):
    db.sql(TABLE)
    job = make_job(db.source(), kafka.sink(db.name, {"kafka.config": {"max.request.size": 2000}}))
    job.run()
    db.insert("t", [(1, bytes(3000))])
    assert "max.request.size" in job.run(status=5).stderr


def test_check_creates_nothing(db, guarded, make_job):
    db.sql(TABLE)
    job = make_job(db.source(), guarded.sink(f"{db.name}-data", {"marks_topic": f"{db.name}-marks"}))
    assert "0 present, 1 to be created" in job.command("check").stdout
    job.command("state show")
    assert not [topic for topic in guarded.topics() if topic.startswith(f"{db.name}-")]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"partition_key_fields": ["nope"]}, "has no column nope"),
        ({"partition": 2}, "has 2 partitions, and partition needs 3"),
        ({}, "has no key, and the compacted topic"),
        ({"topic": "never-created", "topic_replication_factor": 3}, "lower topic_replication_factor"),
    ],
)
def test_check_fails_what_would_stop_the_job(db, kafka, make_job, options, cause):
    db.sql("CREATE TABLE t (v INT)")
    kafka.create_topic(db.name, 2, {"cleanup.policy": "compact"})
    assert cause in make_job(db.source(), kafka.sink(db.name, options)).command("check", status=3).stdout


def test_check_fails_a_marks_topic_that_expires(db, kafka, make_job):
    db.sql(TABLE)
    kafka.create_topic(f"{db.name}-marks")
    job = make_job(db.source(), kafka.sink(db.name, {"marks_topic": f"{db.name}-marks"}))
    assert "marks would expire" in job.command("check", status=3).stdout


def test_check_fails_tables_whose_rows_compaction_would_mix_up(db, kafka, make_job):
    db.sql(f"{TABLE}; CREATE TABLE u LIKE t")
    kafka.create_topic(db.name, 1, {"cleanup.policy": "compact"})
    assert "would replace each other" in make_job(db.source(), kafka.sink(db.name)).command("check", status=3).stdout
