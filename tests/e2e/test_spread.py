"""Jobs whose partitions or shards run on several nodes."""

import time

import pytest
from confluent_kafka.admin import NewPartitions

from rig import local_file, wait_until
from rig.cluster import TARGET_LOGIN
from rig.letters import letters
from rig.messages import canal, canal_ddl, canal_inserts
from rig.mirror import jdbc, wait_until_same
from rig.node import job_path
from rig.spread import SPREAD, changes_in, wait_for_parts
from rig.workload import fill, in_background


@pytest.fixture
def topic(kafka, target):
    kafka.create_topic(target.name + "-in", 2)
    return target.name + "-in"


@pytest.fixture
def make_spread(kafka, topic, make_job):
    def make(*sinks, source=None):
        options = kafka.source(topic, {"format": "canal_json", "partitioned_by_key": True, **(source or {})})
        return make_job(options, *sinks, env=SPREAD, plugin="Kafka")

    return make


def partitions(topic, count=2):
    return [f"{topic}-{index}" for index in range(count)]


def ids(target):
    return [id for (id,) in target.sql("SELECT id FROM t ORDER BY id")]


class Timeline:
    """A spread job into MySQL on one node, and records that say when the source committed them."""

    def __init__(self, kafka, topic, target, job, cluster):
        self.kafka, self.topic, self.target, self.job, self.cluster = kafka, topic, target, job, cluster
        self.began = int(time.time()) * 1000

    def at(self, second):
        return self.began + second * 1000

    def send(self, records, second, partition):
        timed = [record | {"es": self.at(second)} for record in records]
        self.kafka.produce(self.topic, timed, partition, timestamp=self.at(second))

    def insert(self, id, second, v="x"):
        self.send([canal("INSERT", {"id": id, "v": v})], second, 1)
        wait_until(lambda: id in ids(self.target), f"row {id}")

    def wait_for_parts(self):
        wait_for_parts(self.cluster, self.job.name, partitions(self.topic))

    def failure(self):
        return self.cluster["a"].wait_for_state(self.job.name, "failed")["failure"]

    def run_whole(self, from_second=None):
        self.cluster["a"].process.kill()
        self.job.env["spread"], self.job.sinks = False, [jdbc(self.target)]
        if from_second is not None:
            self.job.command("state set", "--timestamp", str(self.at(from_second)))
        self.job.run()


@pytest.fixture
def make_timeline(kafka, topic, target, make_spread, make_cluster):
    def make(**source):
        target.sql("CREATE TABLE t (id INT PRIMARY KEY, v TEXT)")
        job = make_spread(jdbc(target, **TARGET_LOGIN), source=source)
        cluster = make_cluster(ids="a")
        cluster["a"].apply(job)
        return Timeline(kafka, topic, target, job, cluster)

    return make


def test_what_cannot_be_spread_is_refused(db, target, make_job, make_spread):
    assert "has one log" in make_job(db.source(), jdbc(target), env=SPREAD).run(status=2).stderr
    assert "on one node only" in make_spread(local_file()).run(status=2).stderr


def test_a_target_whose_foreign_keys_cascade_stops_a_spread_job(kafka, topic, target, make_spread):
    target.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, v TEXT);"
        "CREATE TABLE child (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE)"
    )
    job = make_spread(jdbc(target))
    assert "order holds only within each partition" in job.command("check").stdout
    kafka.produce(topic, canal_inserts(1))
    assert "remove env.spread" in job.run(status=2).stderr


def test_a_hop_follows_ddl_and_new_tables_and_outlives_a_node(db, kafka, target, make_job, make_cluster):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, v INT, KEY (v))")
    fill(db, "t", 500)
    sink = kafka.sink(db.name + ".${table_name}", {"topic_partitions": 3})
    producer = make_job(db.source() | {"startup.mode": "initial"}, sink)
    producer.start()
    source = kafka.source(db.name + r"\..*", {"pattern": True})
    job = make_job(source, jdbc(target, **TARGET_LOGIN), env=SPREAD, plugin="Kafka")
    cluster = make_cluster()
    cluster["a"].apply(job)

    def write(session, n):
        session.sql(
            f"INSERT INTO t (id, v) VALUES ({-n}, 0); UPDATE t SET v = v + 1 WHERE id IN ({n % 500}, {-n // 2})"
        )

    with in_background(db, write, pause=0.02):
        nodes = wait_for_parts(cluster, job.name, partitions(f"{db.name}.t", 3))
        assert len(set(nodes.values())) > 1
        db.sql("ALTER TABLE t ADD w INT DEFAULT 7; CREATE TABLE u (id INT PRIMARY KEY); INSERT INTO u VALUES (1), (2)")
        both = partitions(f"{db.name}.t", 3) + partitions(f"{db.name}.u", 3)
        nodes = wait_for_parts(cluster, job.name, both)
        nodes[both[0]].process.kill()
        wait_for_parts(cluster, job.name, both)
    wait_until_same(cluster.other_than().process, db, target)

    job.env["spread"] = False
    cluster.other_than().apply(job)
    db.sql("TRUNCATE u; INSERT INTO u VALUES (3); DELETE FROM t WHERE id < 0")
    wait_until_same(cluster.other_than().process, db, target)


def test_a_row_that_moves_between_partitions_stops_the_job(db, kafka, target, make_job, make_cluster):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, v INT)")
    fill(db, "t", 50, "n, n")
    sink = kafka.sink(db.name, {"topic_partitions": 2, "partition_key_fields": ["v"]})
    producer = make_job(db.source() | {"startup.mode": "initial"}, sink)
    producer.run()
    job = make_job(kafka.source(db.name), jdbc(target, **TARGET_LOGIN), env=SPREAD, plugin="Kafka")
    cluster = make_cluster(ids="a")
    node = cluster["a"]
    node.apply(job)
    wait_for_parts(cluster, job.name, partitions(db.name))
    db.sql("UPDATE t SET v = v + 100")
    producer.run()
    assert "has moved a row" in node.wait_for_state(job.name, "failed")["failure"]["cause"]

    job.env["spread"] = False
    node.apply(job)
    producer.command("resnapshot")
    producer.run()
    wait_until_same(node.process, db, target)


def test_each_record_reaches_a_topic_once_through_every_turn(kafka, topic, target, make_spread, make_cluster):
    kafka.produce(topic, canal_inserts(-1))
    job = make_spread(kafka.sink(f"{target.name}-spread", {"on_error": "dead_letter"}), source={"start_mode": "latest"})
    job.run()
    cluster = make_cluster(ids="ab")
    cluster["a"].apply(job)

    def send(first, partition):
        kafka.produce(topic, canal_inserts(*range(first, first + 10)), partition)

    def delivered():
        return sorted(int(change["after"]["id"]) for change in changes_in(kafka, f"{target.name}-spread"))

    wait_for_parts(cluster, job.name, partitions(topic))
    send(0, 0)
    send(10, 1)
    wait_until(lambda: len(delivered()) == 20, "the parts' records")
    assert job.state()["sinks"][0]["position"]["offsets"] == dict(zip(partitions(topic), [11, 10], strict=True))

    kafka.produce(topic, [b"no record"], 1)
    send(20, 1)
    kafka.admin.create_partitions([NewPartitions(topic, 3)])[topic].result()
    wait_until(lambda: kafka.topics()[topic] == 3, "the new partition")
    send(30, 2)
    wait_for_parts(cluster, job.name, partitions(topic, 3))
    send(40, 2)
    wait_until(lambda: len(delivered()) >= 50, "the new partition's records")
    turns = [
        line for node in cluster.nodes.values() for line in node.process.stderr.splitlines() if "goes on in" in line
    ]
    assert turns and not any("trying again" in turn for turn in turns)

    for node in cluster.nodes.values():
        node.process.kill()
    send(50, 0)
    job.run()
    assert delivered() == list(range(60))
    assert [letter["record"] for letter in letters(job)] == ["no record"]


def test_a_job_does_not_count_as_running_while_a_part_has_no_node(kafka, topic, target, make_spread, make_cluster):
    node = make_cluster(ids="a", options={"memory": "8MiB"})["a"]
    job = make_spread(kafka.sink(target.name))
    node.apply(job, wait_for=None)

    def with_one_part():
        status = node.status(job.name)
        return [lane["phase"] for lane in status["lanes"] if lane["part"] != "whole"] == ["running"] and status

    status = wait_until(with_one_part, "one part to run")
    assert status["state"] == "starting"
    assert "memory to spare" in status["waiting"]


def test_a_reset_brings_back_parts_whose_marks_were_lost(kafka, topic, target, target_mysql, make_spread, make_cluster):
    target.sql("CREATE TABLE t (id INT PRIMARY KEY, v TEXT)")
    kafka.produce(topic, canal_inserts(1))
    marks = target_mysql.database()
    job = make_spread(jdbc(target, marks_database=marks.name, **TARGET_LOGIN))
    cluster = make_cluster(ids="a")
    node = cluster["a"]
    node.apply(job)
    wait_for_parts(cluster, job.name, partitions(topic))

    node.command("job", "pause", job.name)
    marks.sql("DELETE FROM marks WHERE sink LIKE '%[part %'")
    node.api("POST", job_path(job.name, "/resume"))
    assert "has no mark of it" in node.wait_for_state(job.name, "failed")["failure"]["cause"]

    target.sql("DELETE FROM t")
    node.command("state", "reset", job.name)
    wait_for_parts(cluster, job.name, partitions(topic))
    kafka.produce(topic, canal_inserts(2), 1)
    wait_until(lambda: ids(target) == [1, 2], "both rows")


def test_a_producer_that_may_part_a_rows_changes_stops_the_job(target, make_timeline):
    timeline = make_timeline(partitioned_by_key=False)
    timeline.insert(1, 0, "first")
    timeline.wait_for_parts()
    timeline.send([canal("UPDATE", {"id": 1, "v": "last"}, old=[{"v": "second"}])], 2, 0)
    assert "partitioned_by_key = true" in timeline.failure()["remedy"]
    timeline.send([canal("UPDATE", {"id": 1, "v": "second"}, old=[{"v": "first"}])], 1, 1)
    timeline.run_whole()
    assert target.value("SELECT v FROM t") == "last"


def test_a_truncate_that_rows_have_overtaken_stops_the_job(target, make_timeline):
    timeline = make_timeline()
    truncate = canal_ddl("TRUNCATE TABLE t", "TRUNCATE")
    timeline.insert(1, 0)
    timeline.wait_for_parts()
    timeline.insert(2, 1)
    timeline.send([truncate], 2, 0)
    wait_until(lambda: not ids(target), "a TRUNCATE that came in time")

    timeline.wait_for_parts()
    timeline.insert(3, 3)
    timeline.insert(4, 5)
    timeline.send([truncate], 4, 0)
    failure = timeline.failure()
    assert "has already delivered rows of shop.t" in failure["cause"] and str(timeline.at(4)) in failure["remedy"]
    assert ids(target) == [3, 4]

    timeline.run_whole(from_second=4)
    assert ids(target) == [4]


@pytest.mark.parametrize(
    ("late", "deed", "rows"),
    [
        (canal_ddl("ALTER TABLE t DROP v, ADD v TEXT"), "DDL", [(1, None), (2, None), (3, "new")]),
        (
            canal("UPDATE", {"id": 4, "v": "old"}, old=[{"id": "3"}]),
            "an update of the key",
            [(1, "old"), (2, "old"), (3, "new"), (4, "old")],
        ),
    ],
    ids=["name", "key"],
)
def test_a_row_that_came_before_its_name_or_key_was_free_stops_the_job(target, make_timeline, late, deed, rows):
    timeline = make_timeline()
    timeline.insert(1, 0, "old")
    timeline.wait_for_parts()
    timeline.insert(3, 3, "new")
    timeline.send([canal("INSERT", {"id": 2, "v": "old"}), late], 2, 0)
    assert f"has {deed} of shop.t" in timeline.failure()["cause"]
    assert ids(target) == [1, 2, 3]

    timeline.run_whole(from_second=2)
    assert list(target.sql("SELECT id, v FROM t ORDER BY id")) == rows


@pytest.mark.parametrize("grows", ["while it is spread", "before it starts"])
def test_keys_that_new_partitions_move_keep_their_order(kafka, topic, target, make_spread, make_cluster, grows):
    target.sql("CREATE TABLE t (id INT PRIMARY KEY, v TEXT)")
    job = make_spread(jdbc(target, **TARGET_LOGIN))
    job.env = job.env | {"read_limit.rows_per_second": 100}
    cluster = make_cluster(ids="a")
    kafka.produce(topic, canal_inserts(-1), 1)
    if grows == "while it is spread":
        cluster["a"].apply(job)
        wait_for_parts(cluster, job.name, partitions(topic))
    kafka.produce(topic, canal_inserts(*range(700)), 0)
    kafka.admin.create_partitions([NewPartitions(topic, 3)])[topic].result()
    wait_until(lambda: kafka.topics()[topic] == 3, "the new partition")
    kafka.produce(topic, [canal("DELETE", {"id": 699})], 1)
    kafka.produce(topic, [canal("DELETE", {"id": 698}), *canal_inserts(700)], 2)
    cluster["a"].apply(job, wait_for=None)
    wait_for_parts(cluster, job.name, partitions(topic, 3))
    cluster["a"].command("job", "wait", job.name)
    assert ids(target) == [*range(-1, 698), 700]


def test_shards_share_a_target_through_a_copy_and_ddl(vitess, table, target, make_vitess_job, make_cluster):
    vitess.ddl(f"CREATE TABLE {table} (id BIGINT PRIMARY KEY, v INT, KEY (v))")
    vitess.shard_by_id(table)

    def insert(first, columns="id, v"):
        vitess.sql(f"INSERT INTO {table} ({columns}) VALUES " + ",".join(f"({first + n}, {n})" for n in range(20)))
        wait_until(lambda: target.sql("SHOW TABLES") and vitess.is_mirrored_in(target, table), "an equal target")

    vitess.sql(f"INSERT INTO {table} (id, v) VALUES (-1, 0), (-2, 0), (-3, 0), (-4, 0)")
    source = vitess.source(table) | {"startup.mode": "initial"}
    job = make_vitess_job(source, jdbc(target, **TARGET_LOGIN), env=SPREAD)
    cluster = make_cluster(ids="ab")
    cluster["a"].apply(job, wait_for=None)
    shards = [shard.name for shard in vitess.shards]
    assert len(set(wait_for_parts(cluster, job.name, shards).values())) == 2
    insert(0)
    job.sinks = [jdbc(target)]
    job.command("verify")

    vitess.ddl(f"TRUNCATE {table}")
    vitess.ddl(f"ALTER TABLE {table} CHANGE v w INT")
    insert(100, "id, w")
    wait_for_parts(cluster, job.name, shards)
    insert(200, "id, w")
