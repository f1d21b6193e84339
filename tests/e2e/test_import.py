"""`millrace import`, and a job that takes over from real Debezium."""

import json

import pytest

from rig import millrace, parse_lines
from rig.debezium import DebeziumPeer
from rig.endpoint import Endpoint

MYSQL_CONNECTOR = "io.debezium.connector.mysql.MySqlConnector"
JSON_CONVERTER = "org.apache.kafka.connect.json.JsonConverter"


def finished(folder, *args, status=0, **env):
    process = millrace(folder, *args, env=env)
    assert process.wait() == status, process.describe()
    return process


def imported(folder, product, text, *flags, status=0):
    (folder / "original").write_text(text)
    return finished(folder, "import", product, folder / "original", *flags, status=status)


def run_to_the_end(folder, job, db, status=0, **env):
    (folder / "job.conf").write_text(job + "env { job.mode = BATCH }\n")
    return finished(folder, "run", folder / "job.conf", status=status, MYSQL_PASSWORD=db.server.password, **env)


def connector(db, kafka, **more):
    config = {
        "connector.class": MYSQL_CONNECTOR,
        "database.hostname": db.server.host,
        "database.port": db.server.port,
        "database.user": db.server.username,
        "database.password": db.server.password,
        "topic.prefix": db.name,
        "database.include.list": db.name,
        "producer.override.bootstrap.servers": kafka.bootstrap,
        "value.converter": JSON_CONVERTER,
        "value.converter.schemas.enable": False,
    }
    return json.dumps({"name": db.name, "config": config | {name.replace("_", "."): more[name] for name in more}})


def test_a_connector_keeps_its_topics_keys_and_converters(db, kafka, tmp_path):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, code INT, price DECIMAL(5,2), card TEXT); CREATE TABLE u LIKE t")
    db.sql("INSERT INTO t VALUES (1, 7, 1.5, '4111'); INSERT INTO u SELECT * FROM t")
    original = connector(
        db,
        kafka,
        table_exclude_list=rf"{db.name}\.u,a\$\{{HOME\}}",
        message_key_columns=f"{db.name}.t:code",
        decimal_handling_mode="string",
        column_mask_with_4_chars=f"{db.name}.t.card",
        producer_override_linger_ms=1,
        producer_override_acks=0,
        transforms="route",
        transforms_route_type="org.apache.kafka.connect.transforms.RegexRouter",
        transforms_route_regex=r"([^.]+)\.([^.]+)\.([^.]+)",
        transforms_route_replacement="$1-$3",
    )
    done = imported(tmp_path, "debezium", original)
    assert db.server.password not in done.stdout + done.stderr
    assert "not carried over: column.mask.with.4.chars" in done.stderr
    assert "#   producer.override.acks: " in done.stdout

    run_to_the_end(tmp_path, done.stdout, db)
    [record] = kafka.wait_for_records(f"{db.name}-t", 1)
    assert json.loads(record.key)["payload"] == {"code": 7}
    assert json.loads(record.value)["after"] == {"id": 1, "code": 7, "price": "1.50"}
    assert f"{db.name}-u" not in kafka.topics()


def test_a_pipeline_keeps_its_outputs(db, kafka, tmp_path, cleanup):
    endpoint = cleanup.enter_context(Endpoint())
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, note TEXT); INSERT INTO t VALUES (1, 'a')")
    pipeline = f"""
        input:
          label: {db.name}
          mysql_cdc:
            dsn: {db.dsn()}
            tables: [t]
            stream_snapshot: true
            checkpoint_cache: "a \\"cache\\"\\n}} sink {{ ${{!x}}"
            batching: {{count: 0, period: "", check: 'this.note == "a"'}}
        pipeline:
          processors: [{{mapping: root = this}}]
        output:
          broker:
            outputs:
              - kafka_franz:
                  seed_brokers: ["${{BROKERS}}"]
                  topic: '{db.name}.${{! meta("table") }}'
                  compression: lz4
              - file: {{path: rows.jsonl, codec: lines}}
              - http_client:
                  url: {endpoint.origin}/in
                  verb: PUT
                  headers: {{X-Key: hunter2, Content-Type: text/json}}
                  timeout: 30s
              - nats: {{subject: rows}}
        cache_resources: [{{label: cache, memory: {{}}}}]
    """
    done = imported(tmp_path, "redpanda", pipeline)
    assert db.server.password not in done.stdout + done.stderr
    assert "pipeline.processors" in done.stderr
    assert "output.nats" in done.stderr and "hunter2" not in done.stdout + done.stderr

    run_to_the_end(tmp_path, done.stdout, db, BROKERS=kafka.bootstrap, HTTP_URL=endpoint.origin, HTTP_X_Key="k")
    [request] = endpoint.requests
    assert (request.method, request.headers["X-Key"], request.headers["Content-Type"]) == ("PUT", "k", "text/json")
    assert [line["row"] for line in request.records] == [{"id": 1, "note": "a"}]
    [record] = kafka.wait_for_records(f"{db.name}.t", 1)
    assert (json.loads(record.value), record.headers["operation"]) == ({"id": 1, "note": "a"}, b"read")
    assert [line["row"] for line in parse_lines((tmp_path / "rows.jsonl").read_bytes())] == [{"id": 1, "note": "a"}]


def stop_debezium(db, tmp_path):
    """Leaves it stopped in the middle of an event, in the middle of a transaction. Returns the peer and its rows."""
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, v INT); CREATE TABLE other LIKE t; INSERT INTO t VALUES (1, 0)")
    properties = {"name": db.name, "table.include.list": f"{db.name}.t", "peer.until": '"id":13,'}
    properties |= {"peer.keep.offset": 1, "offset.flush.interval.ms": 0}
    with DebeziumPeer(db, tmp_path, properties | {"value.converter.schemas.enable": "false"}) as peer:
        peer.wait_until_streaming()
        db.sql("INSERT INTO t VALUES (2, 0)")
        db.sql(
            "BEGIN; UPDATE t SET v = 1; INSERT INTO other VALUES (1, 1);"
            " INSERT INTO t VALUES (11, 0), (12, 0), (13, 0), (14, 0); DELETE FROM t WHERE id = 1; COMMIT"
        )
        return peer, [record.value for record in peer.finish() if record.topic.endswith(".t")]


def steps(values):
    changes = [json.loads(value) for value in values if value]
    return [(change["op"], (change["after"] or change["before"])["id"]) for change in changes]


@pytest.mark.parametrize("gtids", [True, False])
def test_a_job_takes_over_from_debezium(mysql, make_mysql, cleanup, kafka, tmp_path, gtids):
    server = mysql if gtids else make_mysql(options=["--gtid-mode=OFF"])
    db = cleanup.enter_context(server.database(f"takeover_{int(gtids)}"))
    peer, delivered = stop_debezium(db, tmp_path)
    assert steps(delivered) == [("r", 1), ("c", 2), ("u", 1), ("u", 2), ("c", 11), ("c", 12), ("c", 13)]
    db.sql("INSERT INTO t VALUES (20, 0)")

    original = connector(db, kafka, table_include_list=f"{db.name}.t")
    job = imported(tmp_path, "debezium", original, "--offsets", peer.offsets).stdout
    assert ("gtid-set" in job) == gtids
    run_to_the_end(tmp_path, job, db)
    records = kafka.wait_for_records(f"{db.name}.{db.name}.t", 4)
    assert sorted(steps(record.value for record in records)) == [("c", 14), ("c", 20), ("d", 1)]

    db.sql("ALTER TABLE t DROP v")
    (again := tmp_path / "again").mkdir()
    refused = run_to_the_end(again, job.replace(f'job.name = "{db.name}"', f"job.name = {db.name}_again"), db, status=5)
    assert f"{db.name}.t" in refused.stderr


@pytest.mark.parametrize(
    ("name", "cause"), [(b"caf\xe9", "original:3: this line is not valid UTF-8"), (rb'"a\_b"', "an escape on line 3")]
)
def test_a_pipeline_that_is_not_utf8_is_refused(tmp_path, name, cause):
    (tmp_path / "original").write_bytes(b"input:\n  mysql_cdc:\n    tables: [" + name + b"]\n    dsn: u@tcp(db)/shop\n")
    done = finished(tmp_path, "import", "redpanda", tmp_path / "original", status=2)
    assert cause in done.stderr and not done.stdout


def test_an_offset_from_a_snapshot_is_refused(db, kafka, tmp_path):
    offset = {"file": "binlog.000001", "pos": 4, "snapshot": "INITIAL", "snapshot_completed": False}
    (tmp_path / "offsets").write_text(json.dumps({"offsets": [{"partition": {"server": db.name}, "offset": offset}]}))
    done = imported(tmp_path, "debezium", connector(db, kafka), "--offsets", tmp_path / "offsets", status=5)
    assert "during a snapshot" in done.stderr
    assert not done.stdout
