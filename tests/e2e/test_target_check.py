"""The pre-check of a MySQL target."""

import pytest

from rig.mirror import jdbc, tables_of
from rig.twins import assert_twins

TABLE = "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)"


def checked(job, status):
    process = job.command("check", status=status)
    return process.stdout + process.stderr


def test_a_check_writes_nothing_and_lists_what_is_not_copied(db, target, make_job):
    db.sql(TABLE + "; CREATE VIEW v AS SELECT 1; CREATE PROCEDURE p() DO 0")
    db.sql("CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW DO 0; CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO DO 0")
    user = f"sees_{db.name}"
    db.server.create_user(user, "pw", "SELECT, REPLICATION SLAVE, REPLICATION CLIENT, TRIGGER, EVENT, EXECUTE")
    job = make_job(db.source() | {"username": user, "password": "pw"}, jdbc(target))
    before = target.server.position()
    report = checked(job, 0)
    assert f"views {db.name}.v; routines {db.name}.p; triggers {db.name}.g; events {db.name}.e" in report
    assert "1 will be created" in report
    assert target.server.position() == before
    assert tables_of(target) == []


def test_a_job_may_not_write_to_what_it_reads(db, make_job):
    db.sql(TABLE)
    own = make_job(db.source(), jdbc(db, schema_save_mode="RECREATE_SCHEMA"))
    own.sinks[0][1]["url"] = f"jdbc:mysql://localhost:{db.server.port}/"
    assert f"the source's own tables: {db.name}.t" in own.run(status=3).stderr
    assert db.sql("SELECT * FROM t") == [(1,)]
    assert "DROP_DATA" not in checked(make_job(db.source(), jdbc(db)), 3)

    captured = make_job(db.source(), jdbc(db, table="copy_of_${table_name}"))
    assert f"would capture what it writes to {db.name}.copy_of_t" in checked(captured, 3)
    checked(make_job(db.source("t"), jdbc(db, table="copy_of_${table_name}")), 0)


def test_a_table_without_a_key_is_pointed_out(db, target, make_job):
    db.sql(TABLE + "; CREATE TABLE bare (v INT)")
    report = checked(make_job(db.source(), jdbc(target)), 0)
    assert f"warn  target tables: {target.name}.bare has no key" in report
    assert report.count("has no key") == 1


def test_a_pattern_leaves_out_the_marks(db, make_job):
    db.sql(TABLE)
    with db.server.database() as target:
        source = db.server.source() | {"table-pattern": f"({db.name}|_millrace)\\..*", "startup.mode": "initial"}
        job = make_job(source, jdbc(target))
        job.run()
        job.run()
        assert_twins(db, target)


def test_triggers_that_would_fire_twice_fail(db, target, make_job):
    db.sql(TABLE)
    target.sql("CREATE TABLE t (id INT PRIMARY KEY); CREATE TRIGGER audit BEFORE INSERT ON t FOR EACH ROW DO 0")
    assert f"audit on {target.name}.t" in checked(make_job(db.source(), jdbc(target)), 3)
    assert "audit on" in checked(make_job(db.source(), jdbc(target, schema_save_mode="IGNORE")), 0)


def test_triggers_that_the_user_cannot_see_fail_unless_the_job_made_the_table(db, target, make_job):
    db.sql(TABLE)
    user = f"user_{target.name}"
    target.sql(f"CREATE USER {user} IDENTIFIED BY 'pw'; GRANT ALL ON _millrace.* TO {user}")
    target.sql(f"GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP ON {target.name}.* TO {user}; {TABLE}")
    job = make_job(db.source() | {"startup.mode": "initial"}, jdbc(target, username=user, password="pw"))
    assert "GRANT TRIGGER" in checked(job, 3)
    target.sql("DROP TABLE t")
    job.run()
    job.run()
    assert_twins(db, target)


def test_grants_count_through_roles_and_patterns(db, target, make_job):
    db.sql(TABLE)
    user, role = f"user_{target.name}", f"role_{target.name}"
    target.sql(f"CREATE USER {user} IDENTIFIED BY 'pw'; CREATE ROLE {role}; GRANT {role} TO {user}")
    target.sql(f"SET DEFAULT ROLE ALL TO {user}")
    job = make_job(db.source() | {"startup.mode": "initial"}, jdbc(target, username=user, password="wrong"))
    assert "Access denied" in checked(job, 3)

    job.sinks = [jdbc(target, username=user, password="pw")]
    target.sql(f"GRANT SELECT, INSERT, UPDATE ON {target.name}.* TO {role}")
    report = checked(job, 3)
    assert f"ALTER, CREATE, DELETE ON `{target.name}`.*" in report
    assert "ON `_millrace`.*" in report
    assert "DDL or a TRUNCATE may stop the job" in report
    target.sql(f"GRANT ALL ON {target.name}.* TO {role}; GRANT ALL ON `\\_mill%`.* TO {role}")
    assert "enough for rows" in checked(job, 0)
    job.run()
    assert_twins(db, target)


@pytest.mark.parametrize("version", ["5.7.20", "mariadb-10.11"])
def test_the_servers_settings_are_checked(db, make_mysql, make_job, version):
    db.sql(TABLE + "; ALTER TABLE t CHARSET latin1, ADD n INT DEFAULT (id + 1)")
    target = make_mysql(version, ["--max-allowed-packet=1M"]).database()
    job = make_job(db.source(), jdbc(target))
    target.sql("SET GLOBAL read_only = ON")
    report = checked(job, 3)
    assert "read_only is ON" in report
    assert "max_allowed_packet is 1048576" in report
    assert ("lacks defaults by expression" in report) == (version == "5.7.20")
