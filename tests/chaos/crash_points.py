"""The crash points, and the program that has them."""

import re
import signal
from pathlib import Path

import pytest

from rig import Process, program

# By the kind of sink or source whose job passes them.
POINTS = {
    "any": ["state.before_mark", "state.after_mark", "lane.before_commit", "lane.after_commit"],
    "file": ["file.before_cut", "file.after_cut", "file.after_write", "file.before_sync", "file.after_sync"],
    "kafka": [
        "kafka.before_fence",
        "kafka.after_fence",
        "kafka.before_mark",
        "kafka.before_head",
        "kafka.before_commit",
    ],
    "jdbc": [
        "mysql.before_fence",
        "mysql.during_fence",
        "mysql.after_fence",
        "mysql.before_notes",
        "mysql.after_notes",
        "mysql.before_mark",
        "mysql.before_commit",
        "mysql.after_commit",
        "ddl.before_step",
        "ddl.after_step",
    ],
    "copy": ["copy.before_piece", "copy.after_chunk", "copy.keyless_piece"],
    "vitess": ["vitess.after_chunk"],
    "cluster": ["cluster.before_claim", "cluster.after_claim", "cluster.before_release"],
}


def crashable() -> Path:
    """./dev builds it beside the program."""
    path = program().with_name("millrace_crashable")
    if not path.exists():
        pytest.skip("MILLRACE_BIN has no millrace_crashable beside it")
    return path


def crash_at(point: str, count: int = 1, how: signal.Signals = signal.SIGKILL) -> dict[str, str]:
    """The environment under which that program raises `how` when it passes the point for the count'th time."""
    return {"MILLRACE_CRASH_AT": f"{point} {count} {how.value}"}


def point_reached(process: Process) -> str | None:
    found = re.search(r"reached the crash point (\S+)", process.stderr)
    return found[1] if found else None
