"""Status, metrics and alerts when a job's node is one of several."""

from rig.cluster import SOURCE_LOGIN, TARGET_LOGIN
from rig.job import Raw
from rig.messages import canal_inserts
from rig.mirror import jdbc, wait_until_same
from rig.node import job_path
from rig.probes import get, metric
from rig.receivers import Webhook, alerting
from rig.workload import CHURN_TABLE


def test_an_alert_outlives_the_node_that_sent_it(db, target, make_cluster, make_job, cleanup):
    db.sql(CHURN_TABLE)
    target.sql("CREATE TABLE t (id INT PRIMARY KEY, v INT, CONSTRAINT small CHECK (v < 5))")
    webhook = cleanup.enter_context(Webhook())
    # The job runs for a moment on the second node before it fails there too.
    cluster = make_cluster("ab", options=alerting(webhook, failing_for="1m", calm_for="3s"))
    job = make_job(db.source() | SOURCE_LOGIN, jdbc(target, **TARGET_LOGIN))
    cluster["a"].apply(job)
    owner = cluster.owner(job.name)
    other = cluster.other_than(owner)
    db.sql("INSERT INTO t VALUES (1, 9)")
    owner.process.wait_until(lambda: metric(owner.port, "millrace_alert_messages_total", '"sent"'), "the message")
    assert [alert["job"] for alert in other.api("GET", "/alerts")] == [job.name]
    assert {line["node"] for line in other.api("GET", job_path(job.name, "/logs"))} == {owner.id}
    assert "small" in webhook.messages[0]["alerts"][0]["detail"]
    owner.process.wait_until(lambda: other.api("GET", job_path(job.name, "/alerts"))["firing"], "the stored alert")
    assert not any("small" in value for value in cluster.etcd.contents(cluster.prefix).values())
    owner.process.kill()
    cluster.owner(job.name, avoiding=owner, state="failed")
    other.process.wait_until(lambda: metric(other.port, "millrace_alerts_firing") == 1, "the alert to be taken over")
    target.sql("ALTER TABLE t DROP CHECK small")
    other.api("POST", job_path(job.name, "/resume"))
    other.process.wait_until(lambda: len(webhook.heard()) > 1, "the recovery")
    assert webhook.heard() == [(job.name, "failure", "firing"), (job.name, "failure", "resolved")]
    wait_until_same(other.process, db, target)


def test_a_job_that_no_node_runs_alerts(db, target, make_cluster, make_job, cleanup):
    webhook = cleanup.enter_context(Webhook())
    node = make_cluster("a", options=alerting(webhook))["a"]
    job = make_job(db.source() | {"password": Raw("${UNKNOWN}")}, jdbc(target, **TARGET_LOGIN))
    node.apply(job, wait_for=None)
    alert = node.process.wait_until(lambda: webhook.messages, "the message")[0]["alerts"][0]
    assert alert["detail"].startswith("no node runs it") and "UNKNOWN" in alert["detail"]
    assert metric(node.port, "millrace_job_state", '"starting"') == 1 and get(node.port, "/readyz")[0] == 200
    node.api("POST", "/nodes/a/drain")
    node.process.wait_until(lambda: get(node.port, "/readyz")[0] == 503, "the node to be unready")


def test_any_node_adds_up_the_parts_of_a_spread_job(kafka, target, make_cluster, make_job):
    topic = target.name + "-watched"
    kafka.create_topic(topic, 2)
    target.sql("CREATE TABLE t (id INT PRIMARY KEY, v TEXT); CREATE TABLE u LIKE t")
    cluster = make_cluster("ab")
    source = kafka.source(topic, {"format": "canal_json", "partitioned_by_key": True})
    job = make_job(source, jdbc(target, **TARGET_LOGIN), env={"spread": True}, plugin="Kafka")
    node = cluster["a"]
    # A job runs whole until it has met its tables.
    kafka.produce(topic, canal_inserts(0) + canal_inserts(0, table="u"))
    node.apply(job)

    def spread():
        return {lane["node"] for lane in node.status(job.name)["lanes"] if lane["phase"] == "running"} == {"a", "b"}

    def tables(query=""):
        page = node.api("GET", job_path(job.name, f"/tables?{query}"))
        return [(item["table"], item["rows"]) for item in page["items"]], page["total"]

    node.process.wait_until(spread, "a part on each node")
    kafka.produce(topic, canal_inserts(1, 2), 0)
    kafka.produce(topic, canal_inserts(3) + canal_inserts(4, table="u"), 1)
    node.process.wait_until(lambda: tables() == ([("shop.t", 3), ("shop.u", 1)], 2), "the counts")
    assert tables("offset=1") == ([("shop.u", 1)], 2)
    assert [metric(each.port, "millrace_rows_total", f'part="{topic}-') for each in cluster.nodes.values()] == [2, 2]
    assert {line["node"] for line in node.api("GET", job_path(job.name, "/logs"))} == {"a", "b"}
    times = [point["at"] for point in node.api("GET", job_path(job.name, "/throughput"))]
    assert times == sorted(set(times))
    assert target.sql("SELECT id FROM t UNION ALL SELECT id FROM u ORDER BY id") == [(n,) for n in (0, 0, 1, 2, 3, 4)]
