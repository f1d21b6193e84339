"""The copy beside prepared, huge and undecodable changes, and on tables and keys of rarer kinds."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig import changes_of, local_file, replay
from rig.workload import fill

SMALL_CHUNKS = {"startup.mode": None, "snapshot.split.size": 50}
SLOWLY = {"read_limit.rows_per_second": 2000}


def stop_halfway(job):
    process = job.start()
    job.wait_for_changes(500)
    assert process.stop() == 0
    job.env.pop("read_limit.rows_per_second")


def test_xa_that_is_prepared_before_its_table_has_its_turn(db, make_job):
    for name in ["a", *(f"m{number}" for number in range(12)), "z"]:
        db.sql(f"CREATE TABLE {name} (id INT PRIMARY KEY)")
    fill(db, "a", 2000, "n")
    job = make_job(db.source() | SMALL_CHUNKS, env=SLOWLY)
    process = job.start()
    db.sql("XA START 'turn'; INSERT INTO z VALUES (1); XA END 'turn'; XA PREPARE 'turn'")
    try:
        process.wait_for_log("the copy is complete")
    finally:
        db.sql("XA COMMIT 'turn'")
    replay(job.wait_for_changes(2001)).assert_matches(db)


def test_a_transaction_committed_in_parts_while_a_table_is_read_ahead(db, kafka, make_job):
    for name in "abc":
        db.sql(f"CREATE TABLE {name} (id INT PRIMARY KEY, v INT)")
    fill(db, "b", 20_000)
    fill(db, "c", 40)
    options = {"topic_partitions": 1, "kafka.config": {"transaction.timeout.ms": 2000}}
    job = make_job(db.source() | SMALL_CHUNKS, kafka.sink(db.name, options), env=SLOWLY)
    process = job.start()
    kafka.wait_for_records(db.name, 100)
    db.sql("BEGIN; UPDATE c SET v = 1; INSERT INTO a SELECT * FROM b; COMMIT")
    process.wait_until(lambda: "delivered_changes" in job.state()["sinks"][0]["position"], "a part to be committed")
    process.kill()
    job.env.pop("read_limit.rows_per_second")
    job.sinks = [kafka.sink(db.name)]
    assert "only a part" in job.command("resnapshot", "--tables", "a", status=5).stderr
    job.run()
    replay(changes_of(kafka.read(db.name))).assert_matches(db)


def test_uuid_keys_in_mariadb(make_mysql, make_job):
    db = make_mysql("mariadb-10.11").database()
    db.sql("CREATE TABLE t (id UUID PRIMARY KEY, v INT)")
    fill(db, "t", 2000, "CONCAT(LEFT(MD5(n), 12), 1 + n % 2 * 3, MID(MD5(n), 14, 3), '8', RIGHT(MD5(n), 15)), 0")
    job = make_job(db.source() | SMALL_CHUNKS, env=SLOWLY)
    stop_halfway(job)
    db.sql("UPDATE t SET v = 1")
    job.run()
    assert [row["v"] for row in replay(job.changes()).rows(db.name, "t")] == [1] * 2000


def test_keyless_tables_that_never_stop_changing(make_mysql, make_job):
    db = make_mysql(gtid=False).database()
    db.sql("CREATE TABLE innodb (v INT); CREATE TABLE myisam (v INT) ENGINE = MyISAM")
    db.sql("""CREATE PROCEDURE write_until(deadline DOUBLE) WHILE UNIX_TIMESTAMP(SYSDATE(3)) < deadline DO
                INSERT INTO innodb VALUES (RAND() * 9); INSERT INTO myisam VALUES (RAND() * 9); END WHILE""")
    job = make_job(db.source() | SMALL_CHUNKS)
    with ThreadPoolExecutor() as pool:
        writer = pool.submit(db.sql, f"CALL write_until({time.time() + 1.5})")
        job.run()
        writer.result()
    job.run()
    replay(job.changes()).assert_matches(db)


@pytest.mark.parametrize("row", [1, 2000], ids=["copied", "not_yet_copied"])
def test_an_undecodable_change_becomes_a_dead_letter(make_mysql, make_job, row):
    db = make_mysql("5.7.20").database()
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, e ENUM('a', 'b', '😀') CHARSET utf8mb4)")
    fill(db, "t", 2000, "n, 'a'")
    job = make_job(db.source() | SMALL_CHUNKS, local_file(on_error="dead_letter"), env=SLOWLY)
    stop_halfway(job)
    db.sql(f"UPDATE t SET e = IF(id = {row}, 3, 2) WHERE id IN (1, 2, 2000)")
    job.run()
    labels = {row["id"]: row["e"] for row in replay(job.changes()).rows(db.name, "t")}
    assert (labels[1], labels[2], labels.get(2000)) == (("a", "b", "b") if row == 1 else ("b", "b", None))
    assert job.command("dead-letters", "--json").stdout.count('"cause"') == 1


def test_a_small_table_costs_one_request(db, make_job, make_relay):
    tables = 40
    db.sql(";".join(f"CREATE TABLE t{n} (id INT PRIMARY KEY); INSERT INTO t{n} VALUES (1)" for n in range(tables)))
    relay, requests = make_relay(db.server.port), []
    relay.lose_reply_to = requests.append
    job = make_job(db.source() | {"startup.mode": "snapshot-only", "port": relay.port, "tls": {"mode": "disabled"}})
    job.run()
    replay(job.changes()).assert_matches(db)
    assert [b"LOG STATUS" in request for request in requests if b"FORCE INDEX" in request] == [True] * tables
    assert sum(b"LOG STATUS" in request for request in requests) < 2 * tables
