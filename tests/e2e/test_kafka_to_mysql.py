"""Other producers' records, applied to MySQL: their dialects, their DDL, and bad ones."""

import json
import time

import pytest

from rig.letters import letters, stop_and_skip
from rig.messages import canal, canal_ddl, canal_inserts
from rig.mirror import jdbc

NOW = int(time.time()) * 1000


@pytest.fixture
def topic(target, kafka):
    kafka.create_topic(target.name + "-in", 3)
    target.sql("CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(8))")
    return target.name + "-in"


@pytest.fixture
def job(kafka, topic, target, make_job):
    return make_job(kafka.source(topic, {"format": "canal_json"}), jdbc(target), plugin="Kafka")


def rows(target):
    return target.sql("SELECT * FROM t ORDER BY id")


def ids(target):
    return [row[0] for row in rows(target)]


def findings(job):
    return json.loads(job.command("check", "--json").stdout)["items"]


def test_canal_producers_differ(kafka, topic, target, job):
    first, second = {"id": 1, "v": "a"}, {"id": 2, "v": "b"}
    kafka.produce(
        topic,
        [
            canal("INSERT", first, second, old=[None]),
            canal("INSERT", first),
            canal("UPDATE", first | {"v": "c"}, second | {"id": 3}, old=[{"v": "a"}, {"id": "2"}]),
            canal("UPDATE", first | {"v": None}, old=[{"id": "1", "v": "c"}]),
            None,
            canal_ddl("ALTER TABLE t ADD w INT", isDdl=False),
            canal("INIT", {"id": 4, "v": "d", "w": 5}, mysqlType={"id": "INTEGER", "v": "varchar", "w": "int"}),
            canal("DELETE", {"id": 9, "v": "gone"}),
            canal("TIDB_WATERMARK", data=None),
        ],
    )
    job.run()
    assert rows(target) == [(1, None, None), (3, "b", None), (4, "d", 5)]


def test_a_row_that_overtakes_its_ddl_waits_for_it(kafka, topic, target, job):
    job.source["schema_wait"] = "5m"
    process = job.start()
    kafka.produce(topic, [*canal_inserts(1), canal("INSERT", {"id": 2, "v": "b", "c": "new"})], 1)
    process.wait_for_log("waits for DDL")
    kafka.produce(topic, canal_inserts(3), 2)
    process.wait_until(lambda: ids(target) == [1, 3], "the rows that need not wait")
    kafka.produce(topic, [canal_ddl("ALTER TABLE t ADD c VARCHAR(8)")])
    process.wait_until(lambda: len(rows(target)) == 3, "the early row")
    assert rows(target)[1] == (2, "b", "new")


def test_a_row_that_overtakes_the_widening_of_its_column_waits_for_it(kafka, topic, target, job):
    job.source["schema_wait"] = "5m"
    process = job.start()
    kafka.produce(topic, [canal("INSERT", {"id": 1, "v": "long" * 100})], 1)
    process.wait_for_log("waits for DDL")
    kafka.produce(topic, [canal_ddl("ALTER TABLE t MODIFY v VARCHAR(400)")])
    process.wait_until(lambda: rows(target), "the early row")
    assert rows(target) == [(1, "long" * 100)]


@pytest.mark.parametrize("refused", [{"id": 1, "v": "a", "unknown": 1}, {"id": 1, "v": "taken"}])
@pytest.mark.parametrize("removal", [canal_ddl("TRUNCATE t", "TRUNCATE"), canal_ddl("DROP TABLE t", "ERASE")])
def test_a_removal_does_not_pass_a_refused_row(kafka, topic, target, job, refused, removal):
    target.sql("ALTER TABLE t ADD UNIQUE (v)")
    kafka.produce(topic, [canal("INSERT", {"id": 9, "v": "taken"})], 2, timestamp=NOW)
    kafka.produce(topic, [canal("INSERT", refused), *canal_inserts(2)], 1, timestamp=NOW + 1)
    kafka.produce(topic, [removal, *canal_inserts(3)], timestamp=NOW + 2)
    job.sinks = [jdbc(target, on_error="dead_letter")]
    job.run()
    assert ids(target) == [3]
    assert len(letters(job)) == 1


def test_records_that_follow_a_lull_come_once(kafka, topic, target, job):
    job.source["kafka.config"] = {"debug": "fetch"}
    process = job.start()
    for turn in (1, 2):
        # The client of short fetches has been stopped on all three partitions.
        process.wait_for_log("is not fetchable: not in active", count=turn * 6 - 3)
        for partition in range(3):
            kafka.produce(topic, canal_inserts(turn * 10 + partition), partition)
        process.wait_until(lambda turn=turn: len(ids(target)) == turn * 3, "the rows")
    assert process.stop() == 0
    assert "after 6 changes" in process.stderr


def test_a_backlog_keeps_statements_among_the_rows_of_other_partitions(kafka, topic, target, job):
    kafka.produce(topic, canal_inserts(*range(100, 3000)), 1, timestamp=NOW)
    kafka.produce(topic, [canal_ddl("TRUNCATE t", "TRUNCATE")], timestamp=NOW + 1)
    kafka.produce(topic, [canal("INSERT", {"id": 1, "v": "a", "c": "new"})], 2, timestamp=NOW + 2)
    kafka.produce(topic, [canal_ddl("ALTER TABLE t ADD c VARCHAR(8)")], timestamp=NOW + 3)
    job.run()
    assert rows(target) == [(1, "a", "new")]


def test_ddl_sent_to_every_partition_is_applied_once(kafka, topic, target, job):
    statements = [canal_ddl("TRUNCATE t", "TRUNCATE"), canal_ddl("ALTER TABLE t ADD c INT")]
    for partition in (0, 1):
        kafka.produce(topic, [*canal_inserts(partition + 10), *statements, *canal_inserts(partition)], partition)
    job.run()
    assert ids(target) == [0, 1]
    kafka.produce(topic, [*statements, *canal_inserts(2)], 2)
    job.run()
    assert ids(target) == [0, 1, 2]
    kafka.produce(topic, [statements[0], *canal_inserts(3)], 2)
    job.run()
    assert ids(target) == [3]


BAD = {
    "malformed": (b'{"data":[{"id":"5","v":"marker"', "JSON"),
    "wrong type": (canal("INSERT", {"id": "five", "v": "marker"}), "id"),
    "unknown column": (canal("INSERT", {"id": 5, "v": "marker", "c": 1}), "no column `c`"),
    "nested": (b'{"type":"INSERT","marker":' + b"[" * 5000 + b"]" * 5000 + b"}", "nest"),
    "refused": (canal("INSERT", {"id": 5, "v": "marker, and too long"}), "too long"),
}


def produce_around(kafka, topic, record):
    """The bad record is at offset 200 of partition 1. All have one time, so each run may merge them otherwise."""
    kafka.produce(topic, canal_inserts(*range(1000, 1300)), 2, timestamp=NOW)
    kafka.produce(topic, [*canal_inserts(*range(100, 300)), record, *canal_inserts(7)], 1, timestamp=NOW)


def assert_kept_whole(job, topic, record):
    (letter,) = letters(job)
    assert letter["position"] == f"topic {topic}, partition 1, offset 200"
    assert letter["record"] == (record.decode() if isinstance(record, bytes) else json.dumps(record))


@pytest.mark.parametrize("kind", BAD)
def test_a_bad_record_stops_the_job_after_all_before_it(kafka, topic, target, job, kind):
    record, cause = BAD[kind]
    produce_around(kafka, topic, record)
    log = stop_and_skip(job, f"topic {topic}, partition 1, offset 200")
    assert cause in log
    assert [number for number in ids(target) if number < 1000] == list(range(100, 300))
    assert kafka.group_offsets(f"millrace-{job.name}", topic)[f"{topic}-1"] == 200
    job.run()
    assert ids(target) == [7, *range(100, 300), *range(1000, 1300)]
    assert_kept_whole(job, topic, record)


@pytest.mark.parametrize("kind", ["malformed", "unknown column"])
def test_dead_letters_keep_the_record(kafka, topic, target, job, kind):
    produce_around(kafka, topic, BAD[kind][0])
    job.sinks = [jdbc(target, on_error="dead_letter")]
    job.run()
    assert len(ids(target)) == 501
    assert_kept_whole(job, topic, BAD[kind][0])


def test_format_errors_alone_may_be_skipped(kafka, topic, target, job):
    kafka.produce(topic, [b"\xff\xfe", *canal_inserts(1), BAD["refused"][0]])
    job.source["format_error_handle_way"] = "skip"
    assert "offset 2" in job.run(status=5).stderr
    assert ids(target) == [1]
    assert letters(job)[0]["raw"] == "//4="


def test_an_unknown_column_stops_a_streaming_job_once_no_ddl_has_come(kafka, topic, job):
    job.source["schema_wait"] = "200ms"
    process = job.start()
    kafka.produce(topic, [BAD["unknown column"][0]], 1)
    assert process.wait() == 5
    assert f"error: at topic {topic}, partition 1, offset 0" in process.stderr


def test_an_unmatched_record_stops_the_job(kafka, topic, target, job):
    job.transforms = [("Route", {"rules": [{"when": {'"$.table"': "t"}, "table": "shop.t"}]})]
    produce_around(kafka, topic, record := canal("INSERT", {"id": 5}, table="other"))
    stop_and_skip(job, "partition 1, offset 200")
    job.run()
    assert len(ids(target)) == 501
    assert_kept_whole(job, topic, record)


def test_hidden_values_reach_no_letter_log_or_check(kafka, topic, target, job):
    job.transforms = [("Columns", {"mask": ["v"]})]
    job.sinks = [jdbc(target, on_error="dead_letter")]
    secret = {"id": 1, "v": "s3cret"}
    kafka.produce(topic, [canal("INSERT", secret), canal("INSERT", secret | {"c": 1}), b'{"data":[{"v":"s3cret"'])
    assert "shop.t" in str([item for item in findings(job) if item["item"] == "mapping"])
    job.run()
    assert [letter["record"] for letter in letters(job)] == [None, None]
    assert "s3cret" not in "".join(process.stdout + process.stderr for process in job.processes)
    assert not any(b"s3cret" in path.read_bytes() for path in job.state_dir.rglob("*") if path.is_file())


def test_check_shows_real_records_and_warns_of_bad_ones(kafka, topic, target, job):
    kafka.set_topic_config(topic, {"cleanup.policy": "compact,delete", "retention.ms": "600000"})
    kafka.produce(topic, [*canal_inserts(41), BAD["malformed"][0], BAD["unknown column"][0]], key=b"k")
    job.transforms = [("Columns", {"rename": {"v": "V"}})]
    found = findings(job)
    warnings = {item["item"].split(" for ")[0]: item["detail"] for item in found if item["verdict"] == "warn"}
    assert "partition 0, offset 1" in warnings["sample"]
    assert "order is per partition" in next(item["detail"] for item in found if item["item"] == "transactions")
    assert {"compaction", "retention"} <= set(warnings)
    assert '{"id":41,"V":"v41"}' in next(item["detail"] for item in found if item["item"] == "mapping")
    assert kafka.group_offsets(f"millrace-{job.name}", topic) == {}
    target.sql("INSERT INTO t VALUES (1, 'there')")
    assert "already has rows" in job.run(status=3).stderr


@pytest.mark.parametrize("kind", ["UPDATE", "DELETE"])
def test_a_partial_row_without_its_key_touches_no_row(kafka, topic, target, job, kind):
    kafka.produce(topic, [*canal_inserts(1, 2), canal(kind, {"v": "v2"}, old=[{}], pkNames=None)])
    stop_and_skip(job, "neither a key nor the column `id`")
    assert ids(target) == [1, 2]


def test_a_sampled_record_of_a_missing_table_may_become_a_dead_letter(kafka, topic, target, job):
    kafka.produce(topic, [{"type": "INSERT", "table": "stray", "data": [{"id": 1}]}, *canal_inserts(1)])
    assert "cannot create" in job.run(status=3).stderr
    job.sinks = [jdbc(target, on_error="dead_letter")]
    job.run()
    assert (ids(target), len(letters(job))) == ([1], 1)


@pytest.mark.parametrize("routed", [False, True])
@pytest.mark.parametrize("behavior", ["evolve", "ignore"])
def test_statements_that_touch_no_table_of_the_job_are_passed_over(kafka, topic, target, job, behavior, routed):
    job.transforms = [("Route", {"rules": [{"from": "shop.t", "table": "other.t"}]})] * routed
    job.sinks = [jdbc(target, **{"schema-changes.behavior": behavior})]
    idle = ["DROP DATABASE shop", "CREATE DATABASE shop", "GRANT ALL ON *.* TO apply", "CREATE VIEW w AS SELECT 1"]
    records = [canal_ddl(sql, "QUERY", table="") for sql in idle]
    kafka.produce(topic, [*records, *canal_inserts(1), canal_ddl("ANALYZE TABLE t", "QUERY"), records[0]])
    assert "offset 6" in stop_and_skip(job, "drops the database shop")
    assert ids(target) == [1]


def test_the_type_truncate_alone_empties_no_table(kafka, topic, target, job):
    target.sql("ALTER TABLE t PARTITION BY LIST (id) (PARTITION a VALUES IN (1), PARTITION b VALUES IN (2))")
    texts = [
        "/* c */ ALTER TABLE t TRUNCATE PARTITION a",
        "TRUNCATE other.t",
        "TRUNCATE t; DROP TABLE u",
        "DROP USER u",
    ]
    kafka.produce(topic, [*canal_inserts(1, 2), *(canal_ddl(sql, "TRUNCATE") for sql in texts)])
    job.sinks = [jdbc(target, on_error="dead_letter")]
    job.run()
    assert (ids(target), len(letters(job))) == ([2], 3)


def test_a_null_that_flink_leaves_out_is_stored(kafka, topic, target, job):
    row = {"id": 1, "v": "a"}
    heading = {"table": "t", "pkNames": ["id"]}
    update = {"type": "UPDATE", "old": [row], "data": [{"id": 1}]}
    kafka.produce(topic, [heading | {"type": "INSERT", "data": [row]}, heading | update])
    job.run()
    assert rows(target) == [(1, None)]


def test_a_key_is_found_in_any_letter_case(kafka, topic, target, job):
    kafka.produce(topic, [canal("INSERT", {"id": 1}, table="made", pkNames=["ID"])] * 2)
    job.run()
    assert target.sql("SELECT id FROM made") == [(1,)]


def test_a_scale_that_debezium_does_not_tell_is_not_guessed(kafka, topic, target, job):
    target.sql("ALTER TABLE t MODIFY v DECIMAL(9, 2)")
    kafka.produce(topic, [{"op": "c", "source": {"db": "shop", "table": "t"}, "after": {"id": 1, "v": "BNI="}}])
    job.source["format"] = "debezium_json"
    assert "same_scales = true" in job.run(status=5).stderr
    job.source["same_scales"] = True
    job.run()
    assert str(target.value("SELECT v FROM t")) == "12.34"
