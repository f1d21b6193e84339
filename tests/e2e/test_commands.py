"""The command line, signals, probes and engine settings."""

import json
import os
import pty
import re
import signal
import ssl
import subprocess
import time

import pytest

from rig import console, free_port, local_file, millrace, parse_lines, program, replay
from rig.probes import get, metric
from rig.workload import CHURN_TABLE, churn, fill


@pytest.fixture(autouse=True)
def table(db):
    db.sql(CHURN_TABLE)


def test_help_version_and_bad_usage(tmp_path):
    for arguments, status, words in [("--help", 0, "Exit status"), ("--version", 0, "millrace 0."), ("frob", 2, "")]:
        process = millrace(tmp_path, arguments)
        assert process.wait() == status and words in process.stdout
    missing = millrace(tmp_path, "run", "absent.conf")
    assert missing.wait() == 2 and "absent.conf" in missing.stderr


@pytest.mark.parametrize("dsn", ["{user}:{password}@tcp({host})/{db}", "mysql://{user}:{password}@{host}/{db}"])
def test_tail_prints_changes_and_leaves_nothing(db, mysql, tmp_path, dsn):
    db.sql("CREATE TABLE other (id INT); INSERT INTO t VALUES (1, 0)")
    address = dsn.format(user=mysql.username, password=mysql.password, host=f"127.0.0.1:{mysql.port}", db=db.name)
    with millrace(tmp_path, "tail", address, "t") as process:
        process.wait_for_log("streaming from")
        db.sql("INSERT INTO other VALUES (2); INSERT INTO t VALUES (3, 0)")
        process.wait_until(lambda: process.stdout, "a change")
        assert process.stop(signal.SIGINT) == 0
    assert [change["after"] for change in parse_lines(process.stdout)] == [{"id": 3, "v": 0}]
    assert {path.suffix for path in tmp_path.iterdir()} == {".out", ".err"}


def test_check_writes_nothing(db, make_job):
    job = make_job(db.source(), env={"checkpoint.interval": 1000})
    report = json.loads(job.command("check", "--json").stdout)
    assert report["passed"] and [item["item"] for item in report["items"] if item["verdict"] == "warn"] == ["job file"]
    assert job.state()["sinks"][0]["position"] is None
    assert not job.state_dir.parent.exists() and not job.output.exists()


def test_tables_by_pattern(db, make_job):
    db.sql("CREATE TABLE t2 LIKE t; CREATE TABLE t2x LIKE t")
    job = make_job(db.server.source() | {"table-pattern": rf"{db.name}\.t\d"})
    job.run()
    db.sql("INSERT INTO t VALUES (1, 0); INSERT INTO t2 VALUES (2, 0); INSERT INTO t2x VALUES (3, 0)")
    job.run()
    assert [change["table"] for change in job.changes()] == ["t2"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_finishes_the_commit_so_that_even_the_console_repeats_nothing(db, make_job, number):
    job = make_job(db.source(), console())
    job.run()
    with churn(db):
        for _ in range(3):
            process = job.start()
            time.sleep(0.1)
            assert process.stop(number) == 0
    job.run()
    replay(parse_lines("".join(process.stdout for process in job.processes))).assert_matches(db)


def test_the_live_line_on_a_terminal(db, make_job, cleanup):
    job = make_job(db.source())
    ours, theirs = pty.openpty()
    process = cleanup.enter_context(subprocess.Popen([program(), "run", job.path], stderr=theirs))
    cleanup.callback(process.kill)
    os.close(theirs)
    shown = b""
    while not re.search(rb"running  \d+ rows/s  lag [\d.]+ s  binlog\.\d+:\d+", shown):
        shown += os.read(ours, 1000)
    os.close(ours)


def test_metrics_and_probes(db, mysql, make_job, make_relay):
    relay, port = make_relay(mysql.port), free_port()
    job = make_job(db.source() | {"port": relay.port})
    process = job.start("--listen", f"127.0.0.1:{port}")
    db.sql("INSERT INTO t VALUES (1, 0), (2, 0); DELETE FROM t WHERE id = 1")
    process.wait_until(lambda: metric(port, "millrace_rows_total") == 3, "the rows to be counted")
    assert metric(port, "millrace_rows_total", '"delete"') == metric(port, "millrace_job_state", '"running"') == 1
    assert get(port, "/readyz")[0] == 200
    relay.refuse = True
    relay.cut()
    process.wait_until(lambda: metric(port, "millrace_lag_seconds") > 3, "the lag to grow")
    status, reason = get(port, "/readyz")
    assert status == 503 and "retrying" in reason and get(port, "/healthz")[0] == 200
    relay.refuse = False
    process.wait_until(lambda: get(port, "/readyz")[0] == 200, "recovery")


def test_listening_needs_loopback_or_tls(db, make_job, authority):
    job, port, identity = make_job(db.source()), free_port(), authority.issue()
    assert "--tls-cert" in job.run("--listen", f"0.0.0.0:{port}", status=2).stderr
    job.start("--listen", f"127.0.0.1:{port}", "--tls-cert", identity.cert_file, "--tls-key", identity.key_file)
    assert get(port, "/readyz", context=ssl.create_default_context(cafile=authority.ca_file))[0] == 200


def test_a_stalled_sink_stalls_no_other_and_holds_only_its_memory(db, make_job, unread_pipe):
    port, megabyte = free_port(), 1 << 20
    job = make_job(db.source(), console(), local_file(), env={"engine": {"memory": "4MiB", "batch_bytes": "128KiB"}})
    process = job.start("--listen", f"127.0.0.1:{port}", stdout=unread_pipe)
    fill(db, "t", 100_000)
    job.wait_for_changes(100_000)
    assert 2 * megabyte <= metric(port, "millrace_in_flight_bytes", "Console") < 2.5 * megabyte
    process.wait_until(lambda: "Console: stalled" in get(port, "/readyz")[1], "the stall to show")
    assert "LocalFile" not in get(port, "/readyz")[1]


def test_batch_bytes_sets_the_size_of_writes(db, make_job):
    def writes_of(batch_bytes):
        job = make_job(db.source(), env={"engine": {"batch_bytes": batch_bytes}})
        process = job.start()
        db.sql("TRUNCATE t")
        fill(db, "t", 100_000)
        job.wait_for_changes(100_001)
        return int(re.search(r"syscw: (\d+)", process.proc("io").read_text())[1])

    assert writes_of("64KiB") > 2 * writes_of("4MiB")


def test_spill_bytes_sends_a_large_transaction_through_the_state_folder(db, make_job):
    def bytes_spilled(spill_bytes):
        job = make_job(db.source(), env={"engine": {"spill_bytes": spill_bytes}})
        process = job.start()
        db.sql("TRUNCATE t")
        fill(db, "t", 100_000)
        job.wait_for_changes(100_001)
        return int(re.search(r"wchar: (\d+)", process.proc("io").read_text())[1]) - job.output.stat().st_size

    assert bytes_spilled("64KiB") > 800_000 > 200_000 > bytes_spilled("16MiB")


def test_threads_sets_the_number_of_workers(db, make_job):
    def threads_with(threads):
        process = make_job(db.source(), env={"engine": {"threads": threads}}).start()
        return len(list(process.proc("task").iterdir()))

    assert threads_with(5) - threads_with(1) == 4


def test_read_limit_holds_a_job_back(db, make_job):
    job = make_job(db.source(), env={"read_limit.rows_per_second": 5})
    job.run()
    for id in range(1000):
        db.sql(f"INSERT INTO t VALUES ({id}, 0)")
    process = job.start()
    job.wait_for_changes(2)
    assert process.stop() == 0 and len(job.changes()) < 500
