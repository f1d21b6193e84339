"""Warnings while a position's binlog file nears its expiry."""

import math
import re
import time
import urllib.request

import pytest

from rig import console, free_port, local_file
from rig.workload import CHURN_TABLE, fill


def headroom(port, sink):
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as reply:
        found = re.search(rf'^millrace_binlog_headroom_seconds{{.*"{sink}.*}} (\S+)', reply.read().decode(), re.M)
    return found and float(found[1])


def finding(job):
    return next(line for line in job.command("check").stdout.splitlines() if "retention for" in line).lower()


@pytest.mark.parametrize(
    ("version", "setting", "words"),
    [
        ("5.7.20", "expire_logs_days = 3", "after 3 days"),
        ("8.0.33", "binlog_expire_logs_auto_purge = OFF", "do not expire"),
        ("mariadb-10.11", "expire_logs_days = 0.5", "after 12 hours"),
    ],
)
def test_each_server_has_its_own_setting(make_mysql, make_job, version, setting, words):
    db = make_mysql(version).database()
    db.sql(f"{CHURN_TABLE}; SET GLOBAL {setting}")
    job, port = make_job(db.source()), free_port()
    assert "pass" in finding(job) and words in finding(job)
    left = job.start("--listen", f"127.0.0.1:{port}").wait_until(lambda: headroom(port, "LocalFile"), "the metric")
    assert math.isinf(left) == (words == "do not expire")


def test_check_warns_of_a_stopped_job(make_mysql, make_job):
    db = make_mysql().database()
    db.sql(CHURN_TABLE)
    job = make_job(db.source())
    job.run()
    file = db.server.position()[0]
    # The next file bears this time as that of its making.
    db.sql(f"SET timestamp = {time.time() - 20.5 * 86400:.0f}; FLUSH BINARY LOGS")
    assert "warn" in finding(job) and f"{file}, which the job still needs, does so in 9 days" in finding(job)
    job.run()
    assert "pass" in finding(job)


def test_a_stalled_sink_is_warned_of_a_few_times(make_mysql, make_job, unread_pipe):
    db, port = make_mysql(options=["--binlog-expire-logs-seconds=8"]).database(), free_port()
    db.sql(CHURN_TABLE)
    process = make_job(db.source(), console(), local_file()).start("--listen", f"127.0.0.1:{port}", stdout=unread_pipe)
    fill(db, "t", 20_000)
    db.sql("FLUSH BINARY LOGS")
    process.wait_for_log("has expired")
    assert headroom(port, "Console") == 0 and headroom(port, "LocalFile") > 0
    time.sleep(1.5)
    warnings = [line for line in process.stderr.splitlines() if "Console: binlog files expire" in line]
    assert 2 <= len(warnings) <= 4 and "does so in" in warnings[0] and "binlog_expire_logs_seconds" in warnings[0]
