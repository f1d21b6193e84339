"""The dashboard and the rules in grafana/, on a real Prometheus."""

import json
import re

from rig.mirror import jdbc, wait_until_same
from rig.probes import get
from rig.prometheus import GRAFANA, Prometheus, promtool
from rig.tools import ROOT
from rig.workload import CHURN_TABLE, churn

DECLARED = set(re.findall(r'Metric \w+\{\s*"(\w+)"', (ROOT / "node/watch/metric_list.h").read_text()))


def test_the_rules_pass_their_tests():
    promtool("check", "rules", GRAFANA / "alerts.yml")
    promtool("test", "rules", GRAFANA / "alerts_test.yml")
    rules, tests = ((GRAFANA / name).read_text() for name in ("alerts.yml", "alerts_test.yml"))
    assert set(re.findall(r"alert: (\w+)", rules)) == set(re.findall(r"alertname: (\w+)", tests))
    assert set(re.findall(r"millrace_\w+", rules)) <= DECLARED


def test_the_manual_lists_every_metric():
    assert set(re.findall(r"`((?:millrace|process)_\w+)`", (ROOT / "docs/monitoring.md").read_text())) == DECLARED


def test_every_query_of_the_dashboard_returns_data(db, target, node, make_job, cleanup, tmp_path):
    db.sql(CHURN_TABLE)
    prometheus = cleanup.enter_context(Prometheus(tmp_path, node.port))
    node.apply(make_job(db.source(), jdbc(target), env={"job.name": "shop"}))
    panels = json.loads((GRAFANA / "dashboard.json").read_text())["panels"]
    queries = [each["expr"] for panel in panels for each in panel.get("targets", [])]
    assert len(queries) > 20
    with churn(db):
        for query in queries:
            filled = query.replace("$job", "shop").replace("$__rate_interval", "1m")
            prometheus.process.wait_until(lambda filled=filled: prometheus.query(filled), filled)
        moving = f'rate(millrace_table_rows_total{{table="{db.name}.t"}}[1m]) > 0'
        prometheus.process.wait_until(lambda: prometheus.query(moving), moving)
    promtool("check", "metrics", text=get(node.port, "/metrics")[1])
    assert prometheus.query('ALERTS{alertstate="firing"}') == []
    wait_until_same(node.process, db, target)
