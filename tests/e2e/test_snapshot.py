"""The copy of existing rows, merged with the binlog into one true history."""

import random
import time

import pytest

from rig import Mysql, changes_of, console, parse_lines, replay
from rig.workload import CHURN_TABLE, fill, in_background

SMALL_CHUNKS = {"startup.mode": None, "snapshot.split.size": 50}
SLOWLY = {"read_limit.rows_per_second": 2000}

# Each kind of key: its columns, and SQL for their values as functions of the number n.
KEYS = {
    "integer": ("a INT, PRIMARY KEY (a)", "n"),
    "sparse": ("a BIGINT, PRIMARY KEY (a)", "IF(n % 100 = 0, (1 << 62) + n, n * n * (1 - n % 2 * 2))"),
    "unsigned": ("a BIGINT UNSIGNED, PRIMARY KEY (a)", "18446744073709551615 - n"),
    "one_tenant": ("a INT, b INT, PRIMARY KEY (a, b)", "7, n"),
    "descending": ("a INT, b INT, PRIMARY KEY (a, b DESC)", "n % 3, n"),
    "general_ci": (
        "a VARCHAR(20) COLLATE utf8mb4_general_ci, PRIMARY KEY (a)",
        "CONCAT(ELT(1 + n % 7, 'a', 'B', 'c', 'D', 'é', 'F', 'a\\t'), n)",
    ),
    "text_then_number": ("a CHAR(2), b INT, PRIMARY KEY (a, b)", "ELT(1 + n % 4, 'ß', 'SS', 'é', 'Z'), n"),
    "gbk": ("a VARCHAR(9) CHARSET gbk, PRIMARY KEY (a)", "CONCAT(CHAR(0xB0A1 + n % 90 USING gbk), n)"),
    "binary": ("a BINARY(16), PRIMARY KEY (a)", "UNHEX(MD5(n))"),
    "enum": ("a ENUM('z', 'm', 'a'), b BIT(64), PRIMARY KEY (a, b)", "1 + n % 3, n << 50"),
    "decimal": ("a DECIMAL(30, 5), PRIMARY KEY (a)", "(1 - n % 2 * 2) * (100000000000000000000000 + n * 0.00001)"),
    "time": (
        "a DATE, b TIME(1), PRIMARY KEY (a, b)",
        "ELT(1 + n % 3, '0000-00-00', '2021-02-31', '2021-05-00'), SEC_TO_TIME((n - 1500) * 300.5)",
    ),
    "unique": ("a INT NOT NULL, UNIQUE (a)", "n"),
    "prefix": ("a TEXT, PRIMARY KEY (a(20))", "MD5(n)"),
    "none": ("a FLOAT", "n % 10 / 10"),
}


def random_writes(db, key, seed, ddl=False):
    """Inserts, updates, deletes and key changes all over the table `t`, whose rows are numbered by `n`."""
    chance = random.Random(seed)
    names = ["a", "b"] if "b " in KEYS[key][0].split("PRIMARY")[0] else ["a"]
    unused = list(range(2001, 9000))
    chance.shuffle(unused)

    def insert(n):
        columns = ", ".join(names)
        return f"INSERT INTO t ({columns}, n, v) SELECT {KEYS[key][1]}, n, 0 FROM (SELECT {n} AS n) numbers"

    def step(session, number):
        a, b, c = (chance.randint(1, 2000) for _ in range(3))
        moved = unused.pop()
        new_key = ", ".join(f"t.{name} = s.{name}" for name in names)
        columns = ", ".join(names)
        session.sql(
            f"SET sql_mode = 'ALLOW_INVALID_DATES'; BEGIN; {insert(unused.pop())};"
            f"UPDATE t SET v = v + 1 WHERE n BETWEEN {a} AND {a + 20}; DELETE FROM t WHERE n = {b};"
            f"UPDATE t, (SELECT {KEYS[key][1]} FROM (SELECT {moved} AS n) numbers) s ({columns})"
            f" SET {new_key}, t.n = {moved} WHERE t.n = {c}; {'ROLLBACK' if number % 9 == 0 else 'COMMIT'}"
        )
        if ddl and number % 25 == 0:
            session.sql(chance.choice(["ALTER TABLE t FORCE, ALGORITHM = COPY", "ALTER TABLE t COMMENT 'x'"]))

    return in_background(db, step, pause=0.002)


def make_table(db, key):
    db.sql(f"SET sql_mode = 'ALLOW_INVALID_DATES'; CREATE TABLE t ({KEYS[key][0]}, n INT, v INT, KEY (n))")
    fill(db, "t", 2000, f"{KEYS[key][1]}, n, 0")


def operations(job):
    return [change["operation"] for change in job.changes()]


def assert_true_history(changes, db):
    replay(changes, {"t": ["n"]}).assert_matches(db)


@pytest.mark.parametrize("key", KEYS)
def test_any_key_under_writes(db, make_job, key):
    make_table(db, key)
    job = make_job(db.source() | SMALL_CHUNKS, env={"read_limit.rows_per_second": 6000})
    with random_writes(db, key, seed=1):
        job.run()
    job.run()
    assert "read" in operations(job) and "truncate" not in operations(job)
    assert_true_history(job.changes(), db)


@pytest.mark.parametrize(
    "options",
    [["--gtid-mode=ON", "--enforce-gtid-consistency=ON"], ["--performance-schema=ON"], []],
    ids=["gtids", "commit_locks", "row_locks"],
)
def test_kills_ddl_and_commits_that_are_slow_to_show(make_job, options):
    # A commit that waits for a replica's acknowledgement is in the binlog long before a read can see it.
    semisync = ["--plugin-load=semisync_source.so", "--rpl-semi-sync-source-timeout=30"]
    with Mysql(gtid=False, options=options + semisync) as server:
        db = server.database()
        make_table(db, "general_ci")
        job = make_job(db.source() | SMALL_CHUNKS, env=SLOWLY)
        chance = random.Random(2)

        def wait_again(session, _):
            session.sql("SET GLOBAL rpl_semi_sync_source_enabled = 0; SET GLOBAL rpl_semi_sync_source_enabled = 1")

        with random_writes(db, "general_ci", seed=2, ddl=True), in_background(db, wait_again, pause=0.05):
            for _ in range(8):
                process = job.start()
                time.sleep(chance.uniform(0, 0.2))
                assert process.running, process.describe()
                process.kill()
            job.env.pop("read_limit.rows_per_second")
            job.run()
        job.run()
        assert "truncate" not in operations(job)
        assert_true_history(job.changes(), db)


def test_kills_during_a_copy_to_kafka(db, kafka, make_job):
    make_table(db, "integer")
    job = make_job(db.source() | SMALL_CHUNKS, kafka.sink(db.name, {"topic_partitions": 1}), env=SLOWLY)
    with random_writes(db, "integer", seed=3):
        for _ in range(4):
            process = job.start()
            time.sleep(0.2)
            process.kill()
    job.env.pop("read_limit.rows_per_second")
    job.run()
    assert_true_history(changes_of(kafka.read(db.name)), db)


def test_a_quiet_copy_emits_only_reads_with_parents_first(db, make_job):
    db.sql(
        "CREATE TABLE z (id INT PRIMARY KEY); CREATE TABLE empty_one (id INT PRIMARY KEY); CREATE TABLE keyless (v INT)"
    )
    db.sql("CREATE TABLE a (id INT PRIMARY KEY, z INT, hidden INT INVISIBLE, FOREIGN KEY (z) REFERENCES z (id))")
    fill(db, "z", 30_000, "n")
    db.sql("INSERT INTO a VALUES (1, 1); INSERT INTO keyless VALUES (NULL), (NULL)")
    job = make_job(db.source() | {"startup.mode": "snapshot-only", "stop.mode": "never"})
    assert "the copy is complete" in job.run().stderr
    db.sql("INSERT INTO z VALUES (0)")
    job.run()
    assert set(operations(job)) == {"read"}
    assert [change["table"] for change in job.changes()] == ["z"] * 30_000 + ["a", "keyless", "keyless"]
    assert job.changes()[30_000]["after"] == {"id": 1, "z": 1, "hidden": None}


def test_it_takes_no_lock_and_outlives_the_binlog(make_mysql, make_job):
    server = make_mysql()
    db = server.database()
    make_table(db, "integer")
    job = make_job(db.source() | SMALL_CHUNKS, env=SLOWLY)
    with db.session() as writer:
        writer.sql("BEGIN; UPDATE t SET v = 5")
        process = job.start()
        job.wait_for_changes(100)
        server.sql("FLUSH BINARY LOGS")
        newest = server.position()[0]
        process.wait_until(lambda: job.state()["sinks"][0]["position"]["file"] == newest, "the new file")
        assert process.stop() == 0
        server.sql(f"PURGE BINARY LOGS TO '{newest}'")
        job.run()
        writer.sql("COMMIT")
    job.run()
    assert operations(job) == ["read"] * 2000 + ["update"] * 2000
    assert_true_history(job.changes(), db)


def test_progress_is_shown(db, make_job):
    make_table(db, "integer")
    job = make_job(db.source() | SMALL_CHUNKS, env={"read_limit.rows_per_second": 200})
    process = job.start()
    job.wait_for_changes(50)
    assert process.stop() == 0
    assert job.state()["sinks"][0]["copying"] == {f"{db.name}.t": len(job.changes())}


@pytest.mark.parametrize(
    ("statement", "copies_again"),
    [
        ("ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (n)", True),
        ("ALTER TABLE t ADD c DATETIME DEFAULT NOW()", True),
        ("RENAME TABLE t TO u", True),
        ("ALTER TABLE t ADD INDEX (v)", False),
    ],
)
def test_ddl_in_the_middle_of_a_copy(db, make_job, statement, copies_again):
    make_table(db, "integer")
    job = make_job(db.source() | SMALL_CHUNKS, env=SLOWLY)
    process = job.start()
    job.wait_for_changes(100)
    assert process.stop() == 0
    db.sql(statement)
    job.env.pop("read_limit.rows_per_second")
    job.run()
    assert operations(job).count("truncate") == copies_again
    replay(job.changes(), {"t": ["n"], "u": ["n"]}).assert_matches(db)


@pytest.mark.parametrize("statement", ["TRUNCATE t", "DROP TABLE t; CREATE TABLE t (a INT PRIMARY KEY, n INT, v INT)"])
def test_a_table_emptied_in_the_middle_of_its_copy(db, make_job, statement):
    make_table(db, "integer")
    job = make_job(db.source() | SMALL_CHUNKS, env=SLOWLY)
    job.start()
    job.wait_for_changes(100)
    db.sql(f"{statement}; INSERT INTO t VALUES (1999, 0, 0)")
    job.processes[-1].wait_until(lambda: "insert" in operations(job), "the new row")
    assert job.processes[-1].stop() == 0
    job.run()
    assert operations(job)[-2:] in (["truncate", "insert"], ["ddl", "insert"])


def test_partial_images_during_a_copy(db, make_job):
    make_table(db, "integer")
    job = make_job(db.source() | SMALL_CHUNKS, env=SLOWLY)

    def update(session, number):
        session.sql(f"SET binlog_row_image = MINIMAL; UPDATE t SET v = v + 1 WHERE a = {number * 37 % 2000}")

    with in_background(db, update, pause=0.002):
        job.run()
    job.run()
    rows = {}
    for change in job.changes():
        rows.setdefault((change["before"] or change["after"])["a"], {}).update(change["after"])
    assert list(rows.values()) == sorted(db.rows("t"), key=lambda row: list(rows).index(row["a"]))


def test_large_rows_are_read_in_bounded_chunks(db, make_job):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, body LONGTEXT)")
    fill(db, "t", 3000, "n, REPEAT('x', IF(n BETWEEN 2500 AND 2600, 300000, 1))")
    job = make_job(db.source() | {"startup.mode": "initial"})
    job.run()
    replay(job.changes()).assert_matches(db)


def test_an_added_table_is_copied_while_the_others_stream(db, make_job):
    db.sql(f"{CHURN_TABLE}; CREATE TABLE added LIKE t")
    fill(db, "added", 2000)
    job = make_job(db.source("t") | SMALL_CHUNKS, env=SLOWLY)
    job.run()
    db.sql("UPDATE added SET v = 1 WHERE id < 9; ALTER TABLE added ADD w INT")
    job.source |= db.source("t", "added") | SMALL_CHUNKS
    process = job.start()
    job.wait_for_changes(50)
    db.sql("INSERT INTO t VALUES (1, 0)")
    job.wait_for_changes(2002)
    assert process.stop() == 0
    assert operations(job)[-1] == "read" and "truncate" not in operations(job)
    replay(job.changes()).assert_matches(db)


def test_a_table_that_was_left_out_for_a_while_is_copied_again(db, make_job):
    db.sql(f"{CHURN_TABLE}; CREATE TABLE other LIKE t; INSERT INTO other VALUES (1, 0)")
    job = make_job(db.source("t", "other") | SMALL_CHUNKS)
    for tables in (["t", "other"], ["t"], ["t", "other"]):
        job.source |= db.source(*tables) | SMALL_CHUNKS
        db.sql("UPDATE other SET v = v + 1")
        job.run()
    assert operations(job) == ["read", "truncate", "read"]
    replay(job.changes()).assert_matches(db)


def test_rows_that_await_a_new_copy_go_before_other_tables_move_on(db, make_job):
    db.sql(f"{CHURN_TABLE}; CREATE TABLE other LIKE t; INSERT INTO t VALUES (1, 0)")
    job = make_job(db.source() | SMALL_CHUNKS)
    job.run()
    db.sql("UPDATE t SET v = 1; INSERT INTO other VALUES (1, 0)")
    job.command("resnapshot", "--tables", f"{db.name}.t")
    job.run()
    assert operations(job) == ["read", "truncate", "insert", "read"]
    replay(job.changes()).assert_matches(db)


def test_a_new_table_is_streamed_and_a_renamed_one_copied(db, mysql, make_job):
    job = make_job(db.source() | SMALL_CHUNKS)
    with mysql.database() as elsewhere:
        elsewhere.sql(f"{CHURN_TABLE}; INSERT INTO t VALUES (1, 0)")
        job.run()
        db.sql(f"CREATE TABLE made (id INT PRIMARY KEY) SELECT 1 AS id; RENAME TABLE {elsewhere.name}.t TO t")
    job.run()
    job.run()
    assert operations(job) == ["ddl", "insert", "ddl", "truncate", "read"]
    replay(job.changes()).assert_matches(db)


def test_resnapshot_is_the_way_out(make_mysql, make_job):
    server = make_mysql()
    db = server.database()
    db.sql(f"{CHURN_TABLE}; CREATE TABLE other LIKE t; INSERT INTO t VALUES (1, 0); INSERT INTO other VALUES (1, 0)")
    job = make_job(db.source(), console())
    job.run()
    db.sql("ALTER TABLE t ADD c DATETIME DEFAULT NOW()")
    assert f"resnapshot --tables {db.name}.t" in job.run(status=5).stderr
    assert "no table nope" in job.command("resnapshot", "--tables", "nope", status=2).stderr
    job.command("resnapshot", "--tables", f"{db.name}.t")
    replay(parse_lines(job.run().stdout)).assert_matches(db, "t")

    db.sql("SET sql_log_bin = 0; ALTER TABLE other ADD w INT; SET sql_log_bin = 1; UPDATE other SET w = 1")
    assert "resnapshot" in job.run(status=5).stderr
    db.sql("FLUSH BINARY LOGS; DELETE FROM t")
    server.sql(f"PURGE BINARY LOGS TO '{server.position()[0]}'")
    job.command("resnapshot")
    changes = parse_lines(job.run().stdout)
    assert [change["operation"] for change in changes] == ["truncate", "truncate", "read"]
    replay(changes).assert_matches(db)


def test_a_row_that_console_printed_before_a_crash_in_the_copy_does_not_outlive_its_deletion(db, make_job):
    db.sql(CHURN_TABLE)
    fill(db, "t", 300)
    job = make_job(db.source("t") | {"startup.mode": "initial"}, console(**{"log.print.delay.ms": 50}))
    first = job.start()
    first.wait_until(lambda: first.stdout.count("\n") >= 2)
    first.kill()
    db.sql("DELETE FROM t WHERE id = 1")
    job.sinks = [console()]
    printed = parse_lines(first.stdout) + parse_lines(job.run().stdout)
    present = set()
    for change in printed:
        present = set() if change["operation"] == "truncate" else present | {change["after"]["id"]}
    assert present == set(range(2, 301))
    assert not job.run().stdout
