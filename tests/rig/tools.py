"""Finds the servers that ./dev installs."""

import functools
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# "address" or "thread" under ./dev sanitize.
SANITIZER = os.environ.get("MILLRACE_SANITIZER")


@functools.cache
def tool(name: str) -> Path:
    """The folder of a tool such as "mysql-8.4.2", which is installed on first use."""
    return Path(subprocess.check_output([ROOT / "dev", "tool", name], text=True).strip())
