"""A real Prometheus, and its promtool."""

import json
import subprocess
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode

from rig.probes import get
from rig.process import LOOPBACK, Process, free_port
from rig.tools import ROOT, tool

GRAFANA = ROOT / "grafana"


def promtool(*args: str | Path, text: str = "") -> None:
    command = [tool("prometheus") / "usr/bin/promtool", *args]
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


class Prometheus:
    """Scrapes a loopback port twice a second, and evaluates the project's rules."""

    def __init__(self, folder: Path, target: int) -> None:
        self.port = free_port()
        config = {
            "global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"},
            "rule_files": [str(GRAFANA / "alerts.yml")],
            "scrape_configs": [{"job_name": "millrace", "static_configs": [{"targets": [f"{LOOPBACK}:{target}"]}]}],
        }
        (folder / "prometheus.yml").write_text(json.dumps(config))
        program = tool("prometheus") / "usr/bin/prometheus"
        flags = [f"--web.listen-address={LOOPBACK}:{self.port}", "--storage.tsdb.path=samples"]
        self.process = Process([program, "--config.file=prometheus.yml", *flags], folder / "prometheus")
        self.process.wait_for_log("Server is ready")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()

    def query(self, expression: str) -> Any:
        status, text = get(self.port, "/api/v1/query?" + urlencode({"query": expression}))
        assert status == 200, f"{expression}: {text}"
        return json.loads(text)["data"]["result"]
