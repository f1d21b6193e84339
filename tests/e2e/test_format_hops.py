"""MySQL to Kafka to MySQL ends equal in each format, also with real Debezium as the producer."""

import json

import pytest

from rig import local_file
from rig.debezium import DebeziumPeer
from rig.every_type import change_every_type, create_every_type, fill_every_type
from rig.mirror import assert_same, jdbc, tables_of, wait_until_same

NO_SCHEMAS = {f"{side}.converter.schemas.enable": "false" for side in ("key", "value")}


def applier(kafka, make_job, topics, target, options):
    source = {"bootstrap.servers": kafka.bootstrap, "topic": topics, "start_mode": "earliest"} | options
    return make_job(source, jdbc(target), plugin="Kafka")


@pytest.mark.parametrize(
    ("options", "tells_types"),
    [
        ({"format": "canal_json"}, True),
        ({"format": "canal_json", "values": {"binary": "hex", "enum": "label", "time_zone": "+08:00"}}, True),
        ({"format": "debezium_json"}, False),
        ({"format": "debezium_json", "debezium": {"time.precision.mode": "isostring"}}, False),
        ({"format": "maxwell_json"}, False),
    ],
)
def test_a_hop_ends_equal(db, kafka, target, make_job, options, tells_types):
    for database in (db,) if tells_types else (db, target):
        create_every_type(database, "t")
    fill_every_type(db, "t")
    producer = make_job(db.source() | {"startup.mode": "initial"}, kafka.sink(db.name, options))
    kafka.create_topic(db.name, partitions=3)
    consumer = applier(kafka, make_job, db.name, target, options).start(wait=False)

    def pass_on():
        producer.run()
        wait_until_same(consumer, db, target)

    pass_on()
    change_every_type(db, "t")
    pass_on()
    db.sql("TRUNCATE t")
    fill_every_type(db, "t")
    db.sql(
        "ALTER TABLE t ADD added INT; UPDATE t SET added = id; CREATE TABLE u (id INT); INSERT INTO u VALUES (1), (1)"
    )
    pass_on()
    db.sql("RENAME TABLE u TO v, t TO u; INSERT INTO v VALUES (2)")
    db.sql("CREATE TABLE t (n INT PRIMARY KEY); INSERT INTO t VALUES (3)")
    pass_on()
    assert tables_of(target) == ["t", "u", "v"]


@pytest.mark.parametrize("properties", [{}, NO_SCHEMAS], ids=["with schemas", "without"])
def test_real_debeziums_topic_is_applied(db, kafka, target, make_job, tmp_path, properties):
    for database in (db, target):
        create_every_type(database, "t")
    fill_every_type(db, "t")
    kafka.create_topic(db.name, partitions=3)
    peer = {"peer.broker": kafka.bootstrap, "peer.topic": db.name, "peer.until": "the last change"}
    with DebeziumPeer(db, tmp_path, properties | peer | {"include.schema.changes": "false"}) as debezium:
        debezium.wait_until_streaming()
        change_every_type(db, "t")
        db.sql("UPDATE t SET tx = 'the last change' WHERE id = 13")
        debezium.finish()
    applier(kafka, make_job, db.name, target, {"format": "debezium_json", "same_scales": bool(properties)}).run()
    assert_same(db, target)


def test_debeziums_topics_carry_ddl_and_become_canals_records(db, kafka, target, make_job):
    source = db.source() | {"debezium": {"topic.prefix": db.name}}
    producer = make_job(source, kafka.sink(None, {"format": "debezium_json"}))
    producer.run()
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, d DECIMAL(4,2), b BLOB); INSERT INTO t VALUES (1, -1.5, x'00FE')")
    db.sql("RENAME TABLE t TO u; UPDATE u SET id = 2")
    producer.run()
    kafka.wait_for_records(f"{db.name}.{db.name}.u", 3)
    topics = f"{db.name},{db.name}.{db.name}.t,{db.name}.{db.name}.u"
    consumer = applier(kafka, make_job, topics, target, {"format": "debezium_json"})
    consumer.sinks.append(local_file(format="canal_json"))
    consumer.run()
    assert_same(db, target)
    records = [json.loads(line) for line in consumer.output.read_bytes().splitlines()]
    assert [record["type"] for record in records if record["isDdl"]] == ["CREATE", "RENAME"]
    assert records[-1]["data"] == [{"id": "2", "d": "-1.50", "b": "\x00\xfe"}]
