"""Streams and copies a keyspace of two shards."""

import contextlib
import json
import os
import time
import uuid
from random import Random

import pytest

from rig import changes_of, local_file, replay, wait_until
from rig.mirror import jdbc
from rig.workload import fill, in_background

SEED = int(os.environ.get("MILLRACE_SEED", "1"))
INITIAL = {"startup.mode": "initial"}


def test_changes_carry_their_shard(vitess, make_vitess_job, table):
    vitess.ddl(f"CREATE TABLE {table} (id INT PRIMARY KEY, v VARCHAR(9))")
    left, right = (shard.db for shard in vitess.shards)
    left.sql(f"INSERT INTO {table} VALUES (9, 'before')")
    job = make_vitess_job(vitess.source(table))
    job.run()
    assert "current" not in json.dumps(job.state())
    left.sql(f"BEGIN; INSERT INTO {table} VALUES (1, 'a'); UPDATE {table} SET v = NULL WHERE id = 1; COMMIT")
    left.sql(f"BEGIN; INSERT INTO {table} VALUES (3, 'never'); ROLLBACK")
    job.run()
    right.sql(f"INSERT INTO {table} VALUES (2, ''); DELETE FROM {table}")
    job.run()
    job.run()
    changes = job.changes()
    assert list(changes[0]) == ["operation", "database", "table", "binlog_position", "shard", "ts", "before", "after"]
    assert [(c["database"], c["shard"], c["operation"], c["before"], c["after"]) for c in changes] == [
        ("shop", "-80", "insert", None, {"id": 1, "v": "a"}),
        ("shop", "-80", "update", {"id": 1, "v": "a"}, {"id": 1, "v": None}),
        ("shop", "80-", "insert", None, {"id": 2, "v": ""}),
        ("shop", "80-", "delete", {"id": 2, "v": ""}, None),
    ]


def test_kills_during_a_copy_under_writes(vitess, make_vitess_job, table, kafka, target):
    random = Random(SEED)
    keys = {f"{table}_int": "INT", f"{table}_text": "VARCHAR(20)", f"{table}_float": "INT"}
    rows = 6000

    def key(name, number):
        return f"CONCAT(IF({number} % 3, 'k', 'K'), {number})" if name.endswith("text") else number

    vitess.ddl(f"CREATE TABLE {table}_empty (id INT PRIMARY KEY)")
    for name, kind in keys.items():
        value = "FLOAT" if name.endswith("float") else "DOUBLE"
        vitess.ddl(f"CREATE TABLE {name} (id {kind} PRIMARY KEY, v {value}, pad VARCHAR(300))")
        for side, shard in enumerate(vitess.shards):
            fill(shard.db, name, rows, f"{key(name, f'(2 * n + {side})')}, n / 7, REPEAT('x', 300)")

    def writer(side):
        def step(session, number):
            name = random.choice(list(keys))
            one, other, third = (key(name, 2 * random.randrange(rows + 500) + side) for _ in range(3))
            session.sql(
                f"BEGIN; UPDATE {name} SET v = v + 0.001 WHERE id = {one};"
                f"UPDATE IGNORE {name} SET id = {other} WHERE id = {one}; DELETE FROM {name} WHERE id = {third};"
                f"INSERT IGNORE INTO {name} VALUES ({one}, {number} / 3, ''); COMMIT"
            )

        return in_background(vitess.shards[side].db, step)

    source = vitess.source() | INITIAL | {"table-pattern": rf"shop\.{table}_.*"}
    job = make_vitess_job(
        source, local_file(), kafka.sink(table), jdbc(target), env={"read_limit.rows_per_second": 6000}
    )
    interrupted = set()
    with writer(0), writer(1):
        for _ in range(6):
            process = job.start()
            if len(interrupted) < 2:
                job.wait_for_changes(max(interrupted, default=0) + 1)
            time.sleep(random.uniform(0.1, 1.2))
            process.kill()
            interrupted.add(len(job.changes()))
        job.env["read_limit.rows_per_second"] = None
        job.run()
    job.run()
    assert len(interrupted) > 1
    for changes in job.changes(), changes_of(kafka.read(table)):
        assert "truncate" not in {change["operation"] for change in changes}
        vitess.assert_history(changes, *keys)
    assert all(vitess.is_mirrored_in(target, name) for name in [*keys, f"{table}_empty"])


def test_no_table_is_lost_to_a_kill_between_two(vitess, make_vitess_job, table):
    names = [f"{table}_{letter}" for letter in "abcd"]
    for name in names:
        vitess.ddl(f"CREATE TABLE {name} (id INT PRIMARY KEY, v INT)")
        for side, shard in enumerate(vitess.shards):
            fill(shard.db, name, 10, first=100 * side)
    job = make_vitess_job(vitess.source(*names) | INITIAL)
    # A writer's lock keeps the third table's snapshot from starting.
    with vitess.shards[0].db.session() as locker:
        locker.sql(f"LOCK TABLES {names[2]} WRITE")
        process = job.start()
        job.wait_for_changes(40)
        process.kill()
    for name in names:
        vitess.shards[1].db.sql(f"DELETE FROM {name} WHERE id = 101; INSERT INTO {name} VALUES (500, 1)")
    job.run()
    vitess.assert_history(job.changes(), *names)


@pytest.mark.parametrize("columns", ["id2 INT, v FLOAT", "id2 ENUM('z', 'a') NOT NULL, v INT, PRIMARY KEY (id2, v)"])
def test_a_table_without_a_frontier_is_copied_whole(vitess, make_vitess_job, table, columns):
    vitess.ddl(f"CREATE TABLE {table} (pad VARCHAR(200), {columns})")
    values = "REPEAT('x', 200), 1 + n % 2, " + ("n" if "KEY" in columns else "(n DIV 4) / 7")
    for side, shard in enumerate(vitess.shards):
        fill(shard.db, table, 5000, values, first=10000 * side)
    job = make_vitess_job(vitess.source(table) | INITIAL, env={"read_limit.rows_per_second": 1000})
    process = job.start()
    process.wait_until(lambda: job.state()["sinks"][0]["copying"].get(f"shop.{table}"), "a commit of some rows")
    process.kill()
    job.env["read_limit.rows_per_second"] = None
    job.run()
    assert [change["operation"] for change in job.changes()].count("truncate") == 1
    vitess.assert_history(job.changes(), table)


def test_a_transaction_of_many_responses_comes_whole_and_once(vitess, make_vitess_job, table, target):
    vitess.ddl(f"CREATE TABLE {table} (id INT PRIMARY KEY, pad TEXT)")
    small = {"engine": {"batch_bytes": "64KiB", "spill_bytes": "1MiB"}, "read_limit.rows_per_second": 2000}
    job = make_vitess_job(vitess.source(table), local_file(), jdbc(target), env=small)
    process = job.start()
    fill(vitess.shards[0].db, table, 12000, "n, REPEAT('x', 500)")
    vitess.shards[1].db.sql(f"INSERT INTO {table} VALUES (0, '')")
    job.wait_for_changes(100)
    process.kill()
    assert target.value(f"SELECT COUNT(*) FROM {table} WHERE id > 0") in (0, 12000)
    job.env["read_limit.rows_per_second"] = None
    job.run()
    vitess.assert_history(job.changes(), table)
    assert vitess.is_mirrored_in(target, table)


def test_a_restart_of_vtgate_loses_nothing(vitess, make_vtgate, make_vitess_job, table):
    vitess.ddl(f"CREATE TABLE {table} (id INT PRIMARY KEY, v INT)")
    gate = make_vtgate()
    job = make_vitess_job(gate.source(table))
    process = job.start()
    with contextlib.ExitStack() as writers:
        for side, shard in enumerate(vitess.shards):

            def insert(session, number, side=side):
                session.sql(f"INSERT INTO {table} VALUES ({2 * number + side}, 0)")

            writers.enter_context(in_background(shard.db, insert))
        job.wait_for_changes(20)
        gate.process.kill()
        gate.start()
    job.wait_for_changes(len(vitess.rows(table)))
    assert process.stop() == 0
    vitess.assert_history(job.changes(), table)


def test_state_set_and_resnapshot(vitess, make_vitess_job, table):
    vitess.ddl(f"CREATE TABLE {table} (id INT PRIMARY KEY)")
    job = make_vitess_job(vitess.source(table))
    job.run()
    vitess.shards[0].db.sql(f"INSERT INTO {table} VALUES (1)")
    job.command("state set", "--vgtid", vitess.vgtid())
    vitess.shards[1].db.sql(f"INSERT INTO {table} VALUES (2)")
    job.run()
    assert replay(job.changes()).rows("shop", table) == [{"id": 2}]
    for flags in ["--tables", f"shop.{table}"], []:
        job.command("resnapshot", *flags)
        job.run()
        assert [change["operation"] for change in job.changes()[-3:]] == ["truncate", "read", "read"]
        vitess.assert_history(job.changes(), table)


def test_a_newly_selected_table_is_copied(vitess, make_vitess_job, table):
    for name in table, f"{table}_b":
        vitess.ddl(f"CREATE TABLE {name} (id INT PRIMARY KEY)")
        vitess.shards[0].db.sql(f"INSERT INTO {name} VALUES (1)")
    job = make_vitess_job(vitess.source(table) | INITIAL)
    job.run()
    vitess.shards[1].db.sql(f"INSERT INTO {table}_b VALUES (2)")
    job.source |= vitess.source(table, f"{table}_b")
    job.run()
    vitess.assert_history(job.changes(), table, f"{table}_b")


def test_one_shard_alone(vitess, make_vitess_job, table):
    vitess.ddl(f"CREATE TABLE {table} (id INT PRIMARY KEY)")
    for side, shard in enumerate(vitess.shards):
        shard.db.sql(f"INSERT INTO {table} VALUES ({side})")
    job = make_vitess_job(vitess.source(table) | {"shard": "80-", "startup.mode": "snapshot-only"})
    job.command("run")
    assert [(change["shard"], change["after"]) for change in job.changes()] == [("80-", {"id": 1})]


def test_a_run_ends_at_an_empty_transaction(vitess, make_vitess_job, table):
    vitess.ddl(f"CREATE TABLE {table} (id INT PRIMARY KEY)")
    start = {"startup.mode": "specific", "startup.specific-offset.vgtid": vitess.vgtid()}
    db = vitess.shards[0].db
    db.sql(f"INSERT INTO {table} VALUES (1)")
    db.sql(f"SET gtid_next = '{uuid.uuid4()}:1'; BEGIN; COMMIT; SET gtid_next = AUTOMATIC")
    job = make_vitess_job(vitess.source(table) | start)
    job.run()
    db.sql(f"INSERT INTO {table} VALUES (2)")
    job.run()
    vitess.assert_history(job.changes(), table)


def test_another_choice_of_shards_needs_a_new_start(vitess, make_vitess_job, table):
    vitess.ddl(f"CREATE TABLE {table} (id INT PRIMARY KEY)")
    job = make_vitess_job(vitess.source(table) | {"shard": "80-"})
    job.run()
    vitess.shards[0].db.sql(f"INSERT INTO {table} VALUES (1)")
    job.source["shard"] = None
    assert "has read the shards [80-], but now selects [-80, 80-]" in job.run(status=3).stderr
    job.command("resnapshot")
    job.run()
    vitess.assert_history(job.changes(), table)


def test_a_copied_table_takes_the_name_of_one_that_is_not(vitess, make_vitess_job, table, target):
    done, waiting, aside = (f"{table}_{letter}" for letter in "abc")
    db = vitess.shards[0].db
    for name in done, waiting:
        vitess.ddl(f"CREATE TABLE {name} (id INT PRIMARY KEY, v INT)")
        fill(db, name, 10)
    job = make_vitess_job(vitess.source() | INITIAL | {"table-pattern": rf"shop\.{table}_.*"}, jdbc(target))
    with db.session() as locker:
        locker.sql(f"LOCK TABLES {waiting} WRITE")
        process = job.start()
        process.wait_until(lambda: list(job.state()["sinks"][0]["copying"]) == [f"shop.{waiting}"], "the first table")
        process.kill()
    vitess.ddl(f"RENAME TABLE {waiting} TO {aside}, {done} TO {waiting}")
    db.sql(f"DELETE FROM {waiting} WHERE id = 3")
    job.run()
    assert all(vitess.is_mirrored_in(target, name) for name in (waiting, aside))


def test_verify(vitess, make_vitess_job, table, target):
    vitess.ddl(f"CREATE TABLE {table} (id INT PRIMARY KEY, v FLOAT, doc JSON)")
    for side, shard in enumerate(vitess.shards):
        fill(shard.db, table, 500, "n, n / 7, JSON_OBJECT('bb', n, 'c', 1.5)", first=1000 * side)
    job = make_vitess_job(vitess.source(table) | INITIAL, jdbc(target))
    job.run()

    def churn(session, number):
        session.sql(
            f"UPDATE {table} SET v = v + 1 WHERE id = {number % 50}; DELETE FROM {table} WHERE id = {300 + number}"
        )

    with in_background(vitess.shards[0].db, churn):
        wait_until(lambda: not vitess.is_mirrored_in(target, table))
        job.command("verify")
        process = job.start()
        job.command("verify")
        process.stop()
        target.sql(f"UPDATE {table} SET v = 0 WHERE id = 1001; DELETE FROM {table} WHERE id = 1002")
        target.sql(f"INSERT INTO {table} (id) VALUES (5000)")
        report = job.command("verify", "--json", status=4).stdout
    (verdict,) = json.loads(report)["tables"]
    assert (verdict["missing"], verdict["surplus"], verdict["different"]) == (1, 1, 1)
    assert all(str(id_) in report for id_ in (1001, 1002, 5000))
    assert "resnapshot" in job.command("verify", "--repair", status=2).stderr


def test_a_transaction_that_kafka_has_in_part_is_finished_first(vitess, make_vitess_job, table, kafka):
    vitess.ddl(f"CREATE TABLE {table} (id INT PRIMARY KEY, v INT)")
    hurried = kafka.sink(table, {"kafka.config": {"transaction.timeout.ms": 2000}})
    job = make_vitess_job(vitess.source(table), hurried, env={"read_limit.rows_per_second": 500})
    process = job.start()
    fill(vitess.shards[1].db, table, 30000)
    kafka.wait_for_records(table, 1)
    process.kill()
    assert len(kafka.read(table)) < 30000
    vitess.shards[0].db.sql(f"INSERT INTO {table} VALUES (0, 0)")
    job.sinks, job.env["read_limit.rows_per_second"] = [kafka.sink(table)], None
    job.run()
    changes = changes_of(kafka.read(table))
    assert changes[-1]["shard"] == "-80"
    vitess.assert_history(changes, table)


def test_a_key_that_reaches_its_new_shard_first_loses_no_row_in_mysql(vitess, make_vitess_job, table, target):
    vitess.ddl(f"CREATE TABLE {table} (id INT PRIMARY KEY, v INT)")
    left, right = (shard.db for shard in vitess.shards)
    left.sql(f"INSERT INTO {table} VALUES (1, 1)")
    job = make_vitess_job(vitess.source(table) | INITIAL, jdbc(target))
    job.run()
    right.sql(f"INSERT INTO {table} VALUES (1, 2)")
    assert "Duplicate entry" in job.run(status=5).stderr

    left.sql(f"DELETE FROM {table}")
    job.command("resnapshot", "--tables", f"shop.{table}")
    job.run()
    assert target.sql(f"SELECT * FROM {table}") == [(1, 2)]
