"""A MySQL target's own foreign keys repeat the cascades that the source does not log, also during a copy."""

from random import Random

import pytest

from rig import local_file
from rig.mirror import assert_same, jdbc, tables_of
from rig.workload import fill, in_background

COPY = {"startup.mode": "initial"}
BOTH = "ON DELETE CASCADE ON UPDATE CASCADE"
ROWS = 1500


def family(db, action=BOTH, child_key="id"):
    db.sql("CREATE TABLE parent (id INT PRIMARY KEY, note INT)")
    link = f"CONSTRAINT link FOREIGN KEY (p) REFERENCES parent (id) {action}"
    db.sql(f"CREATE TABLE child (id INT, p INT, PRIMARY KEY ({child_key}), {link})")
    fill(db, "parent", ROWS)
    fill(db, "child", ROWS, f"n, 1 + n * 7 % {ROWS}")


def slow_copy(db, target, make_job):
    source = db.source() | COPY | {"snapshot.split.size": 50}
    return make_job(source, jdbc(target), env={"read_limit.rows_per_second": 1500})


def stop_amid(job, target, table):
    """Leaves the target with a part of `table`."""
    running = job.start()
    running.wait_until(lambda: table in tables_of(target) and target.value(f"SELECT COUNT(*) FROM {table}"))
    assert running.stop() == 0
    assert 0 < target.value(f"SELECT COUNT(*) FROM {table}") < ROWS
    job.env["read_limit.rows_per_second"] = None


def copy_under(job, db, target, *statements):
    """Runs the whole copy while each of `statements` is repeated, with random ids for {a} and unused ones for {b}."""
    random = Random(1)

    def step(session, number):
        for statement in statements:
            session.sql(statement.format(a=random.randint(1, ROWS), b=random.choice([-number, ROWS + number])))

    with in_background(db, step, pause=0.01):
        copied = job.run().stderr
    job.run()
    assert_same(db, target)
    return copied


@pytest.mark.parametrize("action", [BOTH, "ON DELETE SET NULL ON UPDATE SET NULL"])
def test_only_the_children_of_a_deleted_or_renumbered_parent_change(db, target, make_job, action):
    family(db, action)
    job = make_job(db.source() | COPY, jdbc(target))
    job.run()
    db.sql("UPDATE parent SET note = 1 WHERE id = 1; DELETE FROM parent WHERE id = 2")
    db.sql("UPDATE parent SET id = -3 WHERE id = 3; REPLACE INTO parent VALUES (4, 4)")
    db.sql("BEGIN; DELETE FROM parent WHERE id = 5; INSERT INTO parent VALUES (5, 0); COMMIT")
    db.sql("INSERT INTO child VALUES (-1, 6); DELETE FROM parent WHERE id = 6")
    db.sql("UPDATE parent SET id = -7 WHERE id = 7; INSERT INTO child VALUES (-2, -7)")
    db.sql("SET foreign_key_checks = 0; DELETE FROM parent WHERE id = 8; UPDATE parent SET id = -9 WHERE id = 9")
    job.run()
    assert_same(db, target)
    assert target.sql("SELECT p FROM child WHERE p BETWEEN 1 AND 9 AND p NOT IN (4) ORDER BY p") == [(1,), (8,), (9,)]


def test_the_switch_survives_a_spill_and_xa(db, target, make_job):
    family(db)
    job = make_job(db.source() | COPY, jdbc(target), env={"engine.spill_bytes": 65536, "engine.batch_bytes": 65536})
    job.run()
    db.sql(
        "XA START 'x'; SET foreign_key_checks = 0; DELETE FROM parent WHERE id <= 500; SET foreign_key_checks = 1;"
        + "UPDATE parent SET note = note + 1;" * 8
        + "DELETE FROM parent WHERE id > 1000; XA END 'x'; XA PREPARE 'x'"
    )
    job.run()
    db.sql("XA COMMIT 'x'")
    job.run()
    assert_same(db, target)
    assert target.value("SELECT COUNT(*) FROM child") == 1000


def test_what_a_target_cannot_repeat_fails_the_check(db, target, make_job):
    family(db)
    assert "link" in make_job(db.source("child") | COPY, jdbc(target)).run(status=3).stderr
    assert "link" in make_job(db.source() | COPY, jdbc(target), local_file()).run(status=3).stderr
    target.sql("CREATE TABLE parent (id INT PRIMARY KEY, note INT); CREATE TABLE child (id INT PRIMARY KEY, p INT)")
    for options in ({}, {"schema_save_mode": "IGNORE"}, {"table": "merged"}):
        assert "link" in make_job(db.source() | COPY, jdbc(target, **options)).run(status=3).stderr


def test_a_chain_through_an_uncaptured_table_stops_the_job(db, target, make_job):
    db.sql("CREATE TABLE a (id INT PRIMARY KEY); INSERT INTO a VALUES (1)")
    for table, parent in ("ba", "cb", "dc"):
        db.sql(
            f"CREATE TABLE {table} (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES {parent} (id) ON UPDATE CASCADE)"
        )
        db.sql(f"INSERT INTO {table} VALUES (1)")
    job = make_job(db.source("a", "b", "d") | COPY, jdbc(target))
    job.run()
    db.sql("UPDATE a SET id = 2")
    assert f"reaches {db.name}.d" in job.run(status=5).stderr


def test_the_message_keeps_an_excluded_key_to_itself(db, make_job):
    db.sql("CREATE TABLE parent (id INT PRIMARY KEY, card INT UNIQUE); INSERT INTO parent VALUES (1, 987654321)")
    db.sql("CREATE TABLE child (p INT, CONSTRAINT link FOREIGN KEY (p) REFERENCES parent (card) ON UPDATE CASCADE)")
    job = make_job(db.source() | {"debezium": {"column.exclude.list": r".*\.parent\.card"}})
    job.run()
    db.sql("UPDATE parent SET card = 0")
    stderr = job.run(status=5).stderr
    assert "link" in stderr and "987654321" not in stderr


@pytest.mark.parametrize("action", [BOTH, "ON DELETE SET NULL ON UPDATE SET NULL"])
def test_a_copy_ends_under_steady_cascades_without_starting_again(db, target, make_job, action):
    family(db, action)
    db.sql(f"CREATE TABLE a_keyless (c INT, FOREIGN KEY (c) REFERENCES child (id) {action})")
    fill(db, "a_keyless", 300, "n * 5")
    changes = ["DELETE FROM parent WHERE id = {a}", "UPDATE parent SET id = {b} WHERE id = {a}"]
    touch = "UPDATE child SET id = {b} WHERE id = {a}"
    assert "again:" not in copy_under(slow_copy(db, target, make_job), db, target, *changes, touch)


def test_a_key_that_cascades_move_across_the_frontier(db, target, make_job):
    family(db, child_key="p, id")
    job = slow_copy(db, target, make_job)
    stop_amid(job, target, "child")
    db.sql(f"UPDATE parent SET id = {2 * ROWS} WHERE id = 1; UPDATE parent SET id = 1 WHERE id = {ROWS}")
    assert "child again" in copy_under(job, db, target, "UPDATE parent SET id = {b} WHERE id = {a}")


def test_a_table_that_refers_to_itself(db, target, make_job):
    db.sql("CREATE TABLE node (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES node (id) ON DELETE CASCADE)")
    db.sql("SET foreign_key_checks = 0")
    # Each row of the first third hangs on one of the second, and that on one of the last.
    fill(db, "node", ROWS, f"n, IF(n > {ROWS * 2 // 3}, NULL, n + {ROWS // 3})")
    job = slow_copy(db, target, make_job)
    stop_amid(job, target, "node")
    db.sql(f"SET foreign_key_checks = 1; DELETE FROM node WHERE id = {ROWS * 2 // 3 + 1}")
    job.env["read_limit.rows_per_second"] = 3000
    assert "node again" in copy_under(job, db, target, "DELETE FROM node WHERE id = {a}")


def test_two_tables_that_refer_to_each_other(db, target, make_job):
    family(db)
    db.sql(
        "UPDATE parent SET note = id;ALTER TABLE parent ADD FOREIGN KEY (note) REFERENCES child (id) ON DELETE SET NULL"
    )
    job = slow_copy(db, target, make_job)
    stop_amid(job, target, "child")
    db.sql(f"DELETE FROM parent WHERE id IN (8, {ROWS}); DELETE FROM child WHERE id IN (2, {ROWS - 1})")
    job.env["read_limit.rows_per_second"] = 3000
    copy_under(job, db, target, "DELETE FROM parent WHERE id = {a}", "DELETE FROM child WHERE id = {a}")


def test_a_parent_that_is_copied_again_while_its_child_is_complete(db, target, make_job):
    family(db)
    job = make_job(db.source() | COPY, jdbc(target))
    job.run()
    job.command("resnapshot", "--tables", "parent")
    db.sql("DELETE FROM parent WHERE id = 1; UPDATE parent SET id = -2 WHERE id = 2")
    assert "child again" in job.run().stderr
    assert_same(db, target)


def test_rows_that_wait_for_a_truncate_block_no_cascade(db, target, make_job):
    family(db)
    db.sql(
        "CREATE TABLE strict (p INT PRIMARY KEY, FOREIGN KEY (p) REFERENCES parent (id)); INSERT INTO strict VALUES (1)"
    )
    job = make_job(db.source() | COPY, jdbc(target))
    job.run()
    job.command("resnapshot", "--tables", "strict")
    db.sql("DELETE FROM strict; DELETE FROM parent WHERE id = 1")
    assert "child again" not in job.run().stderr
    assert_same(db, target)


def test_a_parent_that_leaves_the_copied_part_takes_no_children_along(db, target, make_job):
    db.sql("CREATE TABLE parent (id INT PRIMARY KEY, code INT UNIQUE)")
    db.sql("CREATE TABLE child (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES parent (code) ON DELETE CASCADE)")
    fill(db, "parent", ROWS, "n, n")
    fill(db, "child", 3, "n")
    job = make_job(db.source() | COPY | {"snapshot.split.size": 50}, jdbc(target))
    job.run()
    job.command("resnapshot", "--tables", "parent")
    job.env["read_limit.rows_per_second"] = 1000
    running = job.start()
    running.wait_until(lambda: 0 < target.value("SELECT COUNT(*) FROM parent") < ROWS)
    running.stop()
    db.sql(f"UPDATE parent SET id = {2 * ROWS} WHERE id = 1")
    job.env["read_limit.rows_per_second"] = None
    job.run()
    assert_same(db, target)


def test_no_truncate_overtakes_a_statement_that_a_crash_may_have_cut_short(db, target, make_job):
    family(db)
    job = make_job(db.source() | COPY, jdbc(target))
    job.run()
    job.command("resnapshot", "--tables", "child")
    db.sql("ALTER TABLE parent ADD extra INT; DELETE FROM parent WHERE id = 1")
    file, offset = target.server.position()
    job.run()
    assert_same(db, target)
    logged = " ".join(event[5] for event in target.sql("SHOW BINLOG EVENTS IN %s FROM %s", (file, offset)))
    assert logged.index("ALTER TABLE") < logged.index("TRUNCATE TABLE")


def test_rows_that_also_refer_to_an_uncaptured_table_cascade(db, target, make_job):
    outside = "o INT, FOREIGN KEY (o) REFERENCES outside (id), at TIMESTAMP(6) DEFAULT NOW(6) ON UPDATE NOW(6)"
    db.sql(f"""
        CREATE TABLE outside (id INT PRIMARY KEY);
        CREATE TABLE parent (id INT PRIMARY KEY, code CHAR(2) UNIQUE, {outside});
        CREATE TABLE child (p INT, n INT, PRIMARY KEY (p, n), FOREIGN KEY (p) REFERENCES parent (id) {BOTH}, {outside});
        CREATE TABLE grandchild (id INT PRIMARY KEY, p INT, n INT, KEY (o, p), {outside},
            FOREIGN KEY (p, n) REFERENCES child (p, n) ON UPDATE CASCADE ON DELETE SET NULL);
        CREATE TABLE tag (id INT PRIMARY KEY, code CHAR(2), KEY (o, code), {outside},
            FOREIGN KEY (code) REFERENCES parent (code) ON UPDATE SET NULL ON DELETE SET NULL);
        INSERT INTO outside VALUES (1)""")
    fill(db, "parent (id, code, o)", 5, "n, n, 1")
    fill(db, "child (p, n, o)", 10, "1 + n % 5, n, 1")
    fill(db, "grandchild (id, p, n, o)", 10, "n, 1 + n % 5, n, 1")
    fill(db, "tag (id, code, o)", 10, "n, 1 + n % 5, 1")
    captured = ("parent", "child", "grandchild", "tag")
    job = make_job(db.source(*captured) | COPY, jdbc(target))
    job.run()
    db.sql("""
        UPDATE parent SET id = 11 WHERE id = 1; UPDATE parent SET code = 'x' WHERE id = 2;
        DELETE FROM parent WHERE id = 3;
        SET binlog_row_image = MINIMAL; UPDATE parent SET id = 14, code = code WHERE id = 4""")
    job.run()
    assert_same(db, target, *captured)
