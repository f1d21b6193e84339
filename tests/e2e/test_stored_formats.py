"""What each format version stored still opens whole; what is newer or damaged is refused, and left as it is."""

import json
import shutil
import time

import pytest

from rig import changes_of, parse_lines, replay, stored
from rig.cluster import Cluster
from rig.endpoint import Endpoint
from rig.etcd import Etcd
from rig.letters import letters
from rig.mirror import assert_same
from rig.spread import changes_in, wait_for_parts

FORMATS = sorted(stored.FIXTURES.glob("format-*"))
each_format = pytest.mark.parametrize("fixture", FORMATS, ids=lambda folder: folder.name)


def assert_has(found, recorded, place=""):
    """A later release may show more."""
    if isinstance(recorded, dict | list):
        assert isinstance(recorded, dict) or len(found) == len(recorded), place
        for key in recorded if isinstance(recorded, dict) else range(len(recorded)):
            assert_has(found[key], recorded[key], f"{place}/{key}")
    else:
        assert found == recorded, place


def restore(job, folder):
    stored.copy_state(folder / "state", job.state_dir)
    if (folder / job.output.name).exists():
        shutil.copy(folder / job.output.name, job.output)
    return job


def assert_shown(job, folder):
    assert_has({"state": job.state(), "letters": letters(job)}, json.loads((folder / "shown.json").read_text()))


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != "lock"}


@each_format
def test_a_copy_from_mysql_goes_on_in_every_sink(fixture, make_mysql, kafka, make_job):
    servers = {"source": make_mysql(), "target": make_mysql()}
    job = restore(stored.mysql_job(make_job, *servers.values(), kafka, fixture.name), fixture / "mysql")
    for name, server in servers.items():
        server.sql((fixture / f"mysql/{name}.sql").read_text())
    stored.restore_topics(kafka, (fixture / "mysql/topics.jsonl").read_text())
    db, target = servers["source"].session("shop"), servers["target"].session("copy")
    db.name, target.name = "shop", "copy"
    assert_shown(job, fixture / "mysql")

    # The sinks' own marks must do without the state folder too.
    alone = stored.mysql_job(make_job, *servers.values(), kafka, fixture.name)
    del alone.sinks[0]
    assert_has(alone.state()["sinks"], job.state()["sinks"][1:])
    assert len(letters(alone)) == 2

    db.sql("UPDATE b SET price = price + 1; DELETE FROM b WHERE id IN (1, 99)")
    db.sql("ALTER TABLE b ADD more INT; ALTER TABLE b DROP more")
    job.run()
    assert_same(db, target, "b")
    for changes in (job.changes(), changes_of(kafka.read(fixture.name))):
        assert sorted(row["id"] for row in replay(changes).rows("shop", "b")) == [*range(2, 99), 100]

    cut_off = restore(stored.at_least_once_job(make_job, servers["source"]), fixture / "at-least-once")
    assert_shown(cut_off, fixture / "at-least-once")
    with Endpoint() as endpoint:
        printed = parse_lines(cut_off.run(env=stored.through(endpoint)).stdout)
    for changes in (endpoint.records(), printed):
        assert "truncate" in [change["operation"] for change in changes]
        assert sorted(row["id"] for row in replay(changes).rows("shop", "b")) == [*range(2, 99), 100]


@each_format
def test_a_kafka_position_is_read(fixture, kafka, make_job):
    job = restore(stored.kafka_job(make_job, kafka, fixture.name), fixture / "kafka")
    assert_shown(job, fixture / "kafka")
    kafka.create_topic(f"{fixture.name}-in")
    assert "its id has changed" in job.run(status=5).stderr


def vitess_job(make_job, fixture):
    source = {"hostname": "127.0.0.1", "port": 1, "keyspace": "shop", "table-names": ["shop.kept"]}
    return restore(stored.vitess_job(make_job, source), fixture / "vitess")


@each_format
def test_a_vitess_position_is_read(fixture, make_job):
    assert_shown(vitess_job(make_job, fixture), fixture / "vitess")


@each_format
def test_a_nodes_records_are_read(fixture, make_node):
    node = make_node(start=False)
    stored.copy_state(fixture / "node/state", node.state_dir)
    node.start()
    assert_has(stored.node_readings(node), json.loads((fixture / "node/shown.json").read_text()))
    # It can be loaded only if its secret can be unsealed.
    node.process.wait_until(lambda: node.status("kept")["source"] == "MySQL-CDC")


@pytest.fixture(scope="module")
def etcd():
    with Etcd() as server:
        yield server


def restored_cluster(tmp_path, etcd, folder, edit=lambda value: value):
    cluster = Cluster(tmp_path, etcd, "")
    cluster.options["token_file"].write_text(stored.CLUSTER_TOKEN)
    for key, value in json.loads((folder / "etcd.json").read_text()).items():
        etcd.control("put", cluster.prefix + key, edit(value))
    return cluster


@each_format
def test_a_clusters_records_are_read(fixture, etcd, tmp_path):
    with restored_cluster(tmp_path, etcd, fixture / "cluster") as cluster:
        assert_has(stored.node_readings(cluster.add("b")), json.loads((fixture / "cluster/shown.json").read_text()))


@each_format
def test_a_clusters_jobs_go_on_whole_and_in_parts(fixture, etcd, kafka, make_job, tmp_path):
    folder, topics = fixture / "spread", {name: f"{name}-{fixture.name}" for name in stored.CLUSTER_JOBS}
    dump = (folder / "topics.jsonl").read_text()
    for name, recorded_id in json.loads((folder / "topic_ids.json").read_text()).items():
        stored.feed(kafka, topics[name], 1, 2)
        stored.feed(kafka, topics[name], 3, 4)
        dump = dump.replace(recorded_id, stored.topic_id(kafka, topics[name]))
    kafka.grow_topic(topics["awaiting"], 3)
    stored.restore_topics(kafka, dump)

    with restored_cluster(tmp_path, etcd, folder) as cluster:
        node = cluster.add("b", env={"KAFKA": kafka.bootstrap})
        # This node has never run it, so only the cluster's record tells of its former sink.
        node.apply(stored.spread_job(make_job, fixture.name, "paused", topic="another"), wait_for="paused")
        node.api("POST", "/jobs/paused/resume")
        assert f"spread-{fixture.name}-paused" in str(node.wait_for_state("paused", "failed")["failure"])

        wait_for_parts(cluster, "divided", [f"{topics['divided']}-{index}" for index in range(2)])
        stored.feed(kafka, topics["divided"], 5, 6)
        # A job that awaited nothing would be in parts by then.
        node.wait_for_state("awaiting", "running")
        time.sleep(4)
        assert "it goes on in" not in node.process.stderr and "taking over from" not in node.process.stderr
        stored.feed(kafka, topics["awaiting"], 5, 6, 7)
        wait_for_parts(cluster, "awaiting", [f"{topics['awaiting']}-{index}" for index in range(3)])
        for name, count in {"divided": 6, "awaiting": 7}.items():
            topic = f"spread-{fixture.name}-{name}"
            kafka.wait_for_records(topic, count)
            assert sorted(change["after"]["id"] for change in changes_in(kafka, topic)) == [*range(1, count + 1)]


def test_a_newer_cluster_is_refused_untouched(etcd, tmp_path):
    def newer(value):
        return json.dumps(json.loads(value) | {"format": 99})

    with restored_cluster(tmp_path, etcd, FORMATS[-1] / "cluster", newer) as cluster:
        before = etcd.revision()
        process = cluster.add("b", start=False).start(wait=False)
        assert process.wait() == 5 and "format 99" in process.stderr
        assert etcd.revision() == before


def flip_a_byte(folder):
    largest = max([*folder.glob("*.log"), *folder.glob("*.sst")], key=lambda path: path.stat().st_size)
    data = bytearray(largest.read_bytes())
    data[30] ^= 1
    largest.write_bytes(data)


DAMAGES = {
    "a flipped byte": flip_a_byte,
    "no CURRENT": lambda folder: (folder / "CURRENT").unlink(),
    "no manifest": lambda folder: next(folder.glob("MANIFEST-*")).unlink(),
    "an empty manifest": lambda folder: next(folder.glob("MANIFEST-*")).write_bytes(b""),
    "a newer format": lambda folder: (shutil.rmtree(folder), shutil.copytree(stored.FIXTURES / "newer", folder)),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_jobs_state_is_refused_untouched(damage, make_job):
    job = vitess_job(make_job, FORMATS[-1])
    DAMAGES[damage](job.state_dir / "marks")
    before = files_of(job.state_dir), job.output.read_bytes()
    for command in ("run", "state show", "state reset"):
        complaint = job.command(command, status=5).stderr
        assert str(job.state_dir) in complaint and "remedy" in complaint
    assert (files_of(job.state_dir), job.output.read_bytes()) == before


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_nodes_records_are_refused_untouched(damage, make_node):
    node = make_node(start=False)
    stored.copy_state(FORMATS[-1] / "node/state", node.state_dir)
    DAMAGES[damage](node.state_dir / "records")
    before = files_of(node.state_dir / "records")
    process = node.start(wait=False)
    assert process.wait() == 5 and "remedy" in process.stderr
    assert files_of(node.state_dir / "records") == before


@pytest.mark.parametrize(("head", "cause"), [('{"format":99}', "format 99"), ('{"format":1,"epo', "damaged")])
def test_a_mark_in_a_sink_is_refused_untouched(head, cause, db, target, kafka, make_job):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    marks_topic = f"{db.name}-marks"
    to_mysql = make_job(db.source(), stored.jdbc(target, marks_database=target.name))
    to_kafka = make_job(db.source(), kafka.sink(db.name, {"marks_topic": marks_topic}))
    to_mysql.run()
    to_kafka.run()
    target.sql("UPDATE marks SET head = %s", (head,))
    kafka.produce(marks_topic, [head.encode()], key=kafka.read(marks_topic)[-1].key)
    db.sql("INSERT INTO t VALUES (1)")
    before = target.sql("SELECT * FROM marks"), kafka.read(marks_topic)
    for job in (to_mysql, to_kafka):
        process = job.run(status=None)
        assert process.returncode in (3, 5) and cause in process.stderr
    assert (target.sql("SELECT * FROM marks"), kafka.read(marks_topic)) == before
    assert target.sql("SELECT * FROM t") == kafka.read(db.name) == []
