"""A node's alerts, to a real webhook and a real mail server."""

import socket

import pytest

from rig import Authority
from rig.job import millrace
from rig.mirror import jdbc, wait_until_same
from rig.node import job_path
from rig.probes import get, metric
from rig.receivers import AT_ONCE, Mailbox, Webhook, alerting
from rig.workload import CHURN_TABLE


@pytest.fixture
def webhook():
    with Webhook() as receiver:
        yield receiver


def hears(node, webhook, *expected):
    node.process.wait_until(lambda: len(webhook.heard()) >= len(expected), f"{expected}")
    assert webhook.heard() == list(expected)


def sent(node):
    return metric(node.port, "millrace_alert_messages_total", '"chat"', '"sent"')


def test_a_failure_is_told_once_across_a_crash_and_so_is_its_end(db, target, make_node, make_job, webhook):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, v INT)")
    target.sql("CREATE TABLE t (id INT PRIMARY KEY, v INT, CONSTRAINT `<!channel>` CHECK (v < 5))")
    node, job = make_node(alerting(webhook)), make_job(db.source(), jdbc(target))
    node.apply(job)
    db.sql("INSERT INTO t VALUES (1, 9)")
    hears(node, webhook, (job.name, "failure", "firing"))
    assert "<!channel>" in webhook.messages[0]["alerts"][0]["detail"] and "&lt;!channel" in webhook.messages[0]["text"]
    assert [(alert["job"], alert["kind"]) for alert in node.api("GET", "/alerts")] == [(job.name, "failure")]
    node.process.wait_until(lambda: sent(node) == 1, "the message to be noted")
    node.process.kill()
    node.start()
    node.wait_for_state(job.name, "failed")
    node.process.wait_until(lambda: node.api("GET", "/alerts"), "the alert to be known again")
    target.sql("ALTER TABLE t DROP CHECK `<!channel>`")
    node.api("POST", job_path(job.name, "/resume"))
    hears(node, webhook, (job.name, "failure", "firing"), (job.name, "failure", "resolved"))
    alerts = node.api("GET", job_path(job.name, "/alerts"))
    assert alerts["firing"] == [] and [event["status"] for event in alerts["recent"]] == ["resolved", "firing"]
    wait_until_same(node.process, db, target)


def test_jobs_that_lose_their_source_share_a_message_that_is_tried_again(
    db, mysql, make_node, make_job, make_relay, webhook, cleanup
):
    db.sql(CHURN_TABLE)
    silent = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    dead = {"name": "dead", "webhook": f"http://127.0.0.1:{silent.getsockname()[1]}/{Webhook.SECRET}"}
    node, relay = make_node(alerting(webhook, dead)), make_relay(mysql.port)
    jobs = [make_job(db.source() | {"port": relay.port}) for _ in range(4)]
    for job in jobs:
        node.apply(job)
    webhook.status = 500
    relay.refuse = True
    relay.cut()
    node.process.wait_until(lambda: webhook.refused and len(node.api("GET", "/alerts")) == 4, "four alerts")
    refused = webhook.refused
    node.process.wait_until(lambda: webhook.refused > refused, "another try")
    webhook.status = 200
    node.process.wait_until(lambda: webhook.messages, "the message")
    assert sorted(alert["job"] for alert in webhook.messages[0]["alerts"]) == sorted(job.name for job in jobs)
    node.api("DELETE", job_path(jobs[0].name))
    relay.refuse = False
    node.process.wait_until(lambda: len(webhook.heard()) == 8, "four recoveries")
    assert sorted(webhook.heard()[4:]) == sorted((job.name, "failure", "resolved") for job in jobs)
    assert "cannot alert chat: the webhook answered 500" in node.process.stderr
    assert Webhook.SECRET not in node.process.stderr + get(node.port, "/metrics")[1] + str(node.api("GET", "/contacts"))


def test_a_new_contact_hears_of_many_failures_in_one_message(db, make_node, make_job, webhook):
    node = make_node(alerting(webhook, gather_for="3s"), start=False)
    node.options["alerts"] |= {"contacts": [], "failing_for": 0}
    node.start()
    for _ in range(30):
        node.apply(make_job(db.source("missing")), wait_for=None)
    node.process.wait_until(lambda: len(node.api("GET", "/alerts")) == 30, "thirty alerts")
    node.process.stop()
    node.options["alerts"]["contacts"] = [{"name": "chat", "webhook": webhook.url}]
    node.start()
    node.process.wait_until(lambda: sent(node), "the message")
    assert [len(message["alerts"]) for message in webhook.messages] == [30]


def test_a_job_overrides_the_rules_for_lag_and_headroom(db, target, make_node, make_job, webhook):
    db.sql(CHURN_TABLE)
    node, job = make_node(alerting(webhook)), make_job(db.source(), jdbc(target))
    node.apply(job)
    path = job_path(job.name, "/alerts")
    for mistake in {"rules": {"lag": 1}}, {"rules": {"lag_seconds": -1}}, {"contacts": ["nobody"]}, {"rule": {}}:
        assert node.api("PUT", path, mistake, status=400)["error"]["remedy"]
    rules = node.api("PUT", path, {"rules": {"lag_seconds": 3}})["rules"]
    assert rules == {"failure": True, "lag_seconds": 3, "headroom_seconds": 6 * 3600, "comparison": True}
    with target.session() as blocker:
        blocker.sql("LOCK TABLES t WRITE")
        db.sql("INSERT INTO t VALUES (1, 1)")
        hears(node, webhook, (job.name, "lag", "firing"))
    hears(node, webhook, (job.name, "lag", "firing"), (job.name, "lag", "resolved"))
    wait_until_same(node.process, db, target)
    webhook.messages.clear()
    node.api("POST", job_path(job.name, "/pause"))
    node.api("PUT", path, {"rules": {"lag_seconds": 0.001, "headroom_seconds": 365 * 86400}})
    hears(node, webhook, (job.name, "headroom", "firing"))
    node.api("PUT", path, {"contacts": []})
    hears(node, webhook, (job.name, "headroom", "firing"), (job.name, "headroom", "resolved"))


def test_a_comparison_that_differs_alerts_until_one_is_equal(db, target, make_node, make_job, webhook):
    db.sql(CHURN_TABLE)
    node, job = make_node(alerting(webhook)), make_job(db.source(), jdbc(target))
    node.apply(job)
    target.sql("INSERT INTO t VALUES (1, 1)")
    node.api("POST", job_path(job.name, "/comparisons"), {})
    hears(node, webhook, (job.name, "comparison", "firing"))
    target.sql("DELETE FROM t")
    node.api("POST", job_path(job.name, "/comparisons"), {})
    hears(node, webhook, (job.name, "comparison", "firing"), (job.name, "comparison", "resolved"))


@pytest.mark.parametrize("implicit", [False, True])
def test_email_with_tls_and_a_login(db, make_node, make_job, authority, cleanup, tmp_path, implicit):
    mailbox = cleanup.enter_context(Mailbox(authority.issue(), implicit))
    password = tmp_path / "password"
    password.write_text("wrong\n")
    smtp = {"url": mailbox.url, "from": "millrace@example.com", "tls.ca_file": authority.ca_file}
    smtp |= {"username": "ops", "password_file": password}
    addresses = ["a@example.com", "b@example.com"]
    node = make_node({"alerts": {**AT_ONCE, "smtp": smtp, "contacts": [{"name": "ops", "email": addresses}]}})
    assert node.api("GET", "/contacts") == [{"name": "ops", "kind": "email"}]
    assert "Login denied" in node.api("POST", "/contacts/ops/test")["detail"]
    password.write_text(mailbox.password + "\n")
    job = make_job(db.source("größe"))
    node.apply(job, wait_for="failed")
    recipients, letter = node.process.wait_until(lambda: mailbox.letters, "the letter")[0]
    assert recipients == addresses == [address.addr_spec for address in letter["To"].addresses]
    assert letter["Subject"] == f"[Millrace] firing: failure of {job.name}" and letter["Date"].datetime
    assert "größe" in letter.get_body().get_content() and not letter.defects


def test_nothing_goes_to_a_server_that_is_not_trusted(make_node, authority, cleanup, tmp_path):
    stranger = cleanup.enter_context(Webhook(Authority(tmp_path).issue()))
    known = cleanup.enter_context(Webhook(authority.issue()))
    plain = cleanup.enter_context(Mailbox())
    (tmp_path / "url").write_text(known.url + "\n")
    contacts = [
        {"name": "stranger", "webhook": stranger.url, "ca_file": authority.ca_file},
        {"name": "known", "webhook_file": tmp_path / "url", "ca_file": authority.ca_file},
        {"name": "plain", "email": ["a@example.com"]},
    ]
    node = make_node({"alerts": {"contacts": contacts, "smtp": {"url": plain.url, "from": "m@example.com"}}})
    replies = [node.api("POST", f"/contacts/{contact['name']}/test") for contact in contacts]
    assert [reply["ok"] for reply in replies] == [False, True, False] and Webhook.SECRET not in str(replies)
    assert (len(stranger.messages), len(known.messages), len(plain.letters)) == (0, 1, 0)
    node.api("POST", "/contacts/nobody/test", status=404)


@pytest.mark.parametrize(
    ("contact", "words"),
    [
        ('name = a, webhook = "hooks/s3cret"', "is not a URL"),
        ('name = a, webhook_file = "missing"', "missing"),
        ("name = a", "either a webhook or email"),
        ('name = a, email = ["a@example.com"]', "alerts.smtp.url"),
        ('name = a, email = ["a@example.com\\r\\nBcc: b@example.com"]', "not an email address"),
    ],
)
def test_a_mistake_in_a_contact_is_refused_with_its_line(tmp_path, contact, words):
    (tmp_path / "node.conf").write_text(f'node {{\n  listen = "127.0.0.1:0"\n  alerts.contacts = [{{ {contact} }}]\n}}')
    with millrace(tmp_path, "node", "node.conf") as process:
        assert process.wait() == 2
    assert process.stderr.startswith("node.conf:") and words in process.stderr and "s3cret" not in process.stderr
