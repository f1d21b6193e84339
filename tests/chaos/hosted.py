"""Jobs on a cluster. There are as many nodes as jobs, and each runner has one of each, wherever its job runs."""

import http.client
import json
import signal
from collections.abc import Mapping
from random import Random
from typing import Any

from chaos.crash_points import crashable
from chaos.faults import Faults
from chaos.runner import Runner
from chaos.stage import Tally
from rig import Job, Process, Relay
from rig.cluster import SECRETS, SOURCE_LOGIN, TARGET_LOGIN, Cluster
from rig.node import Node, job_path


def _is_awake(node: Node) -> bool:
    try:
        return (
            bool(node.processes)
            and node.process.running
            and "\nState:\tT" not in node.process.proc("status").read_text()
        )
    except OSError:
        return False


class NodeRunner(Runner):
    def __init__(self, cluster: Cluster, job: Job, feed: Relay, drain: Relay | None, random: Random, tally: Tally):
        super().__init__(job, feed, drain, random, tally)
        self.cluster = cluster
        self.node = cluster.add(f"n{len(cluster.nodes)}", start=False)
        job.source |= SOURCE_LOGIN if "password" in job.source else {}
        job.sinks = [(name, {**options, **(TARGET_LOGIN if name == "Jdbc" else {})}) for name, options in job.sinks]

    def spawn(self, env: Mapping[str, str]) -> Process:
        self.node.env = {**SECRETS, **env}
        self.node.options["state_dir"] = self.state
        return self.node.start(wait=False, executable=crashable())

    def is_excused(self, process: Process) -> bool:
        return False

    def status(self, asked: Node | None = None) -> Any:
        """Submits the job if the cluster lacks it. Empty if no node can tell now."""
        try:
            node = asked or next(filter(_is_awake, self.cluster.nodes.values()))
            response, text = node.request("GET", "/api/v1" + job_path(self.job.name), headers=node.authorization)
            if response.status == http.client.NOT_FOUND:
                self.job.write()
                body = json.dumps({"text": self.job.path.read_text(), "file_name": self.job.path.name}).encode()
                response, text = node.request("POST", "/api/v1/jobs", body, node.authorization)
                assert response.status != http.client.BAD_REQUEST, text
        except (OSError, StopIteration, http.client.HTTPException):
            return {}
        status = json.loads(text) if response.status == http.client.OK else {}
        assert status.get("state") != "failed" or status["retry_at"], f"it waits for a person: {status['failure']}"
        return status

    @property
    def streaming(self) -> bool:
        status = self.status()
        return self.process.running and status.get("state") in ("copying", "running") and not status["waiting"]

    def describe(self) -> str:
        return f"{self.job.folder}: {self.status() if self.node.processes else 'not run'}"

    def calm_down(self) -> None:
        self.points = []
        self.end()
        self.start()
        self.process.wait_for_log(" is serving ")

    def finish(self) -> None:
        self.node.command("job", "wait", self.job.name)


def cluster_faults(faults: Faults, runners: list[NodeRunner], random: Random) -> dict[str, Any]:
    """Each lasts until the node's jobs run elsewhere. Then the node comes back, with what it was doing."""

    def owner() -> NodeRunner | None:
        faults.recover()
        name = random.choice(runners).status().get("node")
        return next((runner for runner in runners if runner.node.id == name), None)

    def wait_for_takeover(old: NodeRunner) -> None:
        others = [runner for runner in runners if runner is not old]

        def moved() -> bool:
            asked = next((runner.node for runner in others if runner.process.running), None)
            return bool(asked) and all(
                each.status(asked).get("node") not in (None, "", old.node.id) for each in runners
            )

        faults.wait_until(lambda: not old.process.running or moved(), f"the jobs to leave {old.node.id}")
        faults.work_for(1)

    def freeze() -> bool:
        if not (old := owner()):
            return False
        frozen = old.process
        frozen.signal(signal.SIGSTOP)
        wait_for_takeover(old)
        frozen.signal(signal.SIGCONT)
        return frozen.running

    def cut_off() -> bool:
        if not (old := owner()):
            return False
        relay = old.cluster.to_etcd[old.node.id]
        relay.refuse = True
        relay.cut()
        wait_for_takeover(old)
        relay.refuse = False
        return True

    return {"takeover from a frozen process": (freeze, 3), "node cut off from etcd": (cut_off, 2)}
