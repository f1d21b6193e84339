"""Three nodes under a load of transfers: whatever befalls a node or etcd, the target and the topic end exact."""

import shutil
import signal
import threading

from rig import Raw, wait_until
from rig.cluster import Transfers, succeeds
from rig.job import local_file
from rig.node import job_path


def start(cluster, transfers):
    cluster["a"].apply(transfers.job)
    transfers.wait_for_flow()
    return cluster.owner(transfers.name)


def wait_until_held_once(cluster, name):
    """Every node is a member again, and says that one of them runs the job."""

    def agreed():
        listings = [node.api("GET", "/nodes") for node in cluster.nodes.values()]
        runners = [node for node in cluster.nodes.values() if node.api("GET", f"/units?job={name}")]
        states = [[entry["state"] for entry in listing] for listing in listings]
        return len(runners) == 1 and states == [["ready"] * len(listings)] * len(listings)

    wait_until(agreed, "the nodes to agree")


def test_each_owner_is_killed_in_turn_and_its_state_wiped(make_cluster, transfers):
    cluster = make_cluster()
    with transfers.load():
        owner = start(cluster, transfers)
        for _ in range(3):
            owner.process.kill()
            shutil.rmtree(owner.state_dir)
            successor = cluster.owner(transfers.name, avoiding=owner)
            transfers.wait_for_flow()
            owner.start()
            owner = successor
    transfers.assert_exact()


def test_a_copy_goes_on_elsewhere(make_cluster, tmp_path, db, target, kafka):
    transfers = Transfers(tmp_path, db, target, kafka, accounts=5000)
    transfers.job.env["read_limit.rows_per_second"] = 500
    transfers.job.source["snapshot.split.size"] = 100
    cluster = make_cluster()
    with transfers.load(pause=0.1):
        cluster["a"].apply(transfers.job, wait_for="copying")
        owner = cluster.owner(transfers.name, state="copying")
        wait_until(lambda: target.sql("SHOW TABLES LIKE 'accounts'") and target.sql("SELECT 1 FROM accounts"))
        owner.process.kill()
        assert target.value("SELECT COUNT(*) FROM accounts") < 5000
        cluster.other_than(owner).api("PUT", job_path(transfers.name, "/limits"), {"rows_per_second": 0})
        cluster.owner(transfers.name, avoiding=owner)
    transfers.assert_exact()


def test_a_frozen_owner_wakes_late(make_cluster, transfers):
    cluster = make_cluster()
    with transfers.load():
        owner = start(cluster, transfers)
        owner.process.signal(signal.SIGSTOP)
        successor = cluster.owner(transfers.name, avoiding=owner)
        transfers.wait_for_flow()
        owner.process.signal(signal.SIGCONT)
        owner.process.wait_for_log("has joined the cluster again")
        wait_until_held_once(cluster, transfers.name)
        transfers.wait_for_flow()
    transfers.assert_exact()
    assert "has failed" not in successor.process.stderr


def test_an_owner_cut_off_from_etcd_is_fenced(make_cluster, transfers):
    cluster = make_cluster(relayed=True)
    with transfers.load():
        owner = start(cluster, transfers)
        cluster.to_etcd[owner.id].block()
        successor = cluster.owner(transfers.name, avoiding=owner)
        transfers.wait_for_flow()
        wait_until(lambda: not owner.api("GET", "/units"), "the old owner to let go")
        assert owner.api("GET", "/jobs")[0]["node"] == successor.id
        cluster.to_etcd[owner.id].thaw()
        wait_until_held_once(cluster, transfers.name)
    transfers.assert_exact()


def test_an_owner_cut_off_from_the_target_gives_the_job_up(make_cluster, make_relay, transfers):
    cluster = make_cluster("")
    relays = {name: make_relay(transfers.target.server.port) for name in "abc"}
    for name, relay in relays.items():
        cluster.add(name, env={"TARGET_URL": f"jdbc:mysql://127.0.0.1:{relay.port}/"})
    transfers.job.sinks[0][1]["url"] = Raw("${TARGET_URL}")
    with transfers.load():
        owner = start(cluster, transfers)
        relays[owner.id].block()
        cluster.owner(transfers.name, avoiding=owner)
        transfers.wait_for_flow()
        # What the old owner had sent arrives only now.
        relays[owner.id].thaw()
        wait_until_held_once(cluster, transfers.name)
    transfers.assert_exact()


def test_etcd_loses_its_leader_and_then_all_members(make_cluster, make_etcd, transfers):
    etcd = make_etcd(3)
    cluster = make_cluster(etcd=etcd)
    pause = job_path(transfers.name, "/pause")
    with transfers.load():
        start(cluster, transfers)
        leader = etcd.leader()
        leader.process.kill()
        wait_until(lambda: succeeds(cluster["b"], "POST", pause))
        cluster["c"].api("POST", job_path(transfers.name, "/resume"))
        owner = cluster.owner(transfers.name)

        etcd.kill()
        for node in cluster.nodes.values():
            assert [(job["state"], job["node"]) for job in node.api("GET", "/jobs")] == [("running", owner.id)]
        assert "etcd at" in cluster["a"].api("POST", pause, status=503)["error"]["cause"]
        # That has outlasted the lease.
        transfers.wait_for_flow()
        assert cluster.other_than(owner).status(transfers.name)["state"] == "running"

        etcd.start()
        wait_until_held_once(cluster, transfers.name)
        owner.process.kill()
        cluster.owner(transfers.name, avoiding=owner)
    transfers.assert_exact()


def test_a_node_misses_changes_that_etcd_has_compacted(make_cluster, make_etcd, make_job, transfers):
    etcd = make_etcd()
    cluster = make_cluster(etcd=etcd, relayed=True, options={"etcd.lease": "60s"})
    gone, new = (make_job(transfers.job.source, local_file()) for _ in range(2))
    relay, has_read, has_compacted = cluster.to_etcd["c"], threading.Event(), threading.Event()

    def hold_the_jobs(chunk):
        if b"records/jobs/" in chunk:
            has_read.set()
            has_compacted.wait(60)
        return chunk

    with transfers.load():
        start(cluster, transfers)
        cluster["a"].apply(gone, wait_for="paused", paused=True)
        wait_until(lambda: len(cluster["c"].api("GET", "/jobs")) == 2)
        # The node reads all again, and by the time that it has the reply, the revision to watch from is gone.
        relay.alter = hold_the_jobs
        relay.cut()
        assert has_read.wait(60)
        cluster["a"].api("DELETE", job_path(gone.name))
        cluster["a"].apply(new, wait_for="paused", paused=True)
        etcd.control("compact", "--physical", str(etcd.revision()))
        has_compacted.set()
        wait_until(lambda: {job["name"] for job in cluster["c"].api("GET", "/jobs")} == {transfers.name, new.name})
        for name in "ab":
            cluster["c"].api("POST", f"/nodes/{name}/drain")
        assert cluster.owner(transfers.name).id == "c"
    transfers.assert_exact()


def test_a_rolling_restart_needs_no_lease_to_run_out(make_cluster, transfers):
    cluster = make_cluster(options={"etcd.lease": "10m"})
    with transfers.load():
        owner = start(cluster, transfers)
        cluster.other_than(owner).command("node", "drain", owner.id)
        assert cluster.holdings()[owner.id] == []
        drained, owner = owner, cluster.owner(transfers.name, avoiding=owner)
        assert drained.process.stop() == 0
        drained.start()

        assert owner.process.stop() == 0
        stopped, owner = owner, cluster.owner(transfers.name, avoiding=owner)
        stopped.start()
        transfers.wait_for_flow()

        owner.process.kill()
        owner.start()
        assert cluster.owner(transfers.name) is owner
        wait_until_held_once(cluster, transfers.name)
    transfers.assert_exact()


def test_a_pause_reaches_an_owner_that_is_cut_off_from_etcd(make_cluster, transfers):
    cluster = make_cluster(relayed=True)
    with transfers.load():
        owner = start(cluster, transfers)
        cluster.to_etcd[owner.id].block()
        other = cluster.other_than(owner)
        other.api("POST", job_path(transfers.name, "/pause"))
        wait_until(lambda: not owner.api("GET", "/units"), "the old owner to let go")
        cluster.owner(transfers.name, avoiding=owner, state="paused")
        other.api("POST", job_path(transfers.name, "/resume"))
    transfers.assert_exact()
