"""Generated DDL runs on real servers, and the definitions that a job has followed are compared with theirs."""

import contextlib
import itertools
import json
import os
from collections import defaultdict
from random import Random

import pymysql
import pytest

from rig.random_ddl import RandomDdl

SEEDS = range(int(os.environ.get("MILLRACE_DDL_SEEDS", "1")))


def definitions(job):
    """Less what only the log can tell, and what the server prints in its own words."""
    tables = {key: json.loads(text) for key, text in job.state()["sinks"][0]["entries"].items() if ":" in key}
    for table in tables.values():
        for hint in ("empty", "no_triggers", "copy_of", "checks", "options"):
            table.pop(hint, None)
        for column in table.get("columns", []):
            for hint in ("varying", "sql", "was"):
                column.pop(hint, None)
        for index in table.get("indexes", []):
            index.pop("options", None)
        # The order of indexes matters only as far as it picks the key.
        indexes = table.get("indexes", [])
        never_null = {column["name"] for column in table.get("columns", []) if column.get("null") is False}
        unique = (index for index in indexes if index.get("kind") in (0, 1))
        table["key"] = next((key for key in unique if {part["column"] for part in key["parts"]} <= never_null), None)
        indexes.sort(key=lambda index: index["name"])
    return tables


def differences(ours, theirs):
    for part in ours.keys() | theirs.keys():
        if part == "columns":
            yield from ((a, b) for a, b in zip(ours[part], theirs[part], strict=False) if a != b)
        elif ours.get(part) != theirs.get(part):
            yield part, ours.get(part), theirs.get(part)


def attempt(db, statement):
    with contextlib.suppress(pymysql.MySQLError):
        db.sql(statement)
        print(f"{statement} -- {db.value('SELECT @@sql_mode')}")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("version", ["8.4.2", "5.7.20", "8.0.33", "9.6.0"])
def test_followed_definitions_equal_the_servers(make_mysql, make_job, version, seed):
    db = make_mysql(version).database()
    ddl = RandomDdl(db, Random(f"{version} {seed}"))
    job = make_job(db.source())
    job.run()
    for _ in range(4):
        while len(ddl.tables()) < 12:
            attempt(db, ddl.create())
        for table in ddl.tables() * 3:
            if table in ddl.tables():
                attempt(db, ddl.change(table))

        seen = len(job.changes())
        db.sql("SET sql_mode = ''")
        expected = {}
        for table in ddl.tables():
            attempt(db, ddl.insert(table))
            expected[table] = db.rows(table)
            # No later statement can then change a stored value, which would stop the job.
            db.sql(f"TRUNCATE {table}")
        job.run()
        inserted = defaultdict(list)
        for change in job.changes()[seen:]:
            if change["operation"] == "insert":
                inserted[change["table"]].append(change["after"])
        assert inserted == {table: rows for table, rows in expected.items() if rows}

        fresh = make_job(db.source())
        fresh.run()
        followed, adopted = definitions(job), definitions(fresh)
        assert followed.keys() == adopted.keys()
        for key, table in adopted.items():
            if key.startswith("table:") and not followed[key].get("trusted"):
                assert any(column["as"] in ("enum", "set") for column in followed[key]["columns"])
                continue  # CONVERT TO has garbled its labels.
            assert followed[key] == table, f"{key}: {list(differences(followed[key], table))}"


def test_long_columns_beside_a_conversion_are_sized_as_the_server_does(db, make_job):
    job = make_job(db.source())
    job.run()
    olds = ["TINYTEXT", "TEXT", "INT", "VARCHAR(300)", "CHAR(3)", "VARBINARY(300)", "BLOB", "JSON"]
    news = ["TEXT", "TINYBLOB", "BLOB", "BLOB(70000)"]
    for number, (old, new) in enumerate(itertools.product(olds, news)):
        conversion = f"CONVERT TO CHARSET {['binary', 'latin1', 'utf8mb4'][number % 3]}"
        db.sql(f"CREATE TABLE t{number} (a {old}); ALTER TABLE t{number} MODIFY a {new}, ADD b {new}, {conversion}")
    job.run()
    fresh = make_job(db.source())
    fresh.run()
    assert definitions(job) == definitions(fresh)
