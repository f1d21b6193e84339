"""What the client libraries and the actor framework do by default, and the program must not."""

import re
import resource
from pathlib import Path

import pytest

from rig.mirror import jdbc, wait_until_same
from rig.node import job_path
from rig.workload import CHURN_TABLE

GIB = 1 << 30


def test_a_pause_does_not_wait_for_a_target_that_hangs(db, target, make_job, make_relay, node):
    db.sql(f"{CHURN_TABLE}; INSERT INTO t VALUES (1, 0)")
    relay = make_relay(target.server.port)
    sink = jdbc(target, url=f"jdbc:mysql://127.0.0.1:{relay.port}/?socketTimeout=3600000")
    job = make_job(db.source() | {"startup.mode": "initial"}, sink)
    node.apply(job)
    wait_until_same(node.process, db, target)
    relay.block()
    db.sql("INSERT INTO t VALUES (2, 0)")
    node.process.wait_for_log("the sink has yet to")
    node.process.wait_until(lambda: node.api("POST", job_path(job.name, "/pause"))["settled"], "the pause")
    relay.cut()
    node.api("POST", job_path(job.name, "/resume"))
    wait_until_same(node.process, db, target)


def test_a_silent_mysql_connection_is_probed_within_a_minute(db, target, make_job, make_relay):
    db.sql(CHURN_TABLE)
    relay = make_relay(target.server.port)
    process = make_job(db.source(), jdbc(target, url=f"jdbc:mysql://127.0.0.1:{relay.port}/")).start()

    def keep_alive_timers():
        sockets = Path("/proc/net/tcp").read_text()
        return re.findall(rf" 0100007F:{relay.port:04X} 01 \S+ 02:(\w+)", sockets)

    assert max(int(hundredths, 16) for hundredths in process.wait_until(keep_alive_timers)) <= 6000


@pytest.mark.limits_memory
def test_a_job_that_gets_no_thread_fails_alone(db, target, make_job, node):
    # With such stacks, a limit on address space is one on threads, and leaves room for all else.
    node.process.stop()
    node.start(wrapper=["prlimit", f"--stack={GIB}"])
    db.sql(f"{CHURN_TABLE}; INSERT INTO t VALUES (1, 0)")
    node.apply(make_job(db.source() | {"startup.mode": "initial"}, jdbc(target)))
    starved = make_job(db.source())
    node.apply(starved)

    def size():
        node.status(starved.name)  # The end of its thread frees the stacks of those that ended before.
        return int(re.findall(r"VmSize:\s+(\d+)", node.process.proc("status").read_text())[0]) << 10

    def runs_with(threads):
        node.api("POST", job_path(starved.name, "/pause"))
        limit, before = min(size(), size(), size()) + threads * GIB + GIB // 2, len(node.process.stderr)
        resource.prlimit(node.process.pid, resource.RLIMIT_AS, (limit, -1))
        node.api("POST", job_path(starved.name, "/resume"))
        outcome = node.process.wait_until(
            lambda: re.search("streaming from|has failed.*", node.process.stderr[before:])
        )
        resource.prlimit(node.process.pid, resource.RLIMIT_AS, (-1, -1))
        assert re.search("streaming from|cannot start a thread", outcome[0])
        return outcome[0] == "streaming from"

    assert next(filter(runs_with, range(1, 100))) > 1
    db.sql("INSERT INTO t VALUES (2, 0)")
    wait_until_same(node.process, db, target)
    assert node.process.wait_until(starved.changes)[0]["after"]["id"] == 2
