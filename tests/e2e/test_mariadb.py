"""What only MariaDB writes into a binlog."""

import pytest

from rig import Mysql, replay
from rig.letters import stop_and_skip
from rig.replication import logged_gtids
from rig.workload import CHURN_TABLE, fill

VERSION = "mariadb-10.11"


@pytest.fixture(scope="module")
def server():
    """With MariaDB's default: GTID numbers need not rise."""
    options = ["--log-bin-compress", "--log-bin-compress-min-len=10", "--binlog-row-metadata=FULL"]
    with Mysql(VERSION, options, gtid=False) as server:
        yield server


@pytest.fixture
def db(server):
    with server.database() as database:
        database.sql(CHURN_TABLE)
        yield database


@pytest.fixture
def job(db, make_job):
    job = make_job(db.source())
    job.run()
    return job


def inserted(job):
    return [change["after"]["id"] for change in job.changes() if change["operation"] == "insert"]


def test_compressed_rows_and_statements(db, server, job):
    server.sql("FLUSH BINARY LOGS")
    db.sql("CREATE TABLE g (id INT PRIMARY KEY, at POINT, name TEXT CHARSET latin1, body LONGTEXT)")
    db.sql("INSERT INTO g VALUES (1, POINT(1, 2), 'é', REPEAT('x', 17 << 20))")
    fill(db, "t", 5000)
    db.sql("UPDATE t SET v = id; DELETE FROM g; INSERT INTO g VALUES (2, POINT(3, 4), 'ü', '')")
    logged = {event[2] for event in server.sql("SHOW BINLOG EVENTS IN %s", server.position()[:1])}
    assert sum("compressed" in kind for kind in logged) == 4
    job.run()
    replay(job.changes()).assert_matches(db)


def test_an_alter_in_two_phases_counts_once_and_only_if_it_commits(db, job):
    db.sql("SET binlog_alter_two_phase = ON; INSERT INTO t VALUES (1, 0), (2, 0); ALTER TABLE t ADD a INT")
    with pytest.raises(Exception, match="Duplicate"):
        db.sql("ALTER TABLE t ADD b INT, ADD UNIQUE (v)")
    db.sql("INSERT INTO t VALUES (3, 0, 7)")
    job.run()
    assert [change["operation"] for change in job.changes()] == ["insert", "insert", "ddl", "insert"]
    assert job.changes()[-1]["after"] == {"id": 3, "v": 0, "a": 7}


def test_sequences_are_left_out(db, make_job):
    db.sql("CREATE SEQUENCE early")
    job = make_job(db.source())
    job.run()
    db.sql("CREATE SEQUENCE s; INSERT INTO t VALUES (NEXTVAL(s), NEXTVAL(early)); ALTER SEQUENCE s RESTART 5")
    db.sql("INSERT INTO t VALUES (NEXTVAL(s), 0); DROP SEQUENCE s")
    job.run()
    assert inserted(job) == [1, 5] and len(job.changes()) == 2


def test_numbers_that_fall_hide_nothing(db, job):
    for id, number in enumerate([900, 5, 5]):
        db.sql(f"SET gtid_domain_id = 9, gtid_seq_no = {number}; INSERT INTO t VALUES ({id}, 0)")
        job.run()
    assert inserted(job) == [0, 1, 2]
    # A search by GTID refuses a file in which one server's numbers fall.
    db.sql("FLUSH BINARY LOGS")


def test_a_gtid_position_whose_domains_stand_at_different_places(db, server, job):
    before = logged_gtids(server)
    for id in range(1, 7):
        db.sql(f"SET gtid_domain_id = {20 + id % 2}; INSERT INTO t VALUES ({id}, 0)")
        if id == 3:
            stop = server.position()
        if id == 4:
            server.sql("FLUSH BINARY LOGS")
    job.command("state set", "--gtid", f"{before},20-{server.port}-2,21-{server.port}-1")
    job.source |= {"stop.mode": "specific", "stop.specific-offset": {"file": stop[0], "pos": stop[1]}}
    job.run()
    assert inserted(job) == [3]
    job.source = db.source()
    job.run()
    assert inserted(job) == [3, 5, 6]
    assert job.state()["sinks"][0]["position"]["gtid"] == logged_gtids(server)


def test_gtids_that_are_purged_or_unknown_are_refused(db, server, job):
    seen = logged_gtids(server)
    db.sql("INSERT INTO t VALUES (1, 0); FLUSH BINARY LOGS")
    needed = db.value("SELECT @@last_gtid")
    while len(server.sql("SHOW BINARY LOGS")) > 1:
        server.sql(f"PURGE BINARY LOGS TO '{server.position()[0]}'; DO SLEEP(0.1)")
    assert f"has purged transactions that the job needs, up to {needed}" in job.run(status=5).stderr
    refused = job.command("state set", "--gtid", f"{seen},77-1-5", status=5).stderr
    assert "lacks transactions that the job has passed: 77-1-5" in refused


def test_json_is_a_document(db, job):
    db.sql("""CREATE TABLE j (id INT PRIMARY KEY, doc JSON); INSERT INTO j VALUES (1, '{"a":  [1.50, "é"]}')""")
    db.sql("UPDATE j SET doc = JSON_SET(doc, '$.b', 2)")
    job.run()
    assert job.changes()[-1]["after"]["doc"] == {"a": [1.5, "é"], "b": 2}


def test_an_encrypted_binlog(make_mysql, make_job, tmp_path):
    (tmp_path / "keys").write_text(f"1;{'ab' * 32}\n")
    keys = ["--plugin-load-add=file_key_management", f"--file-key-management-filename={tmp_path / 'keys'}"]
    db = make_mysql(VERSION, [*keys, "--encrypt-binlog"]).database()
    db.sql(CHURN_TABLE)
    job = make_job(db.source() | {"startup.mode": "earliest"})
    for id in range(3):
        db.sql(f"FLUSH BINARY LOGS; INSERT INTO t VALUES ({id}, 0)")
        job.run()
    assert inserted(job) == [0, 1, 2]


def test_equal_server_ids_are_named(db, make_job):
    first = make_job(db.source() | {"server-id": 5400}).start()
    make_job(db.source() | {"server-id": 5400}).start()
    assert first.wait() == 5 and "server-id 5400" in first.stderr


def test_partial_images_fail_the_check(server, job, cleanup):
    server.sql("SET GLOBAL binlog_row_image = NOBLOB")
    cleanup.callback(server.sql, "SET GLOBAL binlog_row_image = FULL")
    assert "REPLACE" in job.command("check", status=3).stdout


def test_a_sessions_partial_update_stops_the_job(db, job):
    db.sql("INSERT INTO t VALUES (1, 1); SET binlog_row_image = MINIMAL; UPDATE t SET v = 2")
    stop_and_skip(job, "an update without the whole row")
    db.sql("REPLACE INTO t (id) VALUES (1)")
    assert "an update without the whole row" in job.run(status=5).stderr
    assert [change["after"]["v"] for change in job.changes()] == [1, 2]
