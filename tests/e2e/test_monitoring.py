"""What the status, the metrics and the log say of a job."""

import json
import re

import pytest

from rig import free_port, local_file
from rig.mirror import jdbc, wait_until_same
from rig.node import job_path
from rig.probes import get, metric
from rig.prometheus import promtool
from rig.workload import CHURN_TABLE, fill


def lane_when(node, job, condition):
    def probe():
        return next((lane for lane in node.status(job.name)["lanes"] if condition(lane)), None)

    return node.process.wait_until(probe, "the lane's status")


def tables(node, job, query=""):
    return node.api("GET", job_path(job.name, f"/tables?{query}"))


def messages(node, job):
    return [line["message"] for line in node.api("GET", job_path(job.name, "/logs"))]


def counters(node):
    return {name: float(n) for name, n in re.findall(r"^(\w+_total{.*}) (\S+)$", get(node.port, "/metrics")[1], re.M)}


def test_a_paused_job_keeps_its_counts_and_falls_behind(db, target, node, make_job):
    db.sql(CHURN_TABLE)
    job = make_job(db.source(), jdbc(target))
    node.apply(job)
    fill(db, "t", 100)
    lane_when(node, job, lambda lane: lane["rows"] == 100 and lane["lag_seconds"] == 0)
    before = counters(node)
    node.api("POST", job_path(job.name, "/pause"))
    assert metric(node.port, "millrace_job_state", '"paused"') == metric(node.port, "millrace_job_state") == 1
    lane = lane_when(node, job, lambda lane: lane["lag_seconds"] > 2 and lane["checkpoint_age_seconds"] > 2)
    assert (lane["phase"], lane["rows"], lane["rows_per_second"]) == ("stopped", 100, 0)
    fill(db, "t", 50, first=101)
    node.api("POST", job_path(job.name, "/resume"))
    lane_when(node, job, lambda lane: lane["rows"] == 150 and lane["lag_seconds"] == 0)
    after = counters(node)
    assert before and all(after[name] >= count for name, count in before.items())
    assert sum("streaming from" in message for message in messages(node, job)) == 2
    points = node.api("GET", job_path(job.name, "/throughput"))
    assert any(point["rows_per_second"] > 0 for point in points) and points == sorted(points, key=lambda p: p["at"])
    wait_until_same(node.process, db, target)
    node.api("POST", job_path(job.name, "/terminate"))
    assert node.status(job.name)["lag_seconds"] is None and "millrace_lag_seconds" not in get(node.port, "/metrics")[1]


def test_a_job_that_was_paused_before_a_restart_has_a_headroom(db, node, make_job):
    db.sql(CHURN_TABLE)
    job = make_job(db.source())
    node.apply(job)
    node.api("POST", job_path(job.name, "/pause"))
    node.process.kill()
    node.start()
    lane = lane_when(node, job, lambda lane: lane["headroom_seconds"])
    assert lane["headroom_seconds"] > 86400 and lane["lag_seconds"] is None


def test_a_lost_source_is_named_and_leaves_the_node_ready(db, mysql, node, make_job, make_relay):
    db.sql(CHURN_TABLE)
    relay = make_relay(mysql.port)
    job = make_job(db.source() | {"port": relay.port})
    node.apply(job)
    relay.refuse = True
    relay.cut()
    lane = lane_when(node, job, lambda lane: lane["restarts"] > 2 and lane["lag_seconds"] > 1)
    assert lane["retrying"] and lane["waiting"].startswith("retrying: ") and str(relay.port) in lane["waiting"]
    assert metric(node.port, "millrace_sink_up") == 0 and get(node.port, "/readyz")[0] == 200
    relay.refuse = False
    lane_when(node, job, lambda lane: not lane["retrying"] and not lane["waiting"] and lane["lag_seconds"] == 0)


def test_ddl_that_waits_for_a_lock_says_so(db, target, node, make_job):
    db.sql(CHURN_TABLE)
    job = make_job(db.source(), jdbc(target))
    node.apply(job)
    with target.session() as reader:
        reader.sql("BEGIN; SELECT * FROM t")
        db.sql("ALTER TABLE t ADD w INT; INSERT INTO t VALUES (1, 2, 3)")
        lane = lane_when(node, job, lambda lane: "lock" in lane["waiting"] and lane["lag_seconds"] > 3)
        assert "ALTER TABLE" in lane["waiting"] and lane["stage_seconds"]["write"] > 1
        node.process.wait_until(lambda: any("waits for a lock" in line for line in messages(node, job)), "the line")
    wait_until_same(node.process, db, target)


def test_a_partition_that_holds_the_others_back_is_named(db, kafka, target, node, make_job):
    original, topic = db.name + "-original", db.name + "-held"
    kafka.create_topic(original)
    kafka.create_topic(topic, 2)
    for each in db, target:
        each.sql(CHURN_TABLE)
    writer = make_job(db.source(), kafka.sink(original))
    writer.run()
    db.sql("INSERT INTO t VALUES (1, 1), (2, 2)")
    writer.run()
    first, second = kafka.wait_for_records(original, 2)
    job = make_job(kafka.source(topic), jdbc(target), plugin="Kafka")
    node.apply(job)
    producer = kafka.producer({"transactional.id": topic})
    producer.init_transactions()
    producer.begin_transaction()
    producer.produce(topic, first.value, first.key, partition=0, headers=first.stamps)
    producer.flush()
    kafka.produce(topic, [second.value], 1, key=second.key, headers=second.stamps)
    lane_when(node, job, lambda lane: f"waiting for {topic}-0" in lane["waiting"] and lane["lag_seconds"] > 1)
    producer.commit_transaction()
    lane_when(node, job, lambda lane: lane["rows"] == 2 and not lane["waiting"])
    wait_until_same(node.process, db, target)


def test_a_copy_shows_each_table_and_the_rate_limit(db, target, node, make_job):
    for name, count in ("a", 10), ("b", 30_000), ("c", 20):
        db.sql(f"CREATE TABLE {name} (id INT PRIMARY KEY, v INT)")
        fill(db, name, count)
    job = make_job(db.source() | {"startup.mode": "initial"}, jdbc(target), env={"read_limit.rows_per_second": 100})

    def phases():
        return [(item["copy"], item["copied_rows"]) for item in tables(node, job)["items"]]

    node.apply(job, wait_for="copying")
    lane = lane_when(node, job, lambda lane: "rate limit" in lane["waiting"] and lane["copy"]["table"].endswith(".b"))
    assert lane["stage_seconds"]["limit_wait"] > 0
    node.process.wait_until(lambda: [phase for phase, _ in phases()] == ["done", "copying", "waiting"], "the phases")
    node.process.kill()
    node.start()
    node.process.wait_until(lambda: [phase for phase, _ in phases()] == ["done", "copying", "waiting"], "the same")
    node.api("PUT", job_path(job.name, "/limits"), {"rows_per_second": 0})
    node.process.wait_until(lambda: phases()[1:] == [("done", 30_000), ("done", 20)], "the copy to end")
    wait_until_same(node.process, db, target)


def test_many_tables_make_few_series(db, node, make_job):
    names = [f"t{number:02}" for number in range(60)]
    db.sql("; ".join(f"CREATE TABLE {name} (id INT PRIMARY KEY); INSERT INTO {name} VALUES (1)" for name in names))
    job = make_job(db.source() | {"startup.mode": "initial"})
    node.apply(job)
    db.sql("INSERT INTO t59 VALUES (2), (3)")
    node.process.wait_until(lambda: metric(node.port, "millrace_table_rows_total") == 62, "all rows to be counted")
    assert get(node.port, "/metrics")[1].count("\nmillrace_table_rows_total{") == 22
    assert metric(node.port, "millrace_table_rows_total", ".t59") == 2
    page = tables(node, job, "filter=.T5&offset=8&limit=5")
    assert page["total"] == 10
    assert [(item["table"], item["rows"]) for item in page["items"]] == [(f"{db.name}.t58", 1), (f"{db.name}.t59", 3)]
    assert page["items"][1]["bytes"] > page["items"][0]["bytes"] > 0


@pytest.mark.parametrize("on_error", ["dead_letter", "stop"])
def test_errors_count_for_their_table(db, target, node, make_job, on_error):
    db.sql(f"{CHURN_TABLE}; CREATE TABLE u (id INT PRIMARY KEY)")
    target.sql("CREATE TABLE t (id INT PRIMARY KEY, v INT, CHECK (v < 5))")
    job = make_job(db.source(), jdbc(target, on_error=on_error))
    node.apply(job)
    db.sql("INSERT INTO u VALUES (1); INSERT INTO t VALUES (1, 1); INSERT INTO t VALUES (2, 9)")
    node.process.wait_until(lambda: metric(node.port, "millrace_errors_total") == 1, "the error")
    assert [(item["rows"], item["errors"]) for item in tables(node, job)["items"]] == [(1, 1), (1, 0)]
    assert metric(node.port, "millrace_table_errors_total", f'"{db.name}.t"') == 1


FORGERY = 'x"\n2027-01-01T00:00:00Z info forged\x1b[2J'


def test_each_line_of_a_node_knows_its_job(db, make_node, make_job):
    db.sql(f"CREATE TABLE `{FORGERY}` (id INT PRIMARY KEY); INSERT INTO `{FORGERY}` VALUES (1)")
    node = make_node({"log_format": "json"})
    copier, other = make_job(db.source() | {"startup.mode": "initial"}), make_job(db.source())
    node.apply(copier)
    node.apply(other)
    lines = [json.loads(line) for line in node.process.stderr.splitlines()]
    assert [line["job"] for line in lines if "forged" in line["message"]] == [copier.name]
    assert [line["job"] for line in lines if "streaming from" in line["message"]] == [copier.name, other.name]
    assert "job" not in next(line for line in lines if " is serving " in line["message"])
    kept = node.api("GET", job_path(copier.name, "/logs"))
    assert [line["message"] for line in kept] == [line["message"] for line in lines if line.get("job") == copier.name]
    assert node.api("GET", job_path(copier.name, "/logs?limit=1")) == kept[-1:]
    assert node.api("GET", job_path(copier.name, f"/logs?after={kept[0]['sequence']}&limit=1")) == kept[1:2]
    promtool("check", "metrics", text=get(node.port, "/metrics")[1])


@pytest.mark.parametrize("form", ["text", "json"])
def test_a_source_cannot_forge_a_line_of_run(db, make_job, form):
    db.sql(f"CREATE TABLE `{FORGERY}` (id INT PRIMARY KEY); INSERT INTO `{FORGERY}` VALUES (1)")
    job = make_job(db.source() | {"startup.mode": "initial"}, local_file(**{"schema-changes.behavior": "stop"}))
    port = free_port()
    process = job.start("--log-format", form, "--listen", f"127.0.0.1:{port}")
    process.wait_for_log("the copy is complete")
    promtool("check", "metrics", text=get(port, "/metrics")[1])
    db.sql(f"ALTER TABLE `{FORGERY}` ADD v INT")
    assert process.wait() == 5
    assert process.stderr.count("forged") >= 2 and "\n2027-01-01T" not in process.stderr
    assert "\x1b" not in process.stderr
    if form == "json":
        lines = [json.loads(line) for line in process.stderr.splitlines()]
        assert lines[-1]["level"] == "error" and {line["job"] for line in lines} == {job.name}
