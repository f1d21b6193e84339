"""Each format is read from a real broker into MySQL: our own records, real Debezium's, and Flink's."""

import os
import subprocess
from random import Random

import pytest

from rig import local_file
from rig.debezium import DebeziumPeer
from rig.every_type import change_every_type, create_every_type, fill_every_type
from rig.flink import flink_canal
from rig.mirror import assert_same, jdbc, tables_of
from rig.random_tables import RandomTable, random_kind

SEED = int(os.environ.get("MILLRACE_SEED", "1"))
NO_SCHEMAS = {f"{side}.converter.schemas.enable": "false" for side in ("key", "value")}
STRINGS = {
    "decimal.handling.mode": "string",
    "bigint.unsigned.handling.mode": "precise",
    "binary.handling.mode": "hex",
    "time.precision.mode": "isostring",
}


def debezium(properties):
    return {"format": "debezium_json"} | {f"debezium.{name}": value for name, value in properties.items()}


def create_alike(db, target):
    for table in tables_of(db):
        target.sql(db.sql(f"SHOW CREATE TABLE {table}")[0][1])


@pytest.fixture
def read_into(kafka, target, make_job):
    def read(topic, options, status=0):
        source = kafka.source(topic, {"start_mode": "earliest", **options})
        return make_job(source, jdbc(target), plugin="Kafka").run(status=status)

    return read


@pytest.fixture
def producer(db, kafka, make_job):
    def make(options):
        job = make_job(db.source(), kafka.sink(db.name, options))
        job.run()
        return job

    return make


@pytest.mark.parametrize(
    "options",
    [
        {"format": "change_json"},
        {"format": "json"},
        {"format": "maxwell_json"},
        {"format": "canal_json"},
        {"format": "canal_json", "values.binary": "hex", "values.enum": "label", "values.time_zone": "-03:30"},
    ],
    ids=lambda options: "-".join(options.values()),
)
def test_random_tables_make_the_round_trip(db, target, producer, read_into, options):
    random = Random(f"{SEED} {options}")
    tables = []
    for number in range(6):
        kinds = [random_kind(random, ["utf8mb4", "latin1"]) for _ in range(20)]
        tables.append(RandomTable(db, f"t{number}", random, [kind for kind in kinds if kind.definition != "JSON"]))
    create_every_type(db, "every")
    db.sql("CREATE TABLE documents (n INT, j JSON)")
    job = producer(options)
    for table in tables:
        table.insert(range(30))
        for id_ in range(10):
            table.update(id_, id_ + 100 * (id_ % 2))
        db.sql(f"DELETE FROM {table.name} WHERE id IN (3, 101, 25)")
    fill_every_type(db, "every")
    change_every_type(db, "every")
    db.sql("""INSERT INTO documents VALUES (1, 'null'), (2, NULL), (3, '"null"'), (4, 'null')""")
    db.sql("DELETE FROM documents WHERE n = 4")
    job.run()

    read_into(db.name, options)
    assert_same(db, target)


@pytest.mark.parametrize("schemas", [{}, NO_SCHEMAS], ids=["schemas", "none"])
@pytest.mark.parametrize(
    "modes",
    [STRINGS, {"time.precision.mode": "nanoseconds", "binary.handling.mode": "base64-url-safe"}],
    ids=["strings", "nanoseconds"],
)
def test_debeziums_modes_make_the_round_trip(db, target, producer, read_into, modes, schemas):
    create_every_type(db, "every")
    create_alike(db, target)
    job = producer(debezium(modes | schemas))
    fill_every_type(db, "every")
    change_every_type(db, "every")
    job.run()
    read_into(db.name, debezium(modes) | {"same_scales": bool(schemas)})
    assert_same(db, target)


def test_real_debeziums_corner_values_and_ddl_without_schemas(db, target, kafka, read_into, tmp_path):
    create_every_type(db, "every")
    db.sql("CREATE TABLE far (id BIGINT UNSIGNED PRIMARY KEY, f FLOAT, at TIME, note TEXT)")
    create_alike(db, target)
    fill_every_type(db, "every")
    kafka.create_topic(db.name)
    own = {"peer.broker": kafka.bootstrap, "peer.topic": db.name, "peer.until": "the last row"}
    with DebeziumPeer(db, tmp_path, own | NO_SCHEMAS | {"skipped.operations": "none"}) as peer:
        peer.wait_until_streaming()
        change_every_type(db, "every")
        db.sql("INSERT INTO far (id) VALUES (1); TRUNCATE far; ALTER TABLE far ADD d DECIMAL(5, 1)")
        db.sql("INSERT INTO far VALUES (2, 1.4e-45, '838:59:59', '', 0), (3, 2e23, '-01:00:00', '', -0.1)")
        db.sql("INSERT INTO far VALUES (18446744073709551615, 3.4e38, 0, 'the last row', 1.5)")
        peer.finish()
    read_into(db.name, {"format": "debezium_json", "same_scales": True})
    assert_same(db, target)


def test_a_table_that_the_job_made_has_the_scales_of_the_source(db, target, producer, read_into):
    job = producer(debezium(NO_SCHEMAS))
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, d DECIMAL(9, 2), at DATETIME(6))")
    db.sql("INSERT INTO t VALUES (1, 12.34, '1970-01-02')")
    job.run()
    read_into(db.name, debezium({}))
    assert_same(db, target)


def test_flink_reads_ours_and_we_read_flinks(db, target, kafka, make_job, read_into, tmp_path):
    db.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, big BIGINT, price DECIMAL(30, 4), f FLOAT, d DOUBLE, note TEXT,"
        " day DATE, clock TIME, moment DATETIME(6), data BLOB)"
    )
    create_alike(db, target)
    ours = tmp_path / "ours.jsonl"
    job = make_job(db.source(), local_file(ours, format="canal_json", **{"values.binary": "base64"}))
    job.run()
    db.sql(
        "INSERT INTO t VALUES (1, -9223372036854775808, 12345678901234567890123456.5, 1.1, 1e-300, '\"水\\n😀',"
        " '1969-12-31', '23:59:59', '2027-01-02 10:00:00.000001', x'00FE');"
        "INSERT INTO t (id, price) VALUES (2, 1000), (3, 0); UPDATE t SET note = 'set' WHERE id = 2;"
        "UPDATE t SET id = 4, big = 7 WHERE id = 1; DELETE FROM t WHERE id = 3"
    )
    job.run()

    row = (
        "ROW<id INT, big BIGINT, price DECIMAL(30, 4), f FLOAT, d DOUBLE, note STRING, `day` DATE, clock TIME,"
        " moment TIMESTAMP(6), data BYTES>"
    )
    flinks = subprocess.run(flink_canal("rewrite", ours, row), stdout=subprocess.PIPE, check=True).stdout.splitlines()
    assert len(flinks) == 8
    kafka.create_topic(f"{db.name}.t")
    kafka.produce(f"{db.name}.t", flinks)
    read_into(f"{db.name}.t", {"format": "canal_json"})
    assert_same(db, target)


def test_canals_dialects_in_one_topic(db, target, kafka, read_into):
    target.sql("CREATE TABLE t (id INT PRIMARY KEY, b BLOB, e ENUM('2', '1'), v VARCHAR(9), at DATETIME(3))")
    bare = {"id": "int", "b": "blob", "e": "enum", "v": "varchar", "at": "datetime"}

    def record(kind, data, **more):
        return {"database": "d", "table": "t", "isDdl": False, "type": kind, "data": data, "mysqlType": bare} | more

    rows = [{"id": str(id_), "b": "\x00\xfe", "e": "2", "v": "x", "at": "2027-01-02 10:00:00.120"} for id_ in (1, 2, 3)]
    kafka.create_topic(db.name)
    kafka.produce(
        db.name,
        [
            record("INSERT", rows, pkNames=["id"]),
            record("UPDATE", [rows[0] | {"v": "y"}, rows[1] | {"id": "4"}], old=[None, {"id": "2"}]),
            None,
            record("ALTER", None, sql="ALTER TABLE t ADD n INT"),
            record("DELETE", None, old=[rows[2]]),
            record("UPDATE", [{"id": "4", "n": "7"}], old=[{"n": None}], mysqlType=None),
            record("INSERT", [{"id": "5", "e": "s3cret"}]),
        ],
    )
    stopped = read_into(db.name, {"format": "canal_json"}, status=5)
    assert "offset 6" in stopped.stderr
    assert "`e`" in stopped.stderr
    assert "s3cret" not in stopped.stderr
    assert target.sql("SELECT id, HEX(b), e, v, MICROSECOND(at), n FROM t ORDER BY id") == [
        (1, "00FE", "1", "y", 120000, None),
        (4, "00FE", "1", "x", 120000, 7),
    ]


def test_canals_types_create_a_table(db, target, kafka, read_into):
    types = {
        "id": "VARCHAR(8)",
        "n": "int(10) unsigned",
        "d": "decimal(10, 4)",
        "e": "enum('a','b''c')",
        "t": "time(2)",
    }
    rows = [{"id": id_, "n": "4294967295", "d": "1.5000", "e": "2", "t": "-01:00:00.25"} for id_ in "aA"]
    kafka.create_topic(db.name)
    kafka.produce(db.name, [{"table": "t", "type": "INSERT", "mysqlType": types, "pkNames": ["id"], "data": rows}])
    read_into(db.name, {"format": "canal_json"})
    assert [(kind, key) for _, kind, _, key, *_ in target.sql("SHOW COLUMNS FROM t")] == [
        ("varchar(8)", "PRI"),
        ("int unsigned", ""),
        ("decimal(10,4)", ""),
        ("enum('a','b''c')", ""),
        ("time(2)", ""),
    ]
    assert target.sql("SELECT CONCAT_WS('|', id, n, d, e, t) FROM t ORDER BY id") == [
        (f"{id_}|4294967295|1.5000|b'c|-01:00:00.25",) for id_ in "Aa"
    ]


def test_seatunnels_schema_types_plain_json(db, target, kafka, read_into):
    fields = {"id": "bigint", "name": "string", "price": "decimal(6, 2)", "seen": "timestamp", "tags": "array<string>"}
    schema = {"table": "shop.items", "fields": fields, "primaryKey": {"name": "id", "columnNames": ["id"]}}
    kafka.create_topic(db.name)
    kafka.produce(db.name, [{"id": 1, "name": "é", "price": 1.5, "seen": "2027-01-02T10:00:00", "tags": ["a"], "x": 0}])
    read_into(db.name, {"schema": schema})
    assert target.sql("SELECT CONCAT_WS('|', id, name, price, seen, tags) FROM items") == [
        ('1|é|1.50|2027-01-02 10:00:00.000000|["a"]',)
    ]
    assert "format = avro is not supported" in read_into(db.name, {"format": "avro"}, status=2).stderr
