"""The jobs whose stored state is kept in tests/stored, and how a server's part of it is saved and put back."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from confluent_kafka import TopicCollection
from pymysql.converters import escape_string

from rig.endpoint import Endpoint
from rig.job import Job, Raw, console, local_file
from rig.kafka import Kafka
from rig.messages import canal_inserts
from rig.mirror import jdbc
from rig.mysql import Mysql
from rig.node import Node
from rig.session import quote_name
from rig.tools import ROOT

FIXTURES = ROOT / "tests/stored"
NODE_READINGS = ["/connections", *(f"/jobs/kept/{rest}" for rest in ("definition", "history", "comparison-schedule"))]
#: A cluster's jobs: one in parts, one that runs whole until its new partition has a record, and one that is paused.
CLUSTER_JOBS = ("divided", "awaiting", "paused")
CLUSTER_TOKEN = "the recorded cluster's token"
MakeJob = Callable[..., Job]


def mysql_job(make_job: MakeJob, server: Mysql, target: Mysql, kafka: Kafka, name: str) -> Job:
    """From the database `shop` to a file, to topics that start with `name`, and to `copy` in `target`."""
    lenient: dict[str, Any] = {"on_error": "dead_letter"}
    return make_job(
        server.source() | {"database-names": ["shop"], "startup.mode": "initial"},
        local_file(**lenient),
        kafka.sink(name, lenient | {"marks_topic": f"{name}-marks"}),
        jdbc(target, database="copy", **lenient),
        env={"job.name": "stored"},
    )


def at_least_once_job(make_job: MakeJob, server: Mysql) -> Job:
    """Run it with `through`: the URL names the sink, and so cannot have an endpoint's port."""
    source = server.source() | {"table-names": ["shop.b"], "startup.mode": "initial"}
    return make_job(source, ("Http", {"url": "http://127.0.0.1:1/"}), console(), env={"job.name": "stored"})


def through(endpoint: Endpoint) -> dict[str, str]:
    return {"http_proxy": endpoint.origin, "no_proxy": ""}


def kafka_job(make_job: MakeJob, kafka: Kafka, name: str) -> Job:
    source = kafka.source(f"{name}-in", {"format": "canal_json", "start_mode": "earliest"})
    return make_job(source, local_file(), plugin="Kafka", env={"job.name": "stored"})


def vitess_job(make_job: MakeJob, source: dict[str, Any]) -> Job:
    return make_job(source | {"startup.mode": "initial"}, local_file(), plugin="Vitess-CDC", env={"job.name": "stored"})


def spread_job(make_job: MakeJob, name: str, job: str, topic: str = "") -> Job:
    """From `feed`'s topic to one that starts with spread-NAME, on the brokers in the variable KAFKA."""
    brokers = {"bootstrap.servers": Raw("${KAFKA}")}
    source = brokers | {"topic": f"{job}-{name}", "format": "canal_json", "partitioned_by_key": True}
    sink = brokers | {"topic": topic or f"spread-{name}-{job}", "marks_topic": f"spread-{name}-marks"}
    return make_job(source, ("Kafka", sink), plugin="Kafka", env={"job.name": job, "spread": True})


def feed(kafka: Kafka, topic: str, *ids: int) -> None:
    """Gives each partition one of the rows, the same to the millisecond on every day."""
    if topic not in kafka.topics():
        kafka.create_topic(topic, len(ids), {"retention.ms": "-1"})
    for partition, number in enumerate(ids):
        kafka.produce(topic, canal_inserts(number), partition, timestamp=1_700_000_000_000 + number)


def topic_id(kafka: Kafka, topic: str) -> str:
    return str(kafka.admin.describe_topics(TopicCollection([topic]))[topic].result().topic_id)


def furnish(node: Node, make_job: MakeJob, password: str | Raw) -> None:
    """Gives a node one of each kind of record. The job is paused, and so reaches no server."""
    login = {"hostname": "127.0.0.1", "port": 1, "username": "cdc"}
    source = login | {"password": password, "table-names": ["shop.a"]}
    sink = "Jdbc", {"url": "jdbc:mysql://127.0.0.1:1/", "username": "apply"}
    job = make_job(source, sink, env={"job.name": "kept"})
    node.apply(job, wait_for="paused", paused=True)
    job.source["table-names"] = ["shop.a", "shop.b"]
    node.apply(job, wait_for="paused")
    secret = {"variable": password[2:-1]} if isinstance(password, Raw) else password
    node.api("PUT", "/connections/shop", {"kind": "mysql", "options": login | {"password": secret}})
    node.api("PUT", "/jobs/kept/comparison-schedule", {"at_zero_delay": True, "every_seconds": 86400})
    node.api("PUT", "/jobs/kept/alerts", {"rules": {"lag_seconds": 77}})


def node_readings(node: Node) -> dict[str, Any]:
    readings = {path: node.api("GET", path) for path in NODE_READINGS}
    return readings | {"alerts": node.api("GET", "/jobs/kept/alerts")["rules"], "state": node.status("kept")["state"]}


def copy_state(source: Path, destination: Path) -> None:
    """Less what RocksDB and the program make anew."""
    made_anew = shutil.ignore_patterns("OPTIONS-*", "LOCK", "lock", "token", "run-*", "job.conf")
    shutil.copytree(source, destination, ignore=made_anew, dirs_exist_ok=True)


def _literal(value: Any) -> str:
    if isinstance(value, bytes):
        return f"X'{value.hex()}'"
    return "NULL" if value is None else f"'{escape_string(str(value))}'"


def dump_databases(server: Mysql, *databases: str) -> str:
    """SQL that makes an empty server the successor of this one."""
    lines = ["SET sql_log_bin = 0"]
    for database in databases:
        lines += [f"CREATE DATABASE {database}", f"USE {database}"]
        for (name,) in server.sql(f"SHOW TABLES FROM {database}"):
            table = f"{database}.{quote_name(name)}"
            lines.append(server.sql(f"SHOW CREATE TABLE {table}")[0][1])
            if rows := [f"({', '.join(map(_literal, row))})" for row in server.sql(f"SELECT * FROM {table}")]:
                lines.append(f"INSERT INTO {table} VALUES\n" + ",\n".join(rows))
    lines += ["RESET BINARY LOGS AND GTIDS", f"SET GLOBAL gtid_purged = '{server.gtid_executed()}'"]
    return ";\n".join([*lines, "SET sql_log_bin = 1"]) + "\n"


def dump_topics(kafka: Kafka, prefix: str) -> str:
    """A line for each record."""

    def text(data: bytes | None) -> str | None:
        return None if data is None else data.decode("latin-1")

    return "".join(
        json.dumps([topic, record.offset, text(record.key), text(record.value)]) + "\n"
        for topic in sorted(kafka.topics())
        if topic.startswith(prefix)
        for record in kafka.read(topic)
    )


def restore_topics(kafka: Kafka, dump: str) -> None:
    """Marks refer to offsets, so records of another job fill the gaps that transactions left in a marks topic."""
    producer = kafka.producer()
    ends: dict[str, int] = {}
    for topic, offset, *texts in map(json.loads, dump.splitlines()):
        if topic not in ends:
            kafka.create_topic(topic, config={"cleanup.policy": "compact" if "-marks" in topic else "delete"})
        for _ in range(ends.get(topic, 0), offset if topic.endswith("-marks") else 0):
            producer.produce(topic, key=b'["another","job"]')
        key, value = (None if text is None else text.encode("latin-1") for text in texts)
        producer.produce(topic, value, key)
        ends[topic] = offset + 1
    assert producer.flush(60) == 0
