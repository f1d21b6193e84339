"""One job in two processes with a state folder each, as when it moves between nodes."""

import random
import shutil
import signal
import time

import pytest

from rig import changes_of, replay, wait_until
from rig.letters import letters, stop_and_skip
from rig.mirror import assert_same, jdbc
from rig.node import job_path
from rig.workload import CHURN_TABLE, churn, fill, in_background

COPY = {"startup.mode": "initial"}
DISPLACED = "a second process is running the job"


class MysqlOutput:
    def __init__(self, db, target):
        self.db, self.target = db, target

    def sink(self, **options):
        return jdbc(self.target, **options)

    def refuse_large_rows(self):
        self.target.sql("CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT, CHECK (LENGTH(v) < 9000))")

    def ids(self):
        exists = self.target.sql("SHOW TABLES LIKE 't'")
        return sorted(id for (id,) in self.target.sql("SELECT id FROM t")) if exists else []

    def assert_exact(self):
        assert_same(self.db, self.target)


class KafkaOutput:
    def __init__(self, db, kafka):
        self.db, self.kafka = db, kafka

    def sink(self, **options):
        return self.kafka.sink(self.db.name, {"marks_topic": f"{self.db.name}-marks", **options})

    def refuse_large_rows(self):
        self.kafka.create_topic(self.db.name, config={"max.message.bytes": "9000"})

    def ids(self):
        changes = changes_of(self.kafka.read(self.db.name))
        return sorted(change["after"]["id"] for change in changes if change["operation"] in ("insert", "read"))

    def assert_exact(self):
        replay(changes_of(self.kafka.read(self.db.name))).assert_matches(self.db)


@pytest.fixture(params=["mysql", "kafka"])
def output(request, db):
    if request.param == "mysql":
        return MysqlOutput(db, request.getfixturevalue("target"))
    return KafkaOutput(db, request.getfixturevalue("kafka"))


@pytest.fixture
def make_twins(make_job):
    def make(source, sink):
        first = make_job(source, sink)
        return first, make_job(source, sink, env=first.env)

    return make


def wait_for_row(process, db, output, id):
    db.sql(f"INSERT INTO t VALUES ({id}, 0)")
    process.wait_until(lambda: id in output.ids(), f"row {id}")


def test_an_owner_that_froze_in_a_transaction_holds_nothing_up_and_leaves(db, output, make_twins):
    db.sql(CHURN_TABLE)
    old, new = make_twins(db.source() | {"server-id": 6100}, output.sink())
    old.env |= {"read_limit.rows_per_second": 2000, "engine.batch_bytes": 4096}
    stale = old.start()
    fill(db, "t", 20000)
    time.sleep(1)
    stale.signal(signal.SIGSTOP)
    successor = new.start()
    wait_for_row(successor, db, output, -1)

    stale.signal(signal.SIGCONT)
    assert stale.wait() == 5 and DISPLACED in stale.stderr
    wait_for_row(successor, db, output, -2)
    assert "trying again" not in successor.stderr
    output.assert_exact()


def test_an_owner_yields_to_a_successor_that_has_yet_to_read(db, output, make_twins, make_relay):
    db.sql(CHURN_TABLE)
    old, new = make_twins(db.source(), output.sink())
    stale = old.start()
    relay = make_relay(db.server.port)
    relay.delay = 0.03
    new.source["port"] = relay.port
    with churn(db):
        successor = new.start()
        assert stale.wait() == 5 and DISPLACED in stale.stderr
    relay.delay = 0
    wait_for_row(successor, db, output, 0)
    assert "trying again" not in successor.stderr
    output.assert_exact()


def test_two_that_start_at_once_end_as_one(db, output, make_twins):
    db.sql(CHURN_TABLE)
    fill(db, "t", 500, first=100000)
    twins = make_twins(db.source() | COPY | {"server-id": 6101}, output.sink())
    for attempt in range(2):
        with churn(db, first=attempt * 10000):
            both = [job.start(wait=False) for job in twins]
            (loser,) = wait_until(lambda both=both: [each for each in both if not each.running], "one to leave")
        assert loser.wait() == 5 and DISPLACED in loser.stderr
        (winner,) = (each for each in both if each is not loser)
        wait_for_row(winner, db, output, 200000 + attempt)
        assert winner.stop() == 0
    output.assert_exact()


def test_a_copy_goes_back_and_forth_between_folders(db, output, make_twins):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, v INT, KEY (v))")
    fill(db, "t", 3000, first=100000)
    here, there = make_twins(db.source() | COPY, output.sink())
    with in_background(db, lambda session, n: session.sql(f"UPDATE t SET v = {n} WHERE id = {100000 + n * 37 % 3000}")):
        for job in here, there, here:
            job.env["read_limit.rows_per_second"] = 1000
            before, process = len(output.ids()), job.start()
            process.wait_until(lambda before=before: len(output.ids()) > before + 200, "some of the copy")
            process.kill()
            job.env["read_limit.rows_per_second"] = None
    there.run()
    there.command("resnapshot")
    assert here.state()["sinks"][0]["copying"] == {f"{db.name}.t": 0}
    here.run()
    output.assert_exact()


def test_a_new_owner_is_not_checked_as_a_first_start(db, output, make_twins):
    db.sql(f"{CHURN_TABLE}; CREATE TABLE gone (id INT PRIMARY KEY); INSERT INTO t VALUES (1, 0)")
    named = {"table-names": [f"{db.name}.t", f"{db.name}.gone"], "database-names": None, "table-pattern": None}
    old, new = make_twins(db.source() | COPY | named, output.sink())
    old.run()
    db.sql("DROP TABLE gone; INSERT INTO t VALUES (2, 0)")
    new.run()
    assert output.ids() == [1, 2]


@pytest.mark.parametrize("statement", ["ALTER TABLE t ADD w INT DEFAULT 7", "TRUNCATE t"])
def test_ddl_that_a_frozen_owner_has_sent_runs_once(db, target, make_twins, statement):
    db.sql(f"{CHURN_TABLE}; INSERT INTO t VALUES (1, 0)")
    old, new = make_twins(db.source() | COPY, jdbc(target))
    old.run()
    stale = old.start()

    def waiting():
        return target.sql("SELECT id FROM information_schema.processlist WHERE info LIKE '/* millrace:%'")

    with target.session() as reader:
        reader.sql("BEGIN; SELECT * FROM t")
        db.sql(f"{statement}; INSERT INTO t (id) VALUES (2)")
        first = stale.wait_until(waiting, "the statement")
        stale.signal(signal.SIGSTOP)
        successor = new.start()
        successor.wait_until(lambda: waiting() and first[0] not in waiting(), "the successor's statement")
    successor.wait_until(lambda: target.sql("SELECT 1 FROM t WHERE id = 2"), "the next row")
    stale.signal(signal.SIGCONT)
    assert stale.wait() == 5 and DISPLACED in stale.stderr
    assert_same(db, target)


def test_an_owner_that_wakes_before_a_truncate_does_not_run_it(db, target, make_twins):
    db.sql(f"{CHURN_TABLE}; INSERT INTO t VALUES (1, 0)")
    old, new = make_twins(db.source() | COPY, jdbc(target))
    old.run()
    stale = old.start()
    stale.signal(signal.SIGSTOP)
    db.sql("TRUNCATE t; INSERT INTO t VALUES (2, 0)")
    new.run()
    stale.signal(signal.SIGCONT)
    assert stale.wait() == 5 and DISPLACED in stale.stderr
    assert_same(db, target)


def test_each_letter_outlives_its_owner_once(db, output, make_job):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT)")
    output.refuse_large_rows()
    job = make_job(db.source(), output.sink(on_error="dead_letter"))
    job.run()

    def write(session, number):
        size = 1_500_000 if number == 3 else 10_000
        session.sql(f"INSERT INTO t VALUES ({number}, 'fits'), ({-number}, REPEAT('\\'', {size}))")

    dice = random.Random(1)
    with in_background(db, write, pause=0.02):
        for _ in range(4):
            process = job.start()
            time.sleep(dice.uniform(0.1, 0.4))
            process.kill()
            shutil.rmtree(job.state_dir)
    job.run()
    shutil.rmtree(job.state_dir)
    kept = [letter["change"]["after"] for letter in letters(job)]
    assert [(row["id"], row["v"]) for row in kept] == db.sql("SELECT * FROM t WHERE id < 0 ORDER BY id DESC")
    assert output.ids() == [-row["id"] for row in kept]


def test_a_skip_holds_for_the_next_owner_and_only_once(db, output, make_twins):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT)")
    output.refuse_large_rows()
    old, new = make_twins(db.source(), output.sink())
    old.run()
    db.sql("INSERT INTO t VALUES (1, 'fits'), (2, REPEAT('x', 10000))")
    stop_and_skip(old, "to keep it as a dead letter")
    assert len(letters(old)) == 1
    new.run()
    for job in old, new:
        assert [letter["change"]["after"]["id"] for letter in letters(job)] == [2]
    assert output.ids() == [1]
    assert not [key for key in new.state()["sinks"][0]["entries"] if key.startswith("skip/")]


def test_the_statements_that_a_deletion_offers_clear_the_mark(db, target, make_job, make_node):
    db.sql(f"{CHURN_TABLE}; INSERT INTO t VALUES (1, 0)")
    job = make_job(db.source() | COPY, jdbc(target))
    node = make_node()
    node.apply(job)
    (remains,) = (each for each in node.api("DELETE", job_path(job.name))["remains"] if "\n" in each)
    assert job.state()["sinks"][0]["position"]
    assert node.process.stop() == 0
    target.sql(remains.partition("\n")[2])
    assert job.state()["sinks"][0]["position"] is None
