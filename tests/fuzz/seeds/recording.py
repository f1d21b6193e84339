"""Runs the rig's workloads on real servers, and keeps what the servers and the program made of them."""

import contextlib
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random

import pymysql

from rig import Database, Job, Mysql, local_file, scratch_folder
from rig.every_type import COLUMNS
from rig.hard_values import CHARSETS, DOCUMENTS, LAX, NUMBERS, STRINGS, TIMES
from rig.mirror import jdbc
from rig.random_ddl import RandomDdl
from rig.random_tables import random_document

FORMATS = ["change_json", "json", "canal_json", "debezium_json", "maxwell_json"]


@dataclass
class Event:
    kind: int
    flags: int
    body: bytes


@dataclass
class Recording:
    # The events of each step, and whether MariaDB wrote them.
    logs: list[tuple[bool, list[Event]]] = field(default_factory=list)
    # A column's type, and a value as a SELECT prints it.
    values: list[tuple[bytes, bytes]] = field(default_factory=list)
    records: dict[str, list[bytes]] = field(default_factory=dict)
    statements: list[list[bytes]] = field(default_factory=list)
    documents: list[list[Event]] = field(default_factory=list)
    head: bytes = b""
    entries: list[tuple[bytes, bytes]] = field(default_factory=list)


def record() -> Recording:
    recording = Recording()
    with Mysql(options=["--binlog-row-metadata=FULL"]) as server:
        db = server.database("d")
        files = [local_file(name, format=name, **_lossy(name)) for name in FORMATS]
        with Job(scratch_folder(), db.source(), *files) as job:
            job.run()
            _store_values(db, recording)
            job.run(status=None)
            recording.records = {name: (job.folder / name).read_bytes().splitlines() for name in FORMATS}
        _keep_marks(server, recording)
        _edit_documents(db, recording)
        _use_transactions(db, recording)
        _step(db, recording, "SET binlog_transaction_compression = ON; CREATE TABLE z (c TEXT); INSERT z VALUES ('z')")
        _define_at_random(server.database("random"), recording)
    with Mysql("mariadb-10.11", options=["--binlog-row-metadata=FULL"]) as server:
        db = server.database("d")
        _store_values(db, recording)
        _use_transactions(db, recording)
        server.sql("SET GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10")
        server.sql("SET GLOBAL mysql56_temporal_format = OFF")
        old = "CREATE TABLE old (a TIME, b DATETIME, c TIMESTAMP, d TEXT); INSERT old VALUES (1, NOW(), NOW(), 'text')"
        _step(db, recording, old)
        server.sql("SET GLOBAL log_bin_compress = OFF")
        _step(db, recording, "UPDATE old SET a = 2")
    return recording


def _lossy(name: str) -> dict[str, str]:
    return {} if name in ("change_json", "json") else {"lossy_values": "accept"}


def _events(log: bytes) -> Iterator[Event]:
    while log:
        _, kind, _, size, _, flags = struct.unpack_from("<IBIIIH", log)
        yield Event(kind, flags & 0xFF, log[19 : size - 4])
        log = log[size:]


def _step(db: Database, recording: Recording, sql: str) -> list[Event]:
    """A statement that this server refuses ends the step."""
    name, start = db.server.position()
    with contextlib.suppress(pymysql.MySQLError):
        db.sql(sql)
    events = list(_events((db.server.data / name).read_bytes()[start:]))
    recording.logs.append(("mariadb" in str(db.server.flavour.home), events))
    return events


def _store_values(db: Database, recording: Recording) -> None:
    cases = [(declared.split(" ", 1)[1], value) for declared, *values, _ in COLUMNS for value in values]
    cases += [case for case in (*NUMBERS, *STRINGS, *CHARSETS, *TIMES, *DOCUMENTS) if len(case[1]) < 1000]
    db.sql(LAX)
    for number, (kind, value) in enumerate(cases):
        table = f"t{number}"
        change = "DELETE FROM {}" if number % 2 else "UPDATE {} SET id = 3, c = NULL"
        rows = f"INSERT {table} VALUES (1, {value}), (2, {value}); {change.format(table)} WHERE id = 2"
        if _step(db, recording, f"CREATE TABLE {table} (id INT PRIMARY KEY, c {kind}); {rows}"):
            printed = db.sql(f"SELECT CAST(c AS BINARY) FROM {table} WHERE c IS NOT NULL")
            recording.values += [(kind.encode(), text) for (text,) in printed]


def _keep_marks(server: Mysql, recording: Recording) -> None:
    db = server.database("marked")
    db.sql(
        "CREATE TABLE p (id INT PRIMARY KEY, e ENUM('a') DEFAULT 'a', g INT AS (id + 1), CHECK (id > 0), KEY (e));"
        "CREATE TABLE c (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE);"
        "CREATE TABLE r (id INT) COMMENT 'r' PARTITION BY RANGE (id) (PARTITION a VALUES LESS THAN (5))"
    )
    with Mysql() as target, Job(scratch_folder(), db.source() | {"startup.mode": "initial"}, jdbc(target)) as job:
        job.run()
        marks = target.value("SELECT table_schema FROM information_schema.tables WHERE table_name = 'mark_entries'")
        recording.head = target.value(f"SELECT head FROM {marks}.marks").encode()
        recording.entries = target.sql(f"SELECT name, value FROM {marks}.mark_entries")


def _edit_documents(db: Database, recording: Recording) -> None:
    random = Random(1)
    db.sql("CREATE TABLE documents (j JSON); SET binlog_row_value_options = PARTIAL_JSON")
    edits = ["JSON_SET(j, '$.a[last]', 7)", "JSON_REMOVE(j, '$.b', '$.a[0]')", "JSON_REPLACE(j, '$.\"b\"', 'x')"]
    for number in range(45):
        value = f"JSON_OBJECT('a', JSON_ARRAY(1, {random_document(random)}), 'b', 'a longer text')"
        db.sql(f"DELETE FROM documents; INSERT documents VALUES ({value})")
        recording.documents.append(_step(db, recording, f"UPDATE documents SET j = {edits[number % len(edits)]}"))


def _use_transactions(db: Database, recording: Recording) -> None:
    for sql in (
        "CREATE TABLE x (id INT PRIMARY KEY, v INT); CREATE TABLE m (id INT) ENGINE = MyISAM",
        "XA START 'a'; INSERT x VALUES (1, 1); XA END 'a'; XA PREPARE 'a'; XA COMMIT 'a'",
        "XA START 'b'; INSERT x VALUES (2, 1); XA END 'b'; XA PREPARE 'b'; XA ROLLBACK 'b'",
        "BEGIN; INSERT x VALUES (3, 1); SAVEPOINT s; INSERT m VALUES (1); DELETE FROM x; ROLLBACK TO s; COMMIT",
        "SET binlog_row_image = MINIMAL; UPDATE x SET v = 2; SET binlog_row_image = FULL",
        "SET time_zone = '+01:00'; ALTER TABLE x ADD t TIMESTAMP DEFAULT '2020-01-01 00:00:00'",
        "SET binlog_format = STATEMENT; INSERT m VALUES (RAND()); SET binlog_format = ROW",
        "SET gtid_next = 'AUTOMATIC:tag'; DELETE FROM x; SET gtid_next = AUTOMATIC",
    ):
        _step(db, recording, sql)
    db.sql("FLUSH BINARY LOGS")
    first = (db.server.data / db.server.position()[0]).read_bytes()[4:]
    recording.logs.append((recording.logs[-1][0], list(_events(first))[1:]))


def _define_at_random(db: Database, recording: Recording) -> None:
    ddl = RandomDdl(db, Random(1))
    for _ in range(40):
        accepted = []
        for _ in range(8):
            tables = ddl.tables()
            sql = ddl.change(tables[0]) if tables else ddl.create()
            with contextlib.suppress(pymysql.MySQLError):
                db.sql(sql)
                accepted.append(sql.encode())
        recording.statements.append(accepted)
        for table in ddl.tables():
            recording.statements.append([db.sql(f"SHOW CREATE TABLE {table}")[0][1].encode()])
            db.sql(f"SET foreign_key_checks = 0; DROP TABLE {table}")
