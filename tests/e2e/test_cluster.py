"""Who may join a cluster, what is placed where, and how it talks to etcd."""

import json
import os
import re
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig import Process, Raw, free_port, program, wait_until
from rig.cluster import SECRETS, SOURCE_LOGIN, TARGET_LOGIN, Transfers, succeeds
from rig.etcd import ROOT_PASSWORD
from rig.job import local_file
from rig.mirror import jdbc
from rig.node import job_path
from rig.tools import ROOT, tool
from rig.workload import CHURN_TABLE


@pytest.fixture
def simple(tmp_path, db, target):
    """Transfers into MySQL alone."""
    return Transfers(tmp_path, db, target)


def refusal_at_start(node, status=2):
    process = node.start(wait=False)
    assert process.wait() == status, process.describe()
    return process.stderr


def test_a_second_node_with_the_same_id_or_another_token_is_refused(make_cluster, make_node, simple):
    cluster = make_cluster()
    with simple.load():
        cluster["a"].apply(simple.job)
        owner = cluster.owner(simple.name)
        twin = make_node(cluster.options | {"id": owner.id}, SECRETS, start=False)
        stranger = make_node(cluster.options | {"token_file": None}, start=False)
        echo = make_node(cluster.options | {"advertise": owner.url}, start=False)
        with ThreadPoolExecutor() as pool:
            logs = list(pool.map(refusal_at_start, (twin, stranger, echo)))
        assert f"another node has the id '{owner.id}', at {owner.url}" in logs[0]
        assert "has another token" in logs[1]
        assert "set advertise" in logs[2]
        assert [node["url"] for node in owner.api("GET", "/nodes")] == [node.url for node in cluster.nodes.values()]
    simple.assert_exact()
    assert not any(secret in str(cluster.etcd.contents(cluster.prefix)) for secret in [owner.token, *SECRETS.values()])


def test_concurrent_applies_make_one_job_and_lose_no_version(make_cluster, simple):
    cluster = make_cluster()
    nodes = [*cluster.nodes.values()] * 2

    def apply(node, limit):
        text = simple.job.path.read_text() + f"env.read_limit.rows_per_second = {limit}\n"
        return node.api("POST", "/jobs", {"text": text, "file_name": "job.conf"})["outcome"]

    with simple.load(), ThreadPoolExecutor(len(nodes)) as pool:
        assert sorted(pool.map(apply, nodes, [10_000] * 6)) == ["created", *["unchanged"] * 5]
        assert list(pool.map(apply, nodes, range(20_000, 20_006))) == ["updated"] * 6
        history = cluster["b"].api("GET", job_path(simple.name, "/history"))
        assert [entry["version"] for entry in history] == [7, 6, 5, 4, 3, 2, 1]
        cluster.owner(simple.name)
        assert [unit for units in cluster.holdings().values() for unit in units] == [simple.name]
    simple.assert_exact()


def test_a_write_whose_reply_is_lost_counts_once(make_cluster, simple):
    cluster = make_cluster("a", relayed=True)
    relay = cluster.to_etcd["a"]
    lost = []

    def lose_the_receipt(chunk):
        if b"receipts/" not in chunk:
            return chunk
        relay.alter = None
        relay.cut()
        lost.append(chunk)
        return b""

    relay.alter = lose_the_receipt
    reply = cluster["a"].api("POST", "/jobs", {"text": simple.job.path.read_text(), "if_version": 0}, status=201)
    assert (len(lost), reply["outcome"], reply["job"]["version"]) == (1, "created", 1)
    cluster.owner(simple.name)
    relay.alter = lose_the_receipt
    cluster["a"].api("POST", job_path(simple.name, "/resume"))
    assert len(lost) == 2
    (record,) = cluster.etcd.contents(f"{cluster.prefix}records/jobs/").values()
    assert json.loads(record)["starts"] == 2
    simple.assert_exact()


def test_a_job_goes_only_where_its_references_resolve(make_cluster, simple, tmp_path):
    cluster = make_cluster("ab")
    simple.job.source["password"] = Raw("${RARE}")
    cluster["a"].apply(simple.job, wait_for=None)
    wait_until(lambda: cluster["b"].status(simple.name)["waiting"].count("RARE") >= 2, "each node's reason")
    assert cluster.holdings() == {"a": [], "b": []}

    cluster.add("c", env={"RARE": SECRETS["SOURCE_PASSWORD"]})
    assert cluster.owner(simple.name).id == "c"
    assert cluster["c"].command("node", "drain").stdout.endswith(f"has taken these:\n  {simple.name}\n")
    simple.assert_exact()

    simple.job.source["password"] = SECRETS["SOURCE_PASSWORD"]
    simple.job.write()
    error = cluster["c"].api("POST", "/jobs", {"text": simple.job.path.read_text()}, status=400)["error"]
    assert "${" in error["remedy"]


def test_a_job_with_a_file_waits_for_its_node(make_cluster, make_job, db):
    db.sql(CHURN_TABLE)
    cluster = make_cluster("ab")
    job = make_job(db.source() | SOURCE_LOGIN)
    assert cluster["b"].apply(job)["node"] == "b"
    assert cluster["b"].process.stop() == 0
    wait_until(lambda: "the node b, which is not running" in cluster["a"].status(job.name)["waiting"])
    db.sql("INSERT INTO t VALUES (1, 1)")
    cluster["b"].start()
    assert [change["after"] for change in wait_until(job.changes)] == [{"id": 1, "v": 1}]

    cluster["a"].api("DELETE", job_path(job.name))
    wait_until(lambda: not list((cluster["b"].state_dir / "jobs").iterdir()), "its state to be removed")
    wait_until(
        lambda: (
            [key for key, value in cluster.etcd.contents(cluster.prefix).items() if job.name in key + value]
            == [f"{cluster.prefix}records/deleted-names/{job.name}"]
        ),
        "all but its name to be erased",
    )


def test_new_nodes_take_their_share_and_work_writes_nothing_to_etcd(
    make_cluster, make_job, make_etcd, db, target_mysql
):
    db.sql(CHURN_TABLE)
    cluster = make_cluster("a", etcd=make_etcd(), options={"etcd.lease": "60s"})
    targets = [target_mysql.database() for _ in range(6)]
    jobs = [make_job(db.source() | SOURCE_LOGIN, jdbc(target, **TARGET_LOGIN)) for target in targets]
    for job in jobs:
        cluster["a"].apply(job)

    def nodes_under(folder):
        return list(cluster.etcd.contents(cluster.prefix + folder).values())

    def wait_for_shares():
        wait_until(lambda: all(cluster.holdings().values()), "every node to have a job")
        wait_until(lambda: nodes_under("held/") == nodes_under("placed/"), "the moves to end")
        for job in jobs:
            cluster.owner(job.name)

    cluster.add("b")
    cluster.add("c")
    wait_for_shares()
    assert cluster["c"].api("POST", "/nodes/a/drain")["state"] == "draining"
    assert [bool(units) for units in cluster.holdings().values()] == [False, True, True]
    assert json.loads(cluster["b"].command("node", "drain", "a", "--undo", "--json").stdout)["state"] == "ready"
    wait_for_shares()

    revision = cluster.etcd.revision()
    for number in range(1, 201):
        db.sql(f"INSERT INTO t VALUES ({number}, 0)")
    for target in targets:
        wait_until(lambda target=target: target.sql("SHOW TABLES") and target.value("SELECT COUNT(*) FROM t") == 200)
    assert cluster.etcd.revision() == revision
    cluster["a"].api("POST", "/nodes/nobody/drain", status=404)


def test_a_frozen_node_holds_no_answer_up(make_cluster, simple):
    cluster = make_cluster("ab", options={"etcd.lease": "10m"})
    cluster["a"].apply(simple.job)
    owner = cluster.owner(simple.name)
    other = cluster.other_than(owner)
    assert {line["node"] for line in other.api("GET", job_path(simple.name, "/logs"))} == {owner.id}
    assert other.api("GET", job_path(simple.name, "/dead-letters"))["total"] == 0
    owner.process.signal(signal.SIGSTOP)
    assert "fallen silent" in other.api("POST", job_path(simple.name, "/skip"), status=503)["error"]["cause"]
    assert {node["id"]: node["state"] for node in other.api("GET", "/nodes")}[owner.id] == "unreachable"
    assert f"node {owner.id}" in other.api("GET", "/jobs")[0]["waiting"]
    owner.process.signal(signal.SIGCONT)
    wait_until(lambda: other.status(simple.name)["state"] == "running")


def test_nothing_starts_while_the_lease_may_have_run_out(make_cluster, make_relay, simple):
    cluster = make_cluster("a", relayed=True)
    node, source = cluster["a"], make_relay(simple.db.server.port)
    simple.job.source["port"] = source.port
    source.block()
    node.apply(simple.job, wait_for=None)
    wait_until(lambda: source.connections, "the pre-check to begin")
    node.process.signal(signal.SIGSTOP)
    cluster.to_etcd["a"].block()
    wait_until(lambda: not cluster.etcd.contents(f"{cluster.prefix}members/"), "the lease to run out")
    source.thaw()
    node.process.signal(signal.SIGCONT)
    wait_until(lambda: "cannot be sure" in node.status(simple.name)["waiting"])
    assert not simple.target.sql("SHOW TABLES")
    cluster.to_etcd["a"].thaw()
    simple.assert_exact()


def test_a_job_waits_for_a_node_with_memory_to_spare(make_cluster, make_job, simple, target_mysql):
    cluster = make_cluster("a", options={"memory": "8MiB"})
    first = make_job(simple.job.source, jdbc(target_mysql.database(), **TARGET_LOGIN))
    cluster["a"].apply(first)
    assert "memory to spare" in cluster["a"].apply(simple.job, wait_for=None)["waiting"]
    cluster.add("b")
    assert cluster.owner(simple.name).id == "b"
    simple.assert_exact()


def test_paused_failed_and_finished_jobs_have_a_node(make_cluster, make_job, simple):
    cluster = make_cluster("ab")
    broken = make_job(simple.job.source | {"username": "nobody"}, *simple.job.sinks)
    cluster["a"].apply(broken, wait_for="failed")
    simple.job.source["stop.mode"] = "latest"
    cluster["a"].apply(simple.job, wait_for="paused", paused=True)
    for name, state in ((broken.name, "failed"), (simple.name, "paused")):
        cluster.owner(name, state=state)
    cluster["b"].api("POST", job_path(simple.name, "/resume"))
    owner = cluster.owner(simple.name, state="finished")
    assert owner.process.stop() == 0
    cluster.owner(simple.name, avoiding=owner, state="finished")
    assert simple.target.value("SELECT COUNT(*) FROM accounts") == simple.accounts


def test_tls_and_a_login_that_expires(make_cluster, make_etcd, authority, simple, tmp_path):
    identity = authority.issue()
    etcd = make_etcd(
        identity=identity, options=(f"--auth-token=jwt,sign-method=HS256,priv-key={identity.key_file},ttl=2s",)
    )
    etcd.require_login("millrace", "etcd-Pw", "/safe/")
    (tmp_path / "etcd-password").write_text("etcd-Pw\n")
    files = {"ca_file": identity.ca_file, "cert_file": identity.cert_file, "key_file": identity.key_file}
    login = {"etcd.prefix": "/safe", "etcd.username": "millrace", "etcd.password_file": tmp_path / "etcd-password"}
    endpoints = [f"127.0.0.1:{free_port()}", f"https://{etcd.endpoints[0]}"]
    cluster = make_cluster(
        "", etcd=etcd, options={"etcd.tls": files, "tls": files, "etcd.endpoints": endpoints, **login}
    )
    for name in "ab":
        cluster.add(name).ca_file = identity.ca_file
    cluster["a"].apply(simple.job)
    owner = cluster.owner(simple.name)

    etcd.kill()
    time.sleep(2)  # Every token has then expired.
    etcd.start()
    wait_until(lambda: succeeds(cluster.other_than(owner), "POST", f"/nodes/{owner.id}/drain"))
    cluster.owner(simple.name, avoiding=owner)
    simple.assert_exact()

    for options, remedy in (
        ({"etcd.password_file": None, "etcd.password": "wrong-Pw"}, "set etcd.username and etcd.password"),
        ({"etcd.password_file": None, "etcd.username": None}, "etcd.username"),
        ({"etcd.prefix": "/other"}, "read and write the keys under etcd.prefix"),
    ):
        log = refusal_at_start(cluster.add("c", options, start=False), status=1)
        assert remedy in log
        assert "Pw" not in log


def test_a_director_whose_login_has_ended_makes_way(make_cluster, make_etcd, simple):
    etcd = make_etcd()
    etcd.require_login("old", "etcd-Pw", "/")
    cluster = make_cluster("a", etcd=etcd, options={"etcd.username": "old", "etcd.password": "etcd-Pw"})
    cluster.add("b", {"etcd.username": "root", "etcd.password": ROOT_PASSWORD})
    etcd.control("user", "delete", "old")
    assert cluster["b"].apply(simple.job)["node"] == "b"
    cluster["a"].process.wait_for_log("set etcd.username and etcd.password")
    simple.assert_exact()


def test_a_node_that_waits_for_etcd_can_be_stopped(make_cluster):
    process = make_cluster("").add("a", {"etcd.endpoints": [f"127.0.0.1:{free_port()}"]}, start=False).start(wait=False)
    process.wait_for_log("waiting, since etcd at")
    assert process.stop() == 0


def test_a_newer_format_is_left_untouched(make_cluster):
    cluster = make_cluster("")
    cluster.etcd.control("put", f"{cluster.prefix}cluster", '{"format":2}')
    assert "has format 2" in refusal_at_start(cluster.add("a", start=False), status=5)
    assert cluster.etcd.contents(cluster.prefix) == {f"{cluster.prefix}cluster": '{"format":2}'}


def test_jobs_outlast_the_loss_of_all_keys(make_cluster, simple):
    cluster = make_cluster("a")
    cluster["a"].apply(simple.job)
    cluster.etcd.control("del", "--prefix", cluster.prefix)
    cluster["a"].process.wait_for_log("etcd has lost this cluster's keys")
    simple.assert_exact()
    for _ in range(2):
        cluster["a"].process.stop()
        cluster["a"].start()
    assert list((cluster["a"].state_dir / "jobs").iterdir())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"etcd.endpoints": []}, "is empty"),
        ({"etcd.endpoints": ["127.0.0.1:99999"]}, "not an address"),
        ({"etcd.endpoints": ["http://127.0.0.1:1", "https://127.0.0.1:2"]}, "for all endpoints or for none"),
        ({"etcd.endpoints": None}, "only for a node of a cluster"),
        ({"etcd.username": "u"}, "go together"),
        ({"etcd.tls.cert_file": "x"}, "'etcd.tls.cert_file' and 'etcd.tls.key_file' go together"),
        ({"etcd.lease": "5ms"}, "etcd.lease"),
        ({"advertise": "127.0.0.1"}, "has no port"),
    ],
)
def test_mistakes_in_the_file(make_cluster, options, words):
    log = refusal_at_start(make_cluster("").add("a", options, start=False))
    assert "node.conf:1: " in log
    assert words in log


def test_a_lone_node_brings_its_jobs_once(make_cluster, make_job, transfers):
    cluster = make_cluster("bc")
    alone = dict.fromkeys(["etcd.endpoints", "etcd.prefix", "etcd.lease"])
    node = cluster.add("a", alone)

    def restart(clustered):
        node.process.stop()
        node.options |= cluster.options if clustered else alone
        return node

    namesake = make_job(transfers.job.source, local_file(), env={"job.name": transfers.name})
    cluster["b"].apply(namesake, wait_for="paused", paused=True)
    with transfers.load():
        transfers.job.source["password"] = SECRETS["SOURCE_PASSWORD"]
        node.apply(transfers.job)
        assert f"literal secrets, which a cluster does not store, in jobs/{transfers.name}" in refusal_at_start(
            restart(True)
        )
        restart(False).start()
        transfers.job.source |= SOURCE_LOGIN
        node.apply(transfers.job)
        assert f"both this node and the cluster have jobs/{transfers.name}" in refusal_at_start(restart(True))
        cluster["b"].api("DELETE", job_path(transfers.name))

        node.start()
        assert cluster.owner(transfers.name) is node
        assert len(cluster["c"].api("GET", job_path(transfers.name, "/history"))) == 2
        node.process.kill()
        cluster.owner(transfers.name, avoiding=node)
    transfers.assert_exact()

    # As if it had died just before it noted that all had moved.
    cluster["b"].api("DELETE", job_path(transfers.name))
    (moved,) = node.state_dir.glob("records.moved-*")
    moved.rename(node.state_dir / "records.moving")
    node.start()
    assert node.api("GET", "/jobs") == []


def test_the_commands_of_the_manual(tmp_path, cleanup, simple):
    start, use = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/cluster.md").read_text(), re.DOTALL)[:2]
    for port in ("2379", "2380", "7071", "7072", "7073"):
        own = str(free_port())
        start, use = start.replace(f":{port}", f":{own}"), use.replace(f":{port}", f":{own}")
    simple.job.source["password"] = Raw("${MYSQL_PASSWORD}")
    simple.job.sinks = []
    simple.job.write()
    shutil.copy(simple.job.path, tmp_path / "shop.conf")
    for name, real in (("etcd", tool("etcd") / "usr/bin/etcd"), ("millrace", program())):
        (tmp_path / name).write_text(f'#!/bin/sh\nexec setpriv --pdeathsig KILL "{real}" "$@"\n')
        (tmp_path / name).chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "MYSQL_PASSWORD": SECRETS["SOURCE_PASSWORD"]}
    shell = cleanup.enter_context(Process(["bash", "-ec", start + "wait"], tmp_path / "start", env))
    shell.wait_for_log(" is serving ", count=3)
    commands = Process(["bash", "-ec", use], tmp_path / "use", env)
    assert commands.wait() == 0, commands.describe()
    assert simple.name in commands.stdout
    shell.wait_until(lambda: shell.stdout.count('"table":"accounts"') == simple.accounts, "the rows on the console")
