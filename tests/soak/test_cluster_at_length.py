"""A cluster with default settings under one fault after another, under a long outage, and with many jobs."""

import random
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from rig import Raw, wait_until
from rig.cluster import Transfers, succeeds

DEFAULTS = {"etcd.lease": None}


class Faults:
    """Each method begins a fault, and returns what mends it."""

    def __init__(self, cluster, dice):
        self.cluster, self.etcd, self.dice = cluster, cluster.etcd, dice

    def kill(self, node):
        node.process.kill()
        if self.dice.random() < 0.5:
            shutil.rmtree(node.state_dir)
        return node.start

    def stop(self, node):
        assert node.process.stop() == 0
        return node.start

    def freeze(self, node):
        node.process.signal(signal.SIGSTOP)
        return lambda: node.process.signal(signal.SIGCONT)

    def drain(self, node):
        wait_until(lambda: succeeds(node, "POST", f"/nodes/{node.id}/drain"))
        return lambda: wait_until(lambda: succeeds(node, "DELETE", f"/nodes/{node.id}/drain"))

    def freeze_etcds_leader(self, _):
        leader = self.etcd.leader()
        leader.process.signal(signal.SIGSTOP)
        return lambda: leader.process.signal(signal.SIGCONT)

    def kill_with_etcds_leader(self, node):
        leader = self.etcd.leader()
        leader.process.kill()
        node.process.kill()
        return lambda: (self.etcd.start(leader), node.start())

    def take_etcds_quorum(self, _):
        lost = self.dice.sample(self.etcd.members, self.dice.choice([2, 3]))
        for member in lost:
            member.process.kill()
        return lambda: self.etcd.start(*lost)


@pytest.mark.parametrize("seed", [1, 2])
def test_one_fault_after_another(make_cluster, make_etcd, tmp_path, mysql, target_mysql, kafka, seed):
    dice = random.Random(seed)
    cluster = make_cluster(etcd=make_etcd(3), options=DEFAULTS)
    jobs = [Transfers(tmp_path, mysql.database(), target_mysql.database(), kafka) for _ in range(3)]
    faults = Faults(cluster, dice)
    names = [name for name in vars(Faults) if not name.startswith("_")]
    with ExitStack() as stack:
        for job in jobs:
            stack.enter_context(job.load(pause=0.05))
            cluster["a"].apply(job.job)
        for name in dice.sample(names * 2, len(names) * 2):
            node = cluster.owner(dice.choice(jobs).name)
            print(name, node.id)
            mend = getattr(faults, name)(node)
            time.sleep(dice.choice([0, 2, 7]))
            if dice.random() < 0.7:
                for job in jobs:
                    job.wait_for_flow()
            mend()
            wait_until(lambda: [node["state"] for node in cluster["a"].api("GET", "/nodes")] == ["ready"] * 3)
    for job in jobs:
        job.assert_exact()


def test_a_target_that_is_away_for_all_or_only_slow_moves_nothing(make_cluster, make_relay, transfers):
    cluster = make_cluster(options=DEFAULTS)
    relay = make_relay(transfers.target.server.port)
    transfers.job.sinks[0][1]["url"] = f"jdbc:mysql://127.0.0.1:{relay.port}/"
    with transfers.load():
        cluster["a"].apply(transfers.job)
        transfers.wait_for_flow()
        revision = cluster.etcd.revision()
        relay.block()
        time.sleep(30)
        relay.thaw()
        transfers.wait_for_flow()
        with transfers.target.session() as session:
            session.sql("LOCK TABLES accounts WRITE")
            time.sleep(25)
    transfers.assert_exact()
    assert cluster.etcd.revision() == revision


def test_an_owner_cut_off_from_the_source_gives_the_job_up_for_that_long(make_cluster, make_relay, transfers):
    cluster = make_cluster("", options=DEFAULTS)
    relays = {name: make_relay(transfers.db.server.port) for name in "ab"}
    for name, relay in relays.items():
        cluster.add(name, env={"SOURCE_PORT": str(relay.port)})
    transfers.job.source["port"] = Raw("${SOURCE_PORT}")
    with transfers.load():
        cluster["a"].apply(transfers.job)
        owner = cluster.owner(transfers.name)
        relays[owner.id].block()
        successor = cluster.owner(transfers.name, avoiding=owner)
        transfers.wait_for_flow()
        assert successor.api("POST", f"/nodes/{successor.id}/drain")["units"]
        relays[owner.id].thaw()
        assert cluster.owner(transfers.name, avoiding=successor) is owner
    transfers.assert_exact()


def test_a_thousand_jobs_outlive_a_node(make_cluster, make_etcd, transfers):
    cluster = make_cluster(etcd=make_etcd(), options=DEFAULTS)
    text = transfers.job.path.read_text()

    def apply(number):
        submission = {"text": text.replace(transfers.name, f"paused-{number}"), "paused": True}
        cluster["abc"[number % 3]].api("POST", "/jobs", submission, status=201)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(apply, range(1000)))
    with transfers.load():
        cluster["a"].apply(transfers.job)
        owner = cluster.owner(transfers.name)
        owner.process.kill()
        successor = cluster.owner(transfers.name, avoiding=owner)
        wait_until(lambda: sum(map(len, cluster.holdings().values())) == 1001, "every job to have a node")
        assert successor.process.stop() == 0
        wait_until(lambda: [len(units) for units in cluster.holdings().values()] == [1001], "one node to have all")
    transfers.assert_exact()
