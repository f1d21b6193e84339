"""Where the parts of a spread job run."""

from collections.abc import Iterable

from rig.cluster import Cluster
from rig.history import Change, parse_json
from rig.kafka import Kafka
from rig.node import Node
from rig.process import wait_until

SPREAD = {"spread": True}


def changes_in(kafka: Kafka, topic: str) -> list[Change]:
    """The copied rows, and then the changes by their positions, which no two may share."""
    changes = [parse_json(record.value) for record in kafka.read(topic) if record.value is not None]
    positions = [change["binlog_position"] for change in changes if "binlog_position" in change]
    assert len(set(positions)) == len(positions)
    return sorted(changes, key=lambda change: change.get("binlog_position", ""))


def wait_for_parts(cluster: Cluster, job: str, parts: Iterable[str], timeout: float = 90) -> dict[str, Node]:
    """Waits until exactly those parts of the job are running, and returns the node of each."""
    wanted = set(parts)
    seen: list[object] = []

    def placed() -> dict[str, Node] | None:
        seen[:] = lanes = cluster.other_than().status(job)["lanes"]
        running = all(lane["phase"] == "running" for lane in lanes) and {lane["part"] for lane in lanes} == wanted
        return {lane["part"]: cluster[lane["node"]] for lane in lanes} if running else None

    try:
        return wait_until(placed, f"the parts {sorted(wanted)}", timeout)
    except TimeoutError as error:
        raise TimeoutError(f"{error}: {seen}") from None
