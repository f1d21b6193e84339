"""`cutover`, and jobs that run in opposite directions."""

import pytest

from rig import Mysql
from rig.mirror import APPLY_USER, assert_same, jdbc, wait_until_same
from rig.verdicts import verify

COPY = {"startup.mode": "initial"}
TABLES = "CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, v INT); CREATE TABLE bare (v INT)"


@pytest.fixture(scope="module")
def old_server():

    with Mysql() as server:
        yield server


@pytest.fixture
def old(old_server):
    """A database on a server that tests may make read-only."""
    with old_server.database() as database:
        database.sql(TABLES)
        yield database
    old_server.sql("SET GLOBAL read_only = OFF")


def test_a_migration_there_and_back(make_job, old, target):
    old.sql("INSERT INTO t (v) VALUES (1), (2), (3); DELETE FROM t WHERE id = 3; INSERT INTO bare VALUES (1)")
    forward = make_job(old.source() | COPY, jdbc(target))
    back = make_job(target.source() | COPY, jdbc(old))
    running = forward.start()
    wait_until_same(running, old, target)
    refusal = forward.command("cutover", status=5).stderr
    assert "still takes writes" in refusal
    assert "SET GLOBAL super_read_only = ON" in refusal

    # Fills the cache of information_schema, which then lags.
    old.sql("SELECT AUTO_INCREMENT FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE()")
    old.sql("INSERT INTO t (v) VALUES (4); BEGIN; INSERT INTO t VALUES (70, 0); ROLLBACK")
    old.sql("SET GLOBAL super_read_only = ON")
    for _ in range(2):
        assert "has stopped" in forward.command("cutover", "--reverse", back.path).stdout
        assert running.returncode == 0
    assert_same(old, target)

    target.sql("INSERT INTO t (v) VALUES (5); INSERT INTO bare VALUES (2); ALTER TABLE t ADD w INT")
    assert "was cut over before" in forward.command("cutover", "--reverse", back.path, status=4).stdout
    assert "would undo" in forward.command("verify", "--repair", status=5).stderr
    assert target.value("SELECT MAX(id) FROM t") == 71
    old.sql("SET GLOBAL read_only = OFF")
    assert "copied" not in back.run().stderr
    assert_same(target, old)
    verify(back)

    # The first job, run again, has nothing to bring.
    forward.run()
    assert sorted(target.sql("SELECT v FROM bare")) == [(1,), (2,)]
    verify(forward, "--repair")
    old.sql("INSERT INTO t (v, w) VALUES (6, 6)")
    forward.run()
    assert_same(old, target)


@pytest.mark.parametrize("modes", [{}, {"data_save_mode": "DROP_DATA"}, {"schema_save_mode": "RECREATE_SCHEMA"}])
def test_a_reverse_job_spares_the_live_source_until_the_cutover(make_job, old, target, modes):
    old.sql("INSERT INTO t (v) VALUES (1)")
    forward = make_job(old.source() | COPY, jdbc(target, marks_database=f"{target.name}_marks"))
    assert ": 1 row;" in forward.run().stderr
    back = make_job(target.source() | COPY, jdbc(old, **modes))
    for said in (back.command("check", status=3).stdout, back.run(status=3).stderr):
        assert "has not been cut over" in said and "empty it" not in said
    assert old.sql("SELECT v FROM t") == [(1,)]

    old.sql("SET GLOBAL super_read_only = ON")
    forward.command("cutover")
    old.sql("SET GLOBAL read_only = OFF")
    assert "cut over" not in back.command("check", status=0 if modes else 3).stdout


@pytest.mark.parametrize("version", ["5.7.20", "mariadb-10.11"])
def test_a_stopped_job_is_drained_by_the_cutover_itself(make_job, make_mysql, version):
    db, target = make_mysql(version).database(), make_mysql(version).database()
    db.sql(TABLES)
    forward, back = make_job(db.source() | COPY, jdbc(target)), make_job(target.source() | COPY, jdbc(db))
    forward.run()
    db.sql("INSERT INTO t (v) VALUES (1), (2); ALTER TABLE t AUTO_INCREMENT = 50; SET GLOBAL read_only = ON")
    assert "privileged accounts" in forward.command("cutover", "--reverse", back.path).stderr
    target.sql("INSERT INTO t (v) VALUES (3)")
    db.sql("SET GLOBAL read_only = OFF")
    back.run()
    assert db.sql("SELECT * FROM t") == [(1, 1), (2, 2), (50, 3)]


def test_differences_leave_the_job_running(make_job, old, target):
    old.sql("INSERT INTO t (v) VALUES (1)")
    job = make_job(old.source() | COPY, jdbc(target))
    running = job.start()
    wait_until_same(running, old, target)
    target.sql("UPDATE t SET v = 2")
    old.sql("SET GLOBAL super_read_only = ON")
    assert "Nothing was cut over" in job.command("cutover", status=4).stdout
    assert running.running
    verify(job, "--repair")
    job.command("cutover")


def test_a_prepared_transaction_must_be_settled_first(make_job, old, target):
    job = make_job(old.source() | COPY, jdbc(target))
    job.run()
    old.sql("XA START 'late'; INSERT INTO t (v) VALUES (1); XA END 'late'; XA PREPARE 'late'")
    old.server.sql("SET GLOBAL read_only = ON")
    assert "XA RECOVER" in job.command("cutover", status=5).stderr
    old.sql("XA COMMIT 'late'")
    job.command("cutover")
    assert_same(old, target)


def test_a_privileged_write_during_the_cutover_fails_it(make_job, old, target):
    old.sql("INSERT INTO t (v) VALUES (1); ALTER TABLE t AUTO_INCREMENT = 9")
    job = make_job(old.source() | COPY, jdbc(target))
    job.run()
    old.sql("SET GLOBAL read_only = ON")
    waits = "SELECT 1 FROM information_schema.PROCESSLIST WHERE USER = %s AND STATE LIKE '%%metadata lock'"
    target.sql("LOCK TABLES t WRITE")
    cutover = job.spawn("cutover", job.path)
    cutover.wait_until(lambda: target.server.sql(waits, (APPLY_USER,)))
    old.sql("INSERT INTO bare VALUES (1)")
    target.sql("UNLOCK TABLES")
    assert cutover.wait() == 5
    assert "written to during the cutover" in cutover.stderr


def test_a_reverse_job_must_read_the_target(make_job, old, db, target):
    job = make_job(old.source() | COPY, jdbc(target))
    stray = make_job(db.source(), jdbc(old))
    assert "is not the target" in job.command("cutover", "--reverse", stray.path, status=2).stderr


def test_the_reverse_jobs_accounts_are_tried_while_the_source_takes_writes(make_job, old, target):
    forward = make_job(old.source() | COPY, jdbc(target))
    target.server.create_user(target.name, "pw", "SELECT")
    for source, sink, status, words in [
        ({}, {"password": "wrong"}, 5, "Access denied"),
        ({"username": target.name, "password": "pw"}, {}, 3, "REPLICATION CLIENT"),
        ({}, {}, 5, "still takes writes"),
    ]:
        back = make_job(target.source() | source, jdbc(old, **sink))
        assert words in forward.command("cutover", "--reverse", back.path, status=status).stderr


@pytest.mark.parametrize("one_server", [False, True])
def test_opposite_jobs_do_not_echo_and_a_chain_goes_on(make_job, db, target, one_server):
    a, b = db, db.server.database() if one_server else target
    c = db.server.database()
    a.sql(TABLES)
    forward = make_job(a.source() | COPY, jdbc(b))
    there = forward.start()
    wait_until_same(there, a, b)
    back = make_job(b.source(), jdbc(a, data_save_mode="APPEND_DATA")).start()
    onward = make_job(b.source() | COPY, jdbc(c)).start()

    def settle():
        wait_until_same(there, a, b)
        wait_until_same(back, b, a)
        wait_until_same(onward, b, c)

    for number, (side, statement) in enumerate(
        [
            (a, "INSERT INTO bare VALUES (1)"),
            (b, "INSERT INTO bare VALUES (2)"),
            (a, "ALTER TABLE t ADD w INT; CREATE TABLE fresh (id INT PRIMARY KEY); INSERT INTO fresh VALUES (1)"),
            (b, "INSERT INTO fresh VALUES (2); ALTER TABLE t ADD x INT; RENAME TABLE fresh TO stale"),
            (a, "INSERT INTO stale VALUES (3)"),
        ]
    ):
        side.sql(f"{statement}; INSERT INTO t (id) VALUES ({number + 1})")
        settle()
    # A repair is no change of the application's either.
    b.sql("SET sql_log_bin = 0; DELETE FROM bare WHERE v = 1; SET sql_log_bin = 1")
    c.sql("DELETE FROM bare WHERE v = 1")
    verify(forward, "--repair")
    b.sql("INSERT INTO t (id) VALUES (99)")
    settle()
    for side in (a, b, c):
        assert sorted(side.sql("SELECT v FROM bare")) == [(1,), (2,)]
        assert side.sql("SELECT id FROM stale") == [(1,), (2,), (3,)]
