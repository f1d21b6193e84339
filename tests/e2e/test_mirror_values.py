"""Values that are known to trip replicators reach a MySQL target as they are stored, by copy and by binlog."""

from random import Random

import pytest

from rig import local_file, replay
from rig.hard_values import CHARSETS, DOCUMENTS, LAX, NUMBERS, STRINGS, TIMES, mirror_cases
from rig.mirror import assert_same, jdbc
from rig.random_tables import RandomTable, random_document, random_kind, text_charsets
from rig.session import quote_name
from rig.workload import fill, in_background

COPY = {"startup.mode": "initial"}


@pytest.mark.parametrize("cases", [NUMBERS, STRINGS, CHARSETS, TIMES, DOCUMENTS])
def test_values(db, target, make_job, cases):
    mirror_cases(db, target, make_job, cases)


def test_a_file_beside_the_target_still_gets_utf8(db, target, make_job):
    job = mirror_cases(db, target, make_job, CHARSETS[:8], local_file())
    replay(job.changes()).assert_matches(db)


def test_keys_that_convert_alike_stay_apart(db, target, make_job):
    db.sql(
        "CREATE TABLE t (k VARCHAR(4) CHARSET cp932 COLLATE cp932_bin PRIMARY KEY,"
        " b BINARY(4) UNIQUE, v CHAR(2) CHARSET gbk)"
    )
    db.sql("INSERT INTO t VALUES (x'8790', x'AB', '?'), (x'81E0', x'AB01', x'A140')")
    job = make_job(db.source() | COPY, jdbc(target))
    job.run()
    db.sql("UPDATE t SET v = x'A141'; INSERT INTO t VALUES (x'ED40', NULL, ''), (x'FA5C', NULL, '')")
    db.sql("DELETE FROM t WHERE k = x'FA5C'; UPDATE t SET k = x'FA5C' WHERE k = x'ED40'")
    job.run()
    assert_same(db, target)


def test_a_key_with_a_code_that_has_no_character(db, target, make_job):
    db.sql("CREATE TABLE t (k CHAR(1) CHARSET cp1250, n INT, PRIMARY KEY (k, n))")
    db.sql("INSERT INTO t VALUES (x'81', 1), (x'81', 2), ('?', 1), ('a', 1)")
    job = make_job(db.source() | COPY, jdbc(target))
    job.run()
    db.sql("DELETE FROM t WHERE n = 1 AND HEX(k) <> '3F'; UPDATE t SET n = n + 5")
    job.run()
    assert_same(db, target)


def test_rows_that_change_while_they_are_copied_keep_their_bytes(db, target, make_job):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, n INT, s VARCHAR(4) CHARSET cp932)")
    fill(db, "t", 1000, "n, 0, x'8790ED40'")
    job = make_job(db.source() | COPY | {"snapshot.split.size": 50}, jdbc(target))
    with in_background(db, lambda session, _: session.sql("UPDATE t SET n = n + 1"), pause=0.01):
        job.run()
        assert target.sql("SELECT DISTINCT HEX(s) FROM t") == [("8790ED40",)]
    job.run()
    assert_same(db, target)


def test_logged_documents_keep_their_inner_types(db, target, make_job):
    db.sql(f"{LAX}; CREATE TABLE t (id INT PRIMARY KEY, j JSON NOT NULL)")
    job = make_job(db.source() | COPY, jdbc(target))
    job.run()
    documents = ["3.10", "995177670.5203319e0", "DATE'2021-05-01'", "TIME'-1:00:00.5'", "x'CAFE'"]
    db.sql("INSERT INTO t VALUES " + ", ".join(f"({n}, JSON_ARRAY({each}))" for n, each in enumerate(documents)))
    db.sql("""INSERT INTO t VALUES (10, '{"a": "a long string", "b": [1, 2, 3]}')""")
    db.sql("INSERT IGNORE INTO t (id) VALUES (11)")
    db.sql("UPDATE t SET j = JSON_REMOVE(JSON_SET(j, '$.a', 's'), '$.b[0]') WHERE id = 10")
    db.sql("SET binlog_row_value_options = PARTIAL_JSON; UPDATE t SET j = JSON_SET(j, '$.a', 1.50) WHERE id = 10")
    random = Random(1)
    for n in range(100, 300):
        db.sql(f"INSERT INTO t VALUES ({n}, {random_document(random)})")
    job.run()
    assert_same(db, target)
    types = "SELECT JSON_TYPE(j -> '$[0]') FROM t WHERE id < 4 ORDER BY id"
    assert target.sql(types) == db.sql(types)


@pytest.mark.parametrize("charset", ["utf8mb4", "latin1"])
def test_equal_rows_without_a_key(db, target, make_job, charset):
    db.sql(f"CREATE TABLE t (a INT, f FLOAT, s VARCHAR(4)) CHARSET {charset}")
    db.sql(
        "INSERT INTO t VALUES (NULL, 0.1, 'a'), (NULL, 0.1, 'a'), (NULL, 0.1, 'a'),"
        " (1, 0, 'a'), (1, 0, 'A'), (1, 0, 'a ')"
    )
    job = make_job(db.source() | COPY, jdbc(target))
    job.run()
    db.sql("DELETE FROM t WHERE a IS NULL LIMIT 1; DELETE FROM t WHERE s = BINARY 'A'")
    db.sql("UPDATE t SET a = 2 WHERE s = BINARY 'a '")
    job.run()
    assert_same(db, target)
    assert target.value("SELECT COUNT(*) FROM t WHERE a IS NULL") == 2


def test_a_bounded_run_makes_the_copy_that_its_last_statement_calls_for(db, target, make_job):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    job = make_job(db.source() | COPY, jdbc(target))
    job.run()
    db.sql("ALTER TABLE t ADD at DATETIME(6) DEFAULT NOW(6)")
    job.run()
    assert_same(db, target)


def test_what_a_copy_loses_of_a_document(db, target, make_job):
    stored = ["DATE'2021-05-01'", "x'CAFE'", "3.1", "3.10", "CAST(3 AS DECIMAL)", "CAST(3 AS UNSIGNED)", "1e0"]
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, j JSON)")
    db.sql("INSERT INTO t VALUES " + ", ".join(f"({n}, JSON_ARRAY({each}))" for n, each in enumerate(stored)))
    make_job(db.source() | COPY, jdbc(target)).run()
    assert_same(db, target)
    types = [name for (name,) in target.sql("SELECT JSON_TYPE(j -> '$[0]') FROM t ORDER BY id")]
    assert types == ["STRING", "STRING", "DOUBLE", "DECIMAL", "INTEGER", "INTEGER", "DOUBLE"]


@pytest.mark.parametrize("image", ["MINIMAL", "NOBLOB"])
def test_unlogged_columns_are_left_alone(db, target, make_job, image):
    columns = "b BLOB, n INT NOT NULL DEFAULT 5, s VARCHAR(9) NOT NULL, at TIMESTAMP(6) DEFAULT NOW(6) ON UPDATE NOW(6)"
    db.sql(f"CREATE TABLE keyed (id INT PRIMARY KEY, {columns}); CREATE TABLE keyless (id INT, {columns})")
    job = make_job(db.source() | COPY, jdbc(target))
    job.run()
    db.sql(f"SET binlog_row_image = {image}")
    for statements in [
        "INSERT INTO $t (id, b, s) VALUES (1, 'one', 'a'), (2, 'two', 'b'), (3, 'three', 'c')",
        "UPDATE $t SET n = 6 WHERE id = 1; UPDATE $t SET id = 4 WHERE id = 2; UPDATE $t SET b = NULL WHERE id = 3",
        "DELETE FROM $t WHERE id = 1; INSERT INTO $t (id, s) VALUES (1, 'd'); UPDATE $t SET s = 'e', at = at",
    ]:
        for table in ("keyed", "keyless"):
            db.sql(statements.replace("$t", table))
        job.run()
        assert_same(db, target)


def test_what_the_target_would_fill_in_itself(db, target, make_job):
    db.sql(
        f"{LAX}; CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, n INT, hidden INT INVISIBLE, v INT AS (n + 1),"
        " s INT AS (n * 2) STORED, r DOUBLE DEFAULT (RAND()), at TIMESTAMP(6) DEFAULT NOW(6) ON UPDATE NOW(6));"
        "INSERT INTO t (id, n, hidden) VALUES (0, 1, 2), (1, 1, 2)"
    )
    job = make_job(db.source() | COPY, jdbc(target))
    job.run()
    assert_same(db, target)
    db.sql("DELETE FROM t WHERE id = 0; INSERT INTO t (id, n) VALUES (0, 2); UPDATE t SET n = n + 1, at = at")
    job.run()
    assert_same(db, target)


def test_text_follows_changes_of_character_set(db, target, make_job):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, a TEXT) CHARSET latin1; INSERT INTO t VALUES (1, 'é')")
    job = make_job(db.source() | COPY, jdbc(target))
    job.run()
    db.sql("ALTER TABLE t DEFAULT CHARSET gbk; ALTER TABLE t ADD b TEXT; INSERT INTO t VALUES (2, '€', '中')")
    db.sql("ALTER TABLE t CONVERT TO CHARACTER SET utf8mb4; INSERT INTO t VALUES (3, '😀', '😀')")
    job.run()
    assert_same(db, target)


@pytest.mark.parametrize("seed", range(2))
def test_random_values(db, target, make_job, seed):
    random, charsets = Random(seed), text_charsets(db)
    kinds = [kind for kind in (random_kind(random, charsets) for _ in range(120)) if kind.definition != "JSON"]
    tables = [RandomTable(db, f"t{n}", random, kinds[n::8]) for n in range(8)]
    job = make_job(db.source() | COPY, jdbc(target))
    for ids in (range(20), range(20, 40)):
        for table in tables:
            table.insert(ids)
            table.update(ids[0], ids[0])
            table.update(ids[1], -ids[1])
        job.run()
        assert_same(db, target)


def test_names_and_values_stay_data_under_every_sql_mode(db, make_mysql, make_job):
    server = make_mysql(options=["--default-time-zone=-04:00", "--character-set-server=gbk", "--autocommit=0"])
    modes = ["", "NO_BACKSLASH_ESCAPES", "ANSI_QUOTES", "PAD_CHAR_TO_FULL_LENGTH", "ANSI", "TRADITIONAL"]
    modes.append("HIGH_NOT_PRECEDENCE,NO_UNSIGNED_SUBTRACTION,TIME_TRUNCATE_FRACTIONAL,IGNORE_SPACE")
    column, texts = quote_name("a`'\"\\ b"), ["'", '"', "\\", "\\'", "`", "\0", "'); DROP TABLE t; --", "/*", "a "]
    for number, mode in enumerate(modes):
        name = f"t`'\"\\; {number}"
        table = quote_name(name)
        db.sql(
            f"CREATE TABLE {table} ({column} VARBINARY(30) PRIMARY KEY, c CHAR(30) DEFAULT '\\\\''', d DATE, r REAL)"
        )
        db.sql(f"{LAX}; CREATE TABLE k{number} (c CHAR(30) COMMENT '\\\\''\"', at TIMESTAMP DEFAULT NOW())")
        db.insert(name, [(text, text, "0000-00-00", 0.1) for text in texts])
        db.sql(f"INSERT INTO k{number} (c) SELECT c FROM {table}")
        target = server.database()
        server.sql(f"SET GLOBAL sql_mode = '{mode}'")
        job = make_job(db.source() | COPY, jdbc(target))
        job.run()
        db.sql(f"ALTER TABLE {table} ADD `e\"` ENUM('\\\\', '''', '\"') NOT NULL DEFAULT ''''")
        db.sql(f"UPDATE {table} SET c = CONCAT(c, c), {column} = CONCAT('x', {column}); DELETE FROM k{number} LIMIT 7")
        db.sql(
            f"SET binlog_row_image = MINIMAL; INSERT INTO {table} ({column}) VALUES (''); SET binlog_row_image = FULL"
        )
        job.run()
        target.sql("SET sql_mode = ''")
        assert_same(db, target)
        db.sql(f"DROP TABLE {table}, k{number}")


@pytest.mark.parametrize("kind", ["STORED", "VIRTUAL"])
def test_generated_values_that_a_lax_session_coerced(db, target, make_job, kind):
    generated = f"day DATE AS (v) {kind}, small TINYINT AS (v + 0) {kind}, KEY (small)"
    db.sql(f"SET sql_mode = ''; CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9), {generated})")
    db.sql("INSERT INTO t (id, v) VALUES (1, '1'), (2, '20270102'), (3, 'x')")
    job = make_job(db.source() | {"startup.mode": "initial"}, jdbc(target))
    job.run()
    db.sql("INSERT INTO t (id, v) VALUES (4, '999'); UPDATE t SET v = 'y' WHERE id = 2; DELETE FROM t WHERE id = 3")
    db.sql("SET binlog_row_image = MINIMAL; UPDATE t SET v = 'z' WHERE id = 1")
    job.run()
    assert_same(db, target)


def test_a_generated_column_is_no_excuse_to_cut_another(db, target, make_job):
    for each, length in ((db, 9), (target, 2)):
        each.sql(f"CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR({length}), g INT AS (id + 1))")
    db.sql("INSERT INTO t (id, v) VALUES (1, 'too long')")
    job = make_job(db.source() | {"startup.mode": "initial"}, jdbc(target, schema_save_mode="IGNORE"))
    assert "too long for column 'v'" in job.run(status=5).stderr and not target.rows("t")
