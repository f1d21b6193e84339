"""Tests that check nothing, so that only a report can fail them. test_reports.py runs them."""

import signal

import pytest

from rig import Process, program, wait_until


@pytest.mark.parametrize("mistake", ["none", "overrun", "overflow", "empty", "leak", "race"])
def test_a_program(tmp_path, mistake):
    with Process([program().parent / "tests/sanitize/mistakes", mistake], tmp_path / "mistakes") as process:
        wait_until(lambda: not process.running or "survived" in process.stderr)


def test_a_job(db, make_job):
    make_job(db.source()).start().stop(signal.SIGSEGV)


def test_a_node(node):
    node.process.stop(signal.SIGABRT)
