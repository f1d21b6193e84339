"""Records what this build stores. A release that adds a format keeps the result, and never records it again.

FORMAT=2 ./dev e2e tests/stored/record.py

`newer/` stands for a later release's database: ldb --db=newer --create_if_missing put format 99
"""

import json
import os

from rig import Raw, stored
from rig.cluster import Cluster
from rig.endpoint import Endpoint
from rig.etcd import Etcd
from rig.letters import HIDDEN, hide_label, letters
from rig.messages import canal_ddl, canal_inserts
from rig.spread import wait_for_parts
from rig.workload import fill

NAME = f"format-{os.environ['FORMAT']}"
FOLDER = stored.FIXTURES / NAME


def save(name, value):
    (FOLDER / name).write_text(json.dumps(value, indent=1, default=str) + "\n")


def save_job(name, job):
    stored.copy_state(job.state_dir, FOLDER / name / "state")
    if job.output.exists():
        (FOLDER / name / job.output.name).write_bytes(job.output.read_bytes())
    save(f"{name}/shown.json", {"state": job.state(), "letters": letters(job)})


def save_keys(name, cluster):
    contents = {key.removeprefix(cluster.prefix): value for key, value in cluster.etcd.contents(cluster.prefix).items()}
    save(f"{name}/etcd.json", {key: value for key, value in contents.items() if not key.startswith("receipts/")})


def test_jobs(make_mysql, kafka, make_job):
    server, target = make_mysql(), make_mysql()
    db = server.database("shop")
    db.sql("CREATE TABLE a (id INT PRIMARY KEY, mood ENUM('fine')); INSERT INTO a VALUES (1, 'fine')")
    db.sql("CREATE TABLE b (id INT PRIMARY KEY, name VARCHAR(9), price DECIMAL(6, 2), KEY (name))")
    fill(db, "b", 100, "n, CONCAT('é', n), n / 4")
    kafka.create_topic(NAME)
    job = stored.mysql_job(make_job, server, target, kafka, NAME)
    job.env["read_limit.rows_per_second"] = 10
    process = job.start()
    process.wait_for_log("copied shop.a", count=3)
    hide_label(db, "a")
    db.sql(f"INSERT INTO a VALUES (2, {HIDDEN})")
    process.wait_for_log("keeping a dead letter", count=3)
    job.wait_for_changes(10)
    assert process.stop() == 0
    assert all(sink["copying"] for sink in job.state()["sinks"])
    save_job("mysql", job)
    db.sql("SET sql_log_bin = 0; DELETE FROM a WHERE id = 2")

    job = stored.at_least_once_job(make_job, server)
    job.env["read_limit.rows_per_second"] = 10
    with Endpoint() as endpoint:
        process = job.start(env=stored.through(endpoint))
        process.wait_until(lambda: len(endpoint.records()) > 5 and process.stdout.count("\n") > 5)
        process.kill()
    assert all(sink["copying"] for sink in job.state()["sinks"])
    save_job("at-least-once", job)
    (FOLDER / "mysql/source.sql").write_text(stored.dump_databases(server, "shop"))
    (FOLDER / "mysql/target.sql").write_text(stored.dump_databases(target, "copy", "_millrace"))
    (FOLDER / "mysql/topics.jsonl").write_text(stored.dump_topics(kafka, NAME))

    kafka.create_topic(f"{NAME}-in")
    ddl = canal_ddl("CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(255))", "CREATE")
    kafka.produce(f"{NAME}-in", [ddl, *canal_inserts(1, 2)])
    job = stored.kafka_job(make_job, kafka, NAME)
    job.run()
    save_job("kafka", job)


def test_vitess(vitess, make_job):
    vitess.ddl("CREATE TABLE kept (id BIGINT PRIMARY KEY, v INT)")
    vitess.shard_by_id("kept")
    vitess.sql("INSERT INTO kept (id, v) VALUES (1, 1), (4, 4)")
    job = stored.vitess_job(make_job, vitess.source("kept"))
    job.run()
    save_job("vitess", job)


def test_node(node, make_job):
    stored.furnish(node, make_job, "only-an-example")
    readings = stored.node_readings(node)
    assert node.process.stop() == 0
    stored.copy_state(node.state_dir, FOLDER / "node/state")
    save("node/shown.json", readings)


def test_cluster(tmp_path, make_job):
    with Etcd() as etcd, Cluster(tmp_path, etcd, "") as cluster:
        cluster.options["token_file"].write_text(stored.CLUSTER_TOKEN)
        cluster.add("a")
        stored.furnish(cluster["a"], make_job, Raw("${SOURCE_PASSWORD}"))
        (FOLDER / "cluster").mkdir(parents=True, exist_ok=True)
        save("cluster/shown.json", stored.node_readings(cluster["a"]))
        assert cluster["a"].process.stop() == 0
        save_keys("cluster", cluster)


def test_spread(kafka, make_job, make_cluster):
    brokers = {"KAFKA": kafka.bootstrap}
    cluster = make_cluster("")
    cluster.options["token_file"].write_text(stored.CLUSTER_TOKEN)
    node = cluster.add("a", env=brokers)
    for name in stored.CLUSTER_JOBS:
        topic = f"{name}-{NAME}"
        stored.feed(kafka, topic, 1, 2)
        job = stored.spread_job(make_job, NAME, name)
        job.run(env=brokers)
        if name == "awaiting":
            kafka.grow_topic(topic, 3)
        node.apply(job)
        if name == "divided":
            wait_for_parts(cluster, name, [f"{topic}-0", f"{topic}-1"])
        stored.feed(kafka, topic, 3, 4)
        kafka.wait_for_records(f"spread-{NAME}-{name}", 4)
    node.command("job", "pause", "paused")
    assert node.process.stop() == 0
    (FOLDER / "spread").mkdir(parents=True, exist_ok=True)
    save_keys("spread", cluster)
    save("spread/topic_ids.json", {name: stored.topic_id(kafka, f"{name}-{NAME}") for name in stored.CLUSTER_JOBS})
    dump = stored.dump_topics(kafka, f"spread-{NAME}")
    assert "divided_into" in dump and "awaited:" in dump
    (FOLDER / "spread/topics.jsonl").write_text(dump)
