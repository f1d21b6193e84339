"""How the Jdbc sink commits: several connections, its mark, its fence, and retries."""

import random
import shutil
import signal

import pytest

from rig import wait_until
from rig.letters import letters
from rig.mirror import assert_same, jdbc, wait_until_same
from rig.workload import CHURN_TABLE, churn, fill


def mirror(db, make_job, sink, **more):
    return make_job(db.source() | {"startup.mode": "initial"}, sink, **more)


@pytest.mark.parametrize(
    ("key", "second"), [("INT", "INT"), ("INT", "INT UNIQUE"), ("VARCHAR(9) COLLATE utf8mb4_general_ci", "INT")]
)
def test_a_backlog_whose_windows_touch_the_same_rows_ends_equal(db, target, make_job, key, second):
    db.sql(f"CREATE TABLE t (id {key} PRIMARY KEY, u {second}, v INT, pad VARCHAR(300))")
    fill(db, "t", 20000, "n, n, 0, REPEAT('x', 300)")
    job = mirror(db, make_job, jdbc(target))
    job.run()
    chance = random.Random(1)
    for number in range(1, 150):
        some = [",".join(f"'{chance.randint(1, 20000)}'" for _ in range(count)) for count in (150, 20, 20)]
        db.sql(
            f"BEGIN; UPDATE t SET v = v + 1 WHERE id IN ({some[0]}); DELETE FROM t WHERE id IN ({some[1]});"
            f"INSERT IGNORE INTO t VALUES {','.join(f'({id}, {id}, {number}, NULL)' for id in some[2].split(','))};"
            "COMMIT"
        )
    job.run()
    assert_same(db, target)


def test_the_mark_in_the_target_serves_when_the_state_folder_is_lost(db, target, make_job):
    db.sql("CREATE TABLE t (v INT); INSERT INTO t VALUES (1)")
    job = mirror(db, make_job, jdbc(target))
    job.run()
    shutil.rmtree(job.state_dir)
    db.sql("INSERT INTO t VALUES (2)")
    job.run()
    assert_same(db, target)


def test_a_mark_that_has_vanished_stops_the_job(db, target, make_job):
    db.sql(CHURN_TABLE)
    job = mirror(db, make_job, jdbc(target, data_save_mode="DROP_DATA"))
    job.run()
    target.sql("DELETE FROM _millrace.marks WHERE job = %s", (job.name,))
    db.sql("INSERT INTO t VALUES (1, 1)")
    assert "has no mark of it" in job.run(status=5).stderr

    job.command("state reset")
    job.run()
    assert_same(db, target)


def test_a_second_process_takes_over_from_a_frozen_one_which_then_leaves(db, target, make_job):
    db.sql("CREATE TABLE t (v INT)")
    first = mirror(db, make_job, jdbc(target))
    second = mirror(db, make_job, jdbc(target), env={"job.name": first.name})
    frozen = first.start()
    wait_until_same(frozen, db, target)
    frozen.signal(signal.SIGSTOP)
    fill(db, "t", 1000, "n")
    successor = second.start()
    wait_until_same(successor, db, target)

    frozen.signal(signal.SIGCONT)
    assert frozen.wait() == 5
    assert "a second process is running the job" in frozen.stderr
    db.sql("INSERT INTO t VALUES (0)")
    wait_until_same(successor, db, target)


def test_cut_and_half_open_connections_double_no_row(db, target, make_job, make_relay):
    db.sql(CHURN_TABLE + "; CREATE TABLE log (v INT)")
    db.sql("CREATE TRIGGER logged AFTER INSERT ON t FOR EACH ROW INSERT INTO log VALUES (1)")
    relay = make_relay(target.server.port)
    sink = jdbc(target, url=f"jdbc:mysql://127.0.0.1:{relay.port}/", **{"read.timeout": "2s"})
    running = mirror(db, make_job, sink).start()
    with churn(db):
        for fault in (relay.cut, relay.freeze, relay.cut, relay.cut):
            seen = target.value("SELECT COUNT(*) FROM log")
            running.wait_until(lambda seen=seen: target.value("SELECT COUNT(*) FROM log") > seen + 20)
            fault()
    wait_until_same(running, db, target)


def test_a_statement_that_outlasts_the_timeout_gets_through(db, target, make_job):
    db.sql(CHURN_TABLE + "; INSERT INTO t VALUES (1, 0)")
    target.sql(CHURN_TABLE + "; CREATE TRIGGER slow BEFORE INSERT ON t FOR EACH ROW SET @slept = SLEEP(2.5)")
    job = mirror(db, make_job, jdbc(target, schema_save_mode="IGNORE", **{"read.timeout": "2s"}))
    assert "gets twice the 2 s" in job.run().stderr
    assert_same(db, target)


def test_a_deadlock_with_another_session_is_retried(db, target, make_job):
    db.sql(CHURN_TABLE + "; INSERT INTO t VALUES (1, 0), (2, 0)")
    running = mirror(db, make_job, jdbc(target)).start()
    wait_until_same(running, db, target)
    target.sql("CREATE TABLE ballast (n INT)")
    with target.session() as other:
        other.sql("BEGIN; SELECT * FROM t WHERE id = 2 FOR UPDATE")
        # The server rolls back the transaction that has written less.
        fill(other, "ballast", 1000, "n")
        db.sql("UPDATE t SET v = 1")
        wait_until(lambda: "Innodb_row_lock_current_waits', '1" in str(target.sql("SHOW STATUS LIKE 'Innodb_row%'")))
        other.sql("SELECT * FROM t WHERE id = 1 FOR UPDATE; ROLLBACK")
    wait_until_same(running, db, target)
    assert "Deadlock found" in running.stderr


def test_a_target_that_turns_read_only_is_waited_for(db, make_mysql, make_job):
    target = make_mysql(options=["--binlog-format=STATEMENT", "--enforce-gtid-consistency=ON"]).database()
    db.sql(CHURN_TABLE + "; INSERT INTO t VALUES (1, 0)")
    running = mirror(db, make_job, jdbc(target)).start()
    wait_until_same(running, db, target)
    target.sql("SET GLOBAL read_only = ON")
    db.sql("UPDATE t SET v = 1")
    running.wait_for_log("make the target writable")
    target.sql("SET GLOBAL read_only = OFF")
    wait_until_same(running, db, target)


def test_names_and_keys_follow_the_options(db, target, make_job):
    db.sql("CREATE TABLE t (code INT NOT NULL, v INT); INSERT INTO t VALUES (1, 0), (2, 0)")
    keys = {"multi_table_config": {"primary_keys": {'"^t$"': ["code"]}}}
    url = f"jdbc:mysql://127.0.0.1:{target.server.port}/{target.name}?rewriteBatchedStatements=true"
    sink = jdbc(target, url=url, database=None, table="${table_name}_copy", tablePrefix="old_", **keys)
    job = mirror(db, make_job, sink)
    job.run()
    target.sql("UPDATE old_t_copy SET v = 5")
    db.sql("UPDATE t SET v = 1 WHERE code = 1; DELETE FROM t WHERE code = 2")
    job.run()
    assert target.sql("SELECT * FROM old_t_copy") == [(1, 1)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"query": "INSERT INTO t VALUES (?)"}, "One statement cannot apply"),
        ({"generate_sink_sql": False}, "generate_sink_sql = false"),
        ({"table": "${tabel_name}"}, "placeholder"),
        ({"data_save_mode": "CUSTOM_PROCESSING"}, "custom_sql"),
        ({"table_options": {"engine": "InnoDB; DROP TABLE t"}}, "table_options"),
    ],
)
def test_options_that_cannot_work_are_refused_by_name(db, target, make_job, options, message):
    assert message in mirror(db, make_job, jdbc(target, **options)).command("check", status=2).stderr


def test_a_new_copy_does_not_remove_the_rows_that_were_appended_to(db, target, make_job):
    db.sql(CHURN_TABLE + "; INSERT INTO t VALUES (1, 0)")
    target.sql(CHURN_TABLE + "; INSERT INTO t VALUES (2, 0)")
    job = mirror(db, make_job, jdbc(target, data_save_mode="APPEND_DATA"))
    job.run()
    job.command("resnapshot")
    assert "rows that data_save_mode keeps" in job.run(status=5).stderr
    assert target.sql("SELECT id FROM t") == [(1,), (2,)]

    job.sinks = [jdbc(target, data_save_mode="DROP_DATA")]
    job.run()
    assert_same(db, target)


@pytest.mark.parametrize(
    ("key", "write"),
    [
        ("PRIMARY KEY", "INSERT INTO t VALUES (2, '10:00:00.5')"),
        ("PRIMARY KEY", "UPDATE t SET at = '10:00:00.5'"),
        ("", "UPDATE t SET at = '10:00:00.5'"),
    ],
)
def test_a_table_that_is_altered_between_two_writes_rounds_no_value(db, target, make_job, key, write):
    db.sql(f"CREATE TABLE t (id INT {key}, at TIME(1))")
    running = mirror(db, make_job, jdbc(target)).start()
    running.wait_for_log("the copy is complete")
    db.sql("INSERT INTO t VALUES (1, '09:00:00')")
    wait_until_same(running, db, target)
    target.sql("ALTER TABLE t MODIFY at TIME")
    db.sql(write)
    assert "was altered, and not by the job" in running.finish(5).stderr
    assert target.sql("SELECT id, CONCAT(at) FROM t") == [(1, "09:00:00")]


def test_a_shard_that_comes_after_an_alter_does_not_hide_it(db, target, make_job):
    db.sql("CREATE TABLE a (id INT PRIMARY KEY, at TIME(1)); CREATE TABLE b LIKE a")
    merging = ("Route", {"rules": [{"from": rf"{db.name}\..*", "table": "t"}]})
    running = mirror(db, make_job, jdbc(target), transforms=[merging]).start()
    running.wait_for_log("the copy is complete")
    db.sql("INSERT INTO a VALUES (1, '09:00:00')")
    wait_until(lambda: target.sql("SHOW TABLES") and target.rows("t"), "the first row")
    target.sql("ALTER TABLE t MODIFY at TIME")
    db.sql("BEGIN; INSERT INTO a VALUES (2, '10:00:00.5'); INSERT INTO b VALUES (3, '11:00:00'); COMMIT")
    assert "was altered, and not by the job" in running.finish(5).stderr
    assert target.sql("SELECT id FROM t") == [(1,)]


def test_rows_that_an_alter_makes_the_target_refuse_are_no_dead_letters(db, target, make_job):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    job = mirror(db, make_job, jdbc(target, on_error="dead_letter"))
    running = job.start()
    running.wait_for_log("the copy is complete")
    db.sql("INSERT INTO t VALUES (1)")
    wait_until_same(running, db, target)
    target.sql("ALTER TABLE t ADD needed INT NOT NULL")
    db.sql("INSERT INTO t VALUES (2)")
    assert "was altered, and not by the job" in running.finish(5).stderr
    assert letters(job) == []


def test_a_generated_key_that_the_target_hides_is_no_drift(db, make_mysql, make_job):
    hidden = ["--sql-generate-invisible-primary-key=ON", "--show-gipk-in-create-table-and-information-schema=OFF"]
    target = make_mysql(options=hidden).database()
    for each in db, target:
        each.sql("CREATE TABLE t (v INT)")
    db.sql("INSERT INTO t VALUES (1)")
    assert "not by the job" not in mirror(db, make_job, jdbc(target)).run().stderr
    assert target.sql("SELECT v FROM t") == [(1,)]


def test_round_trips_to_the_target_do_not_grow_with_its_tables(db, target, make_job, make_relay):
    tables = [f"t{number}" for number in range(60)]
    db.sql(";".join(f"CREATE TABLE {table} (id INT PRIMARY KEY)" for table in tables))
    relay, requests = make_relay(target.server.port), []
    relay.lose_reply_to = requests.append
    job = make_job(db.source(), jdbc(target, url=f"jdbc:mysql://127.0.0.1:{relay.port}/", tls={"mode": "disabled"}))

    def asking_for_definitions():
        return sum(b"SHOW CREATE TABLE" in request for request in requests)

    job.command("check")
    assert asking_for_definitions() < 10
    job.run()
    requests.clear()
    db.sql(";".join(["BEGIN", *(f"INSERT INTO {table} VALUES (1)" for table in tables), "COMMIT"]))
    job.run()
    assert 0 < asking_for_definitions() < 10
    assert_same(db, target)
