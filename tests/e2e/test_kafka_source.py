"""Where the Kafka source starts and ends, what it finds, and how it notices that records are gone."""

import json
import random
import signal
import time

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.cimpl import NewPartitions

from rig import console, free_port, local_file
from rig.letters import inserted_ids
from rig.messages import canal, canal_inserts
from rig.old_kafka import OldKafka
from rig.probes import metric

NOW = int(time.time()) * 1000


@pytest.fixture
def topic(db, kafka):
    kafka.create_topic(db.name, 2)
    return db.name


@pytest.fixture
def reading(kafka, make_job):
    def make(topic, options=None, *sinks, broker=kafka, **more):
        source = broker.source(topic, {"format": "canal_json", **(options or {})})
        return make_job(source, *sinks, plugin="Kafka", **more)

    return make


def ids(job):
    return sorted(inserted_ids(job.changes()))


def offsets(job):
    return job.state()["sinks"][0]["position"]["offsets"]


def fill_by_time(kafka, topic):
    """Ids 0 to 3 in partition 0 and 10 to 13 in partition 1, each a second after the one before."""
    producer = kafka.producer()
    for number in (0, 1, 2, 3, 10, 11, 12, 13):
        value = json.dumps(canal_inserts(number)[0])
        producer.produce(topic, value, partition=number // 10, timestamp=NOW + number % 10 * 1000)
    producer.flush()


def test_each_way_to_start(kafka, topic, reading):
    fill_by_time(kafka, topic)
    kafka.commit_offset(topic, TopicPartition(topic, 0, 3))
    for options, wanted in [
        ({}, [0, 1, 2, 3, 10, 11, 12, 13]),
        ({"start_mode": "latest"}, []),
        ({"start_mode": "specific_offsets", "start_mode.offset": 2}, [2, 3, 12, 13]),
        ({"start_mode.offsets": {f"{topic}-1": 3}}, [0, 1, 2, 3, 13]),
        ({"start_mode": "timestamp", "start_mode.timestamp": NOW + 2500}, [3, 13]),
        ({"start_mode.timestamp": NOW + 1000, "start_mode.end_timestamp": NOW + 3000}, [1, 2, 11, 12]),
        ({"consumer.group": topic, "commit_on_checkpoint": False}, [3, 10, 11, 12, 13]),
        ({"kafka.config": {"group.id": topic, "auto.offset.reset": "latest", "max.poll.records": 5}}, [3]),
    ]:
        job = reading(topic, options)
        job.run()
        assert ids(job) == wanted, options
    assert "past its end" in reading(topic, {"start_mode.offset": 5}).run(status=5).stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"start_mode": "timestamp"}, "start_mode.timestamp"),
        ({"start_mode": "latest", "start_mode.offset": 1}, "specific_offsets"),
        ({"start_mode.offsets": {"nohyphen": 1}}, "TOPIC-PARTITION"),
        ({"start_mode.end_timestamp": 1}, "BATCH"),
        ({"topic": "a.*"}, "pattern = true"),
        ({"topic": "a(", "pattern": True}, "topic is malformed"),
        ({"is_native": True}, "is_native"),
        ({"ignore_no_leader_partition": True}, "ignore_no_leader_partition"),
        ({"kafka.config": {"isolation.level": "read_uncommitted"}}, "aborted"),
        ({"kafka.config": {"enable.auto.commit": True}}, "enable.auto.commit"),
        ({"kafka.config": {"linger.ms": 1}}, "producer's property"),
        ({"tables_configs": [{"topic": "b"}]}, "beside tables_configs"),
    ],
)
def test_options_that_do_not_fit(reading, options, words):
    error = reading("a", options).command("check", status=2).stderr
    assert words in error
    assert "job.conf:" in error


def test_a_job_may_not_read_its_own_output(kafka, reading):
    assert "its own output" in reading("a.*", {"pattern": True}, kafka.sink("ab")).command("check", status=2).stderr


def test_state_commands_and_the_group(kafka, topic, reading):
    fill_by_time(kafka, topic)
    job = reading(topic)
    job.run()
    assert offsets(job) == kafka.group_offsets(f"millrace-{job.name}", topic) == {f"{topic}-0": 4, f"{topic}-1": 4}
    assert f"{topic}-0=4,{topic}-1=4" in job.command("state show").stdout

    def read_after(*command):
        before = len(job.changes())
        job.command(*command)
        job.run()
        return sorted(inserted_ids(job.changes()[before:]))

    assert read_after("state set", "--offsets", f"{topic}-1=2") == [12, 13]
    assert read_after("state set", "--timestamp", str(NOW + 3000)) == [3, 13]
    assert len(read_after("state reset")) == 8
    positions = [change["binlog_position"] for change in job.changes()]
    assert positions == sorted(set(positions))
    job.command("state set", "--offsets", "nonsense", status=2)
    job.command("state set", "--gtid", "0-1-1", status=2)
    assert "does not read" in job.command("state set", "--offsets", f"{topic}-2=0", status=5).stderr


def test_a_bounded_run_ends_past_aborted_records_and_before_open_ones(kafka, topic, reading):
    producer = kafka.producer({"transactional.id": topic})
    producer.init_transactions()

    def send(number, partition):
        producer.begin_transaction()
        producer.produce(topic, json.dumps(canal_inserts(number)[0]), partition=partition)
        producer.flush()

    for number, finish in enumerate([producer.commit_transaction, producer.abort_transaction] * 2):
        send(number, number // 2)
        finish()
    send(9, 1)
    job = reading(topic)
    job.run()
    assert ids(job) == [0, 2]
    producer.commit_transaction()
    kafka.wait_for_records(topic, 3)
    job.run()
    assert ids(job) == [0, 2, 9]


def test_new_topics_and_partitions_are_read_from_their_start(db, kafka, reading):
    options = {"pattern": True, "start_mode": "latest", "partition-discovery.interval-millis": 200}
    job = reading(f"{db.name}-\\d{{1,2}}|__consumer_offsets|millrace-marks", options)
    process = job.start()
    kafka.create_topic(f"{db.name}-1")
    kafka.produce(f"{db.name}-1", canal_inserts(1))
    job.wait_for_changes(1)
    process.signal(signal.SIGSTOP)
    kafka.admin.create_partitions([NewPartitions(f"{db.name}-1", 2)])[f"{db.name}-1"].result()
    process.wait_until(lambda: kafka.topics()[f"{db.name}-1"] == 2)
    kafka.produce(f"{db.name}-1", canal_inserts(2), 1)
    process.signal(signal.SIGCONT)
    job.wait_for_changes(2)
    assert process.stop() == 0
    kafka.create_topic(f"{db.name}-2")
    kafka.produce(f"{db.name}-2", canal_inserts(3))
    job.run()
    assert ids(job) == [1, 2, 3]
    assert len(offsets(job)) == 3


def test_tables_configs_have_their_own_formats_and_starts(db, kafka, topic, make_job):
    kafka.create_topic(plain := f"{db.name}.plain")
    kafka.produce(topic, canal_inserts(1, 2))
    kafka.produce(plain, [{"id": 3}, {"id": 4}])
    blocks = [{"topic": topic, "format": "canal_json"}, {"topic": plain, "format": "json", "start_mode.offset": 1}]
    job = make_job({"bootstrap.servers": kafka.bootstrap, "tables_configs": blocks}, plugin="Kafka")
    job.run()
    assert sorted((change["table"], change["after"]["id"]) for change in job.changes()) == [
        ("plain", 4),
        ("t", 1),
        ("t", 2),
    ]


def test_tls_and_sasl(kafka, topic, reading, authority):
    kafka.produce(topic, canal_inserts(1))
    login = {"username": kafka.username, "password": kafka.password, "tls": {"ca_file": authority.ca_file}}
    job = reading(topic, {"bootstrap.servers": kafka.addresses["SASL_SSL"], **login})
    assert kafka.password not in job.run().stderr
    assert ids(job) == [1]
    job.source["password"] = "wrong-s3cret"
    assert "wrong-s3cret" not in job.run(status=3).stderr


def test_records_lost_to_retention_stop_the_job(kafka, topic, reading):
    kafka.produce(topic, canal_inserts(0))
    job = reading(topic)
    job.run()
    kafka.produce(topic, canal_inserts(1, 2, 3))
    for deleted in kafka.admin.delete_records([TopicPartition(topic, 0, 3)]).values():
        deleted.result()
    error = job.run(status=5).stderr
    assert "offsets 1 to 2 were lost to retention" in error
    assert f"--offsets {topic}-0=3" in error
    job.command("check", status=3)
    job.command("state set", "--offsets", f"{topic}-0=3")
    job.run()
    assert ids(job) == [0, 3]


@pytest.mark.parametrize("running", [False, True])
def test_a_recreated_topic_stops_the_job_though_it_has_grown(kafka, topic, reading, running):
    kafka.produce(topic, canal_inserts(1))
    job = reading(topic)
    process = job.start()
    job.wait_for_changes(1)
    process.signal(signal.SIGSTOP if running else signal.SIGTERM)
    kafka.delete_topic(topic)
    kafka.create_topic(topic, 2)
    kafka.produce(topic, canal_inserts(7, 8, 9))
    process.signal(signal.SIGCONT)
    assert process.wait() == (5 if running else 0)
    assert "recreated" in job.run(status=5).stderr
    assert ids(job) == [1]
    job.command("state set", "--offsets", f"{topic}-0=0,{topic}-1=0")
    job.run()
    assert ids(job) == [1, 7, 8, 9]


def test_kills_leave_every_record_once_in_each_sink(db, kafka, reading, tmp_path):
    """More partitions than a position's head holds, and more bytes than the job's memory."""
    partitions, count = 70, 14_000
    kafka.create_topic(db.name, partitions)
    producer = kafka.producer({"enable.idempotence": True})
    for number in range(count):
        value = json.dumps(canal("INSERT", {"id": number, "v": "x" * 200}))
        producer.produce(db.name, value, partition=number % partitions)
    producer.flush()
    env = {"engine.memory": "2MiB", "read_limit.rows_per_second": 10_000}
    job = reading(db.name, {}, local_file(tmp_path / "out"), kafka.sink(f"copy-{db.name}"), env=env)
    job.output = tmp_path / "out"
    dice = random.Random(1)
    for _ in range(4):
        process = job.start()
        time.sleep(dice.uniform(0, 0.3))
        process.kill()
    job.run()
    copied = [json.loads(record.value) for record in kafka.wait_for_records(f"copy-{db.name}", count)]
    for read in (inserted_ids(job.changes()), inserted_ids(copied)):
        by_partition = sorted(read, key=lambda number: number % partitions)
        assert by_partition == sorted(range(count), key=lambda number: number % partitions)
    assert offsets(job) == kafka.group_offsets(f"millrace-{job.name}", db.name)
    assert set(offsets(job).values()) == {count // partitions}


def test_lag_is_the_age_of_what_waits(kafka, topic, reading):
    kafka.produce(topic, canal_inserts(*range(500)), timestamp=NOW - 3_600_000)
    port = free_port()
    job = reading(topic, {}, console(), env={"read_limit.rows_per_second": 50})
    process = job.start("--listen", f"127.0.0.1:{port}")
    process.wait_until(lambda: metric(port, "millrace_lag_seconds") >= 3600, "the lag of an hour")
    assert process.stop() == 0
    del job.env["read_limit.rows_per_second"]
    process = job.start("--listen", f"127.0.0.1:{port}")
    process.wait_until(lambda: '"id":499' in process.stdout and metric(port, "millrace_lag_seconds") == 0, "no lag")


def test_a_broker_that_restarts_or_freezes(make_kafka, make_relay, reading):
    broker = make_kafka()
    broker.create_topic("t")
    broker.produce("t", canal_inserts(1))
    relay = make_relay(broker.ports["PLAINTEXT"])
    job = reading("t", broker=broker)
    job.start()
    job.wait_for_changes(1)
    broker.stop()
    broker.settings["advertised.listeners"] = f"PLAINTEXT://127.0.0.1:{relay.port}"
    broker.start()
    broker.produce("t", canal_inserts(2))
    job.wait_for_changes(2)
    relay.freeze()
    broker.produce("t", canal_inserts(3))
    assert inserted_ids(job.wait_for_changes(3)) == [1, 2, 3]


def test_kafka_0_10_is_read(cleanup, reading):
    broker = cleanup.enter_context(OldKafka())
    broker.create_topic("old", 2)
    fill_by_time(broker, "old")
    job = reading("old", {"start_mode.timestamp": NOW + 2000}, broker=broker)
    job.run()
    assert ids(job) == [2, 3, 12, 13]
    job.command("check")
    process = job.start()
    broker.produce("old", canal_inserts(4))
    job.wait_for_changes(5)
    process.wait_until(
        lambda: broker.group_offsets(f"millrace-{job.name}", "old").get("old-0") == 5, "the group's offsets"
    )
    assert process.stop() == 0

    assert "does not exist" in reading("missing", broker=broker).run(status=3).stderr
    assert "missing" not in broker.topics()

    # It has no topic ids, so only the records can tell.
    broker.delete_topic("old")
    broker.create_topic("old", 2)
    for partition in (0, 1):
        broker.produce("old", canal_inserts(*range(20, 30)), partition)
    assert "has another record at offset" in job.run(status=5).stderr
    assert ids(job) == [2, 3, 4, 12, 13]
