"""Each mistake or fault gives its cause and remedy, prints no secret, and leaves the checkpoint where it was."""

import pytest

from rig import Authority, Raw
from rig.mirror import assert_same, jdbc
from rig.workload import CHURN_TABLE, fill


@pytest.fixture
def job(db, make_job):
    db.sql(CHURN_TABLE)
    job = make_job(db.source("t"))
    job.run()
    return job


def assert_refused(job, status, *words):
    before = job.state()
    output = job.run(status=status).stderr
    assert all(word in output for word in (*words, "remedy")), output
    assert str(job.source.get("password", "no password")) not in output
    assert job.state() == before


def test_a_wrong_password(job):
    job.source["password"] = "not-the-s3cret"
    assert_refused(job, 3, "Access denied", "password")


@pytest.mark.parametrize(
    ("grants", "lacking"),
    [("SELECT, REPLICATION CLIENT", "REPLICATION SLAVE"), ("SELECT, REPLICATION SLAVE", "REPLICATION CLIENT")],
)
def test_a_missing_grant(db, mysql, job, grants, lacking):
    mysql.create_user(db.name, mysql.password, grants)
    job.source["username"] = db.name
    assert_refused(job, 3, "GRANT", lacking)
    assert job.command("check", status=3).stdout.count("Access denied") == 1


def test_an_unknown_user(job):
    # Which of two errors MySQL 8.4 gives depends on the name.
    for number in range(8):
        job.source["username"] = f"nobody{number}"
        assert "check the username and password" in job.command("check", status=3).stdout


def test_a_wildcard_among_the_names(db, make_job):
    assert_refused(make_job(db.source("*")), 3, "table-pattern")


@pytest.mark.parametrize(
    ("options", "named"), [(["--skip-log-bin"], ["log_bin", "binlog_format"]), ([], ["binlog_format"])]
)
def test_a_server_without_row_events(make_mysql, make_job, options, named):
    db = make_mysql(options=[*options, "--binlog-format=MIXED"], gtid=False).database()
    assert_refused(make_job(db.source()), 3, *named)


def test_a_damaged_event_on_the_wire(db, mysql, job, make_relay):
    relay = make_relay(mysql.port)
    relay.alter = lambda chunk: chunk.replace(b"\x78\x56\x34\x12", b"\x79\x56\x34\x12")
    job.source |= {"port": relay.port, "tls.mode": "disabled"}
    db.sql("INSERT INTO t VALUES (1, 0x12345678 + 0)")
    assert_refused(job, 5, "checksum", mysql.position()[0])
    relay.alter = None
    job.run()
    assert [change["after"]["v"] for change in job.changes()] == [0x12345678]


def test_a_damaged_file_delivers_what_comes_before(make_mysql, make_job):
    server = make_mysql()
    db = server.database()
    db.sql(CHURN_TABLE)
    job = make_job(db.source())
    job.run()
    db.sql("INSERT INTO t VALUES (1, 0)")
    file, sound_end = server.position()
    db.sql("INSERT INTO t VALUES (2, 0); FLUSH BINARY LOGS")
    with (server.data / file).open("r+b") as log:
        log.seek(sound_end + 200)
        log.write(b"\xff\xff")
    assert f"{file}:{sound_end}" in job.run(status=5).stderr
    assert [change["after"]["id"] for change in job.changes()] == [1]


def test_a_second_process(job):
    first = job.start()
    refused = job.run(status=1).stderr
    assert "already running" in refused and str(first.pid) in refused and first.running


def test_a_state_folder_of_another_job(job, db, make_job):
    assert job.name in make_job(db.source()).run("--state-dir", str(job.state_dir), status=5).stderr


def test_equal_server_ids_are_named_and_defaults_never_clash(db, make_job):
    jobs = [make_job(db.source() | {"server-id": id}) for id in (None, None, 5400, 5400)]
    first, second, evicted, winner = [job.start() for job in jobs]
    assert evicted.wait() == 5 and "server-id 5400" in evicted.stderr
    assert first.running and second.running and winner.running


def test_a_half_open_connection_is_replaced(db, mysql, job, make_relay):
    relay = make_relay(mysql.port)
    job.source |= {"port": relay.port, "read.timeout": "2s"}
    process = job.start()
    relay.freeze()
    db.sql("INSERT INTO t VALUES (1, 0)")
    process.wait_for_log("trying again")
    relay.thaw()
    assert len(job.wait_for_changes(1)) == 1


def test_login_without_tls_or_a_cached_password(db, mysql, job):
    mysql.sql("FLUSH LOCAL PRIVILEGES")
    job.source["tls.mode"] = "disabled"
    assert "without TLS" in job.command("check").stdout


def test_tls_is_verified(db, job, authority, tmp_path):
    job.source["tls"] = {"mode": "verify_identity", "ca_file": authority.ca_file}
    assert "with TLS" in job.command("check").stdout
    job.source["tls"]["ca_file"] = Authority(tmp_path).ca_file
    assert_refused(job, 3, "certificate")


def test_a_password_file_is_read_again_on_reconnect(db, mysql, job, make_relay):
    relay = make_relay(mysql.port)
    mysql.create_user(db.name, "first")
    (job.folder / "secret").write_bytes(b"\xef\xbb\xbffirst\r\n")
    job.source |= {"port": relay.port, "username": db.name, "password": None, "password_file": "secret"}
    job.start()
    mysql.sql(f"ALTER USER {db.name} IDENTIFIED BY 'second'")
    (job.folder / "secret").write_text("second\n")
    relay.cut()
    db.sql("INSERT INTO t VALUES (1, 0)")
    assert len(job.wait_for_changes(1)) == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"tabel-pattern": "x"}, "table-pattern"),
        ({"table-names": None}, "no table is selected"),
        ({"table-names": None, "table-pattern": "("}, "malformed"),
        ({"startup.mode": "specific"}, "startup.specific-offset.file"),
        ({"startup.timestamp": 5}, "no meaning"),
        ({"server-id": "9-1"}, "range"),
        ({"password": Raw("${NO_SUCH_VARIABLE}")}, "NO_SUCH_VARIABLE"),
    ],
)
def test_mistakes_in_the_job_file(db, make_job, options, words):
    job = make_job(db.source("t") | options)
    output = job.run(status=2).stderr
    assert output.startswith(f"{job.path}:3: ") and words in output


def test_a_servers_default_limits_on_queries_cut_nothing(make_mysql, make_job):
    server = make_mysql()
    db, target = server.database(), server.database()
    for name in "abcde":
        db.sql(f"CREATE TABLE {name} (id INT PRIMARY KEY, v INT)")
        fill(db, name, 10)
    job = make_job(db.source() | {"startup.mode": "initial"}, jdbc(target))
    # The test's own sessions are open by now, and keep their settings.
    target.sql("SELECT 1")
    server.sql("SET GLOBAL sql_select_limit = 2, max_join_size = 3")
    job.run()
    db.sql("UPDATE e SET v = 1; UPDATE a SET v = 2")
    job.run()
    assert_same(db, target)
    job.command("verify")
