"""What `verify` finds in a target at rest, and what `--repair` makes of it."""

import time

import pytest

from rig.mirror import assert_same, jdbc
from rig.verdicts import flaws, verify
from rig.workload import fill

COPY = {"startup.mode": "initial"}

# A type, a value, and the nearest other value.
NEIGHBOURS = [
    ("VARCHAR(9)", "'abc'", "'abC'"),
    ("VARCHAR(9)", "'abc'", "'abc '"),
    ("VARCHAR(9)", "'é'", "'e'"),
    ("VARCHAR(9)", "''", "NULL"),
    ("VARCHAR(9)", "'NULL'", "NULL"),
    ("VARCHAR(9) CHARACTER SET latin1", "'ä'", "'Ä'"),
    ("VARCHAR(9) CHARACTER SET utf16", "'😀'", "'😁'"),
    ("VARCHAR(9) CHARACTER SET cp932", "_cp932 X'8790'", "_cp932 X'81E0'"),
    ("CHAR(4)", "'a'", "'a\\0'"),
    ("MEDIUMTEXT", "REPEAT('a', 5000)", "CONCAT(REPEAT('a', 4999), 'A')"),
    ("VARBINARY(4)", "X'00FF'", "X'00FE'"),
    ("BINARY(2)", "X'2000'", "X'2020'"),
    ("FLOAT", "1.00000011920928955", "1"),
    ("FLOAT", "1e-40", "1.00001e-40"),
    ("DOUBLE", "0.1e0", "0.10000000000000002e0"),
    ("DOUBLE", "1024e0", "1023.9999999999999e0"),
    ("DOUBLE", "-1073741823.9999999e0", "-1073741823.9999998e0"),
    ("DOUBLE", "1e300", "1.0000000000000002e300"),
    ("DOUBLE", "-0e0", "0e0"),
    ("DECIMAL(65,30)", "1.000000000000000000000000000001", "1"),
    ("BIGINT UNSIGNED", "18446744073709551615", "18446744073709551614"),
    ("BIT(64)", "X'FFFFFFFFFFFFFFFF'", "X'FFFFFFFFFFFFFFFE'"),
    ("ENUM('a','b')", "'a'", "'b'"),
    ("SET('a','b')", "''", "NULL"),
    ("YEAR", "2001", "1901"),
    ("TIME(6)", "'-00:00:00.000001'", "'00:00:00.000001'"),
    ("DATETIME(6)", "'2027-01-02 03:04:05.000001'", "'2027-01-02 03:04:05'"),
    ("TIMESTAMP(3) NULL", "'2027-01-02 03:04:05.001'", "NULL"),
    ("JSON", """'{"a": [1, "x"]}'""", """'{"a": [1, "X"]}'"""),
    ("JSON", "'null'", "NULL"),
    ("GEOMETRY", "POINT(1, 2)", "POINT(1, 2.0000000000000004e0)"),
]


def mirrored(make_job, db, target, **options):
    job = make_job(db.source() | COPY, jdbc(target, **options))
    job.run()
    return job


def find_every_neighbour(make_job, db, target):
    columns = ", ".join(f"c{number} {kind}" for number, (kind, _, _) in enumerate(NEIGHBOURS))
    db.sql(f"CREATE TABLE t (id INT PRIMARY KEY, {columns})")
    fill(db, "t", len(NEIGHBOURS), ", ".join(["n", *(value for _, value, _ in NEIGHBOURS)]), first=0)
    job = mirrored(make_job, db, target)
    assert verify(job)["t"]["rows"] == len(NEIGHBOURS)
    # One at a time, since the checksums must not let any pass.
    for number, (kind, _, other) in enumerate(NEIGHBOURS):
        target.sql(f"UPDATE t SET c{number} = NULL WHERE id = {number}")
        target.sql(f"UPDATE t SET c{number} = {other} WHERE id = {number}")
        verdict = verify(job, "--repair", "--threads", "1")["t"]
        if other == "0e0" and "MariaDB" in db.value("SELECT VERSION()"):
            continue  # It has only one zero.
        assert (flaws(verdict), verdict["repaired"]) == ({("different", number)}, 1), kind


def test_the_least_difference_in_any_type_is_found_and_mended(make_job, db, target):
    find_every_neighbour(make_job, db, target)
    assert_same(db, target)


@pytest.mark.parametrize(("source", "sink"), [("5.7.20", "9.6.0"), ("mariadb-10.11", "mariadb-10.11")])
def test_also_on_other_servers(make_job, make_mysql, source, sink):
    find_every_neighbour(make_job, make_mysql(source).database(), make_mysql(sink).database())


def test_a_repair_that_does_not_hold_says_so(make_job, db, target):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, g INT AS (id + 1)); INSERT INTO t (id) VALUES (1)")
    job = mirrored(make_job, db, target)
    target.sql("ALTER TABLE t MODIFY g INT AS (id + 2)")
    assert "a generated column" in verify(job, "--repair", status=4)["t"]["not_repaired"]


def test_keys_are_listed_and_chunks_narrowed_down(make_job, db, target):
    db.sql("CREATE TABLE dense (id INT PRIMARY KEY, v INT)")
    db.sql("CREATE TABLE worded (a VARCHAR(9), b INT, v INT, PRIMARY KEY (a, b))")
    fill(db, "dense", 60_000)
    fill(db, "worded", 20_000, "CONCAT('k', n % 70), n, 0")
    job = mirrored(make_job, db, target)
    assert "The target equals the source" in job.command("verify").stdout

    target.sql("DELETE FROM dense WHERE id IN (1, 60000); UPDATE dense SET v = 1 WHERE id = 31234")
    target.sql("INSERT INTO dense VALUES (-5, 0), (900000, 0); UPDATE worded SET a = 'K7' WHERE b = 7007")
    found = verify(job, status=4)
    assert flaws(found["dense"]) == {
        *[("missing", 1), ("missing", 60000), ("different", 31234), ("surplus", -5), ("surplus", 900000)]
    }
    assert flaws(found["worded"]) == {("missing", "k7", 7007), ("surplus", "K7", 7007)}
    assert (found["dense"]["rows"], found["worded"]["rows"]) == (60_000, 20_000)

    text = job.command("verify", "--tables", "dense", "--list", "2", status=4).stdout
    assert "2 missing, 2 surplus, 1 different" in text
    assert "and 3 more" in text
    assert "worded" not in text
    assert "no table nothing" in job.command("verify", "--tables", "nothing", status=2).stderr
    verify(job, "--repair")
    assert_same(db, target)


@pytest.mark.parametrize("key", [", PRIMARY KEY (id)", ""])
@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE t SET a = IF(id = 1, 'y', 'x') WHERE id < 3",
        "UPDATE t SET a = 'p', b = ',q' WHERE id = 3",
        "UPDATE t SET a = NULL, b = 'z' WHERE id = 4",
    ],
)
def test_values_that_trade_places_do_not_cancel(make_job, db, target, key, edit):
    db.sql(f"CREATE TABLE t (id INT, a TEXT, b TEXT{key})")
    db.insert("t", [(1, "x", ""), (2, "y", ""), (3, "p,", "q"), (4, "z", None)])
    job = mirrored(make_job, db, target)
    target.sql(edit)
    verify(job, status=4)


def test_copies_of_a_row_without_a_key_are_counted(make_job, db, target):
    db.sql("CREATE TABLE t (a INT, b VARCHAR(9))")
    db.insert("t", [(1, "x"), (1, "x"), (2, "y"), (2, "y"), (2, "y"), (3, None)])
    job = mirrored(make_job, db, target)
    assert verify(job)["t"]["rows"] == 6
    target.sql("UPDATE t SET b = 'X' WHERE a = 1; DELETE FROM t WHERE a = 2 LIMIT 1; INSERT INTO t VALUES (3, NULL)")
    listed = {(row["is"], *row["key"].values(), row["copies"]) for row in verify(job, status=4)["t"]["keys"]}
    assert listed == {("missing", 1, "x", 2), ("surplus", 1, "X", 2), ("missing", 2, "y", 1), ("surplus", 3, None, 1)}
    verify(job, "--repair")
    assert_same(db, target)


def test_values_beyond_the_largest_packet(make_job, make_mysql):
    server = make_mysql()
    db, target = server.database(), server.database()
    wide = ", ".join(f"c{number} BLOB" for number in range(20))
    db.sql(f"CREATE TABLE long_value (id INT PRIMARY KEY, v LONGBLOB); CREATE TABLE wide_row (id INT KEY, {wide})")
    db.sql("INSERT INTO long_value VALUES (1, REPEAT('a', 3000000))")
    db.sql("INSERT INTO wide_row VALUES (1" + ", REPEAT('a', 65000)" * 20 + ")")
    job = mirrored(make_job, db, target)
    assert_same(db, target)  # Its sessions keep the old limit.
    server.sql("SET GLOBAL max_allowed_packet = 1048576")
    verify(job)
    target.sql("UPDATE long_value SET v = INSERT(v, 2999999, 1, 'b'); UPDATE wide_row SET c19 = INSERT(c19, 9, 1, 'b')")
    found = verify(job, "--repair", status=4)
    for verdict in found.values():
        assert flaws(verdict) == {("different", 1)}
        assert "max_allowed_packet" in verdict["not_repaired"]


def test_wider_types_and_other_character_sets_hold_equal_rows(make_job, db, target):
    db.sql("""CREATE TABLE t (k VARCHAR(9) CHARACTER SET latin1 PRIMARY KEY, i TINYINT, d DECIMAL(5,1), f FLOAT,
        at DATETIME, e ENUM('x','é'), j JSON);
        INSERT INTO t VALUES ('Ärger', -1, 1.5, 0.1, '2027-01-02 00:00:00', 'é', '{"b": 1, "a": [2.5]}'),
        ('zéro', 0, 10, NULL, '2027-01-02 03:04:50', 'x', NULL)""")
    target.sql("""CREATE TABLE t (k VARCHAR(20) COLLATE utf8mb4_bin PRIMARY KEY, i BIGINT, d DECIMAL(9,3), f DOUBLE,
        at DATETIME(6), e VARCHAR(5), j JSON, extra INT DEFAULT 7, KEY (i))""")
    job = mirrored(make_job, db, target)
    notes = "\n".join(verify(job)["t"]["notes"])
    assert "`i` is tinyint in the source, and bigint in the target" in notes
    assert "only the target has the column `extra`" in notes
    assert "only the target has the index on `i`" in notes

    target.sql("UPDATE t SET d = 1.501, extra = 8 WHERE i = -1")
    assert flaws(verify(job, "--repair")["t"]) == {("different", "Ärger")}
    assert target.sql("SELECT d = 1.5, extra FROM t WHERE i = -1") == [(1, 8)]


def test_missing_tables_and_columns_are_named(make_job, db, target):
    db.sql("CREATE TABLE gone (id INT KEY); CREATE TABLE cut (id INT KEY, v INT); CREATE TABLE whole (id INT KEY)")
    job = mirrored(make_job, db, target)
    target.sql("DROP TABLE gone; ALTER TABLE cut DROP v")
    found = verify(job, "--repair", status=4)
    assert {name: verdict["lacks"] for name, verdict in found.items()} == {
        "cut": ["the column `v`"],
        "gone": ["the table"],
        "whole": [],
    }


def test_a_repair_untangles_unique_keys_and_sets_off_no_cascade(make_job, db, target):
    db.sql("""CREATE TABLE parent (id INT PRIMARY KEY, u INT UNIQUE, twice INT AS (2 * u));
        CREATE TABLE child (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE)""")
    fill(db, "parent (id, u)", 2500, "n, n")
    fill(db, "child", 2500, "n, n")
    job = mirrored(make_job, db, target)
    target.sql("UPDATE parent SET u = -u; UPDATE parent SET u = 2501 + u")
    assert verify(job, "--repair")["parent"]["different"] == 2500
    assert_same(db, target)


def test_rows_in_any_order_are_matched_through_a_file(make_job, db, target):
    db.sql("CREATE TABLE t (id INT, v VARCHAR(200))")
    fill(db, "t", 40_000, "n, REPEAT('a', 200)")
    job = mirrored(make_job, db, target)
    target.sql("UPDATE t SET v = REPEAT('b', 200) WHERE id > 10")
    verdict = verify(job, status=4)["t"]
    assert (verdict["missing"], verdict["surplus"], len(verdict["keys"])) == (39_990, 39_990, 100)


def test_a_rate_is_kept_and_progress_shown(make_job, db, target):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, v INT)")
    fill(db, "t", 3000)
    job = mirrored(make_job, db, target)
    started = time.monotonic()
    process = job.command("verify", "--rate", "2000")
    assert time.monotonic() - started > 1.2
    assert f"comparing {target.name}.t: " in process.stderr


def test_a_job_without_a_mysql_target_is_refused(make_job, db):
    assert "has no Jdbc sink" in make_job(db.source()).command("verify", status=2).stderr


@pytest.mark.parametrize("origin", ["before the job", "the job other"])
def test_a_repair_spares_rows_from_elsewhere(db, target, make_job, origin):
    sink = jdbc(target, data_save_mode="APPEND_DATA")
    for database in (db, target):
        database.sql("CREATE TABLE t (id INT PRIMARY KEY, v INT)")
    db.sql("INSERT INTO t VALUES (1, 1), (2, 2)")
    job = make_job(db.source() | COPY, sink)
    if origin == "before the job":
        target.sql("INSERT INTO t VALUES (9, 9)")
    job.run()
    if origin == "the job other":
        with db.server.database() as other:
            other.sql("CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (9, 9)")
            make_job(other.source() | COPY, sink, env={"job.name": f"other-{other.name}"}).run()
    target.sql("DELETE FROM t WHERE id = 1; UPDATE t SET v = 0 WHERE id = 2")
    assert f"rows from {origin}" in verify(job, "--repair", status=4)["t"]["not_repaired"]
    assert target.rows("t") == [{"id": n, "v": n} for n in (1, 2, 9)]
