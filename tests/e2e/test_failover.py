"""Reading from a replica, and going on at another server."""

import contextlib
import signal
from types import SimpleNamespace

import pytest
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from rig import changes_of, replay
from rig.replication import catch_up, logged_gtids, replicate
from rig.workload import CHURN_TABLE, churn, fill

both_families = pytest.mark.parametrize("version", ["8.4.2", "mariadb-10.11"])


@pytest.fixture
def make_pair(make_mysql):
    """A source and its replica, with the database `db` on the first and `copy` as its name on the second."""

    def make(version="8.4.2", gtid=True, replica_options=()):
        source, replica = make_mysql(version, gtid=gtid), make_mysql(version, replica_options, gtid=gtid)
        # So that the two have no file names or offsets in common.
        copy = replica.database("shop")
        replica.sql(
            "DROP DATABASE shop; " + ("RESET MASTER TO 7" if "maria" in version else "RESET BINARY LOGS AND GTIDS TO 7")
        )
        replicate(source, replica, gtid)
        db = source.database("shop")
        db.sql(CHURN_TABLE)
        catch_up(source, replica)
        hosts = {"hostname": ",".join(f"{server.host}:{server.port}" for server in (source, replica)), "port": None}
        return SimpleNamespace(source=source, replica=replica, db=db, copy=copy, hosts=hosts)

    return make


def assert_ends_like(db, job, process):
    db.sql("INSERT INTO t VALUES (0, 0)")
    process.wait_until(lambda: {"id": 0, "v": 0} in [change["after"] for change in job.changes()], "the last row")
    replay(job.changes()).assert_matches(db)


@both_families
def test_a_host_list_when_the_source_dies(make_pair, make_job, version):
    pair = make_pair(version)
    job = make_job(pair.db.source() | pair.hosts | {"read.timeout": "2s"})
    process = job.start()
    with churn(pair.db):
        job.wait_for_changes(300)
    # The replica is then ahead of the job.
    process.signal(signal.SIGSTOP)
    fill(pair.db, "t", 2000, first=1_000_000)
    catch_up(pair.source, pair.replica)
    pair.source.kill()
    with churn(pair.copy, first=2_000_000):
        process.signal(signal.SIGCONT)
        job.wait_for_changes(len(job.changes()) + 2300)
    assert_ends_like(pair.copy, job, process)


@both_families
def test_an_address_that_moves_to_a_replica_and_back_under_writes(make_pair, make_job, make_relay, version):
    pair = make_pair(version)
    relay = make_relay(pair.replica.port)
    job = make_job(pair.db.source() | {"port": relay.port})
    process = job.start()
    with churn(pair.db):
        for target in (pair.source, pair.replica, pair.source):
            job.wait_for_changes(len(job.changes()) + 200)
            relay.refuse = True
            relay.cut()
            catch_up(pair.source, pair.replica)
            relay.target, relay.refuse = target.port, False
        job.wait_for_changes(len(job.changes()) + 200)
    assert_ends_like(pair.db, job, process)
    assert process.stderr.count("streaming from") == 4


@both_families
def test_a_copy_and_a_prepared_transaction_pass_to_the_replica(make_pair, make_job, version):
    pair = make_pair(version)
    fill(pair.db, "t", 20_000, first=-1_000_000)
    slow_copy = {"startup.mode": "initial", "snapshot.split.size": 500}
    job = make_job(pair.db.source() | pair.hosts | slow_copy, env={"read_limit.rows_per_second": 5000})
    process = job.start()
    with pair.db.session() as session:
        session.sql("XA START 'x'; UPDATE t SET v = 7 WHERE id = -1000000; XA END 'x'; XA PREPARE 'x'")
    with churn(pair.db):
        job.wait_for_changes(3000)
    catch_up(pair.source, pair.replica)
    pair.source.kill()
    assert len(job.changes()) < 20_000
    pair.copy.sql("STOP REPLICA; XA COMMIT 'x'")
    with churn(pair.copy, first=2_000_000):
        job.wait_for_changes(20_000)
    assert process.stop() == 0
    job.run()
    replay(job.changes()).assert_matches(pair.copy)


@both_families
def test_a_replica_that_lags_is_refused_until_it_has_caught_up(make_pair, make_job, version):
    pair = make_pair(version)
    job = make_job(pair.db.source())
    job.run()
    pair.replica.sql("STOP REPLICA")
    pair.db.sql("INSERT INTO t VALUES (1, 0)")
    job.run()
    before, newest = job.state(), logged_gtids(pair.source).replace(":1-", ":")
    job.source["port"] = pair.replica.port
    assert f"lacks transactions that the job has passed: {newest}\n" in job.run(status=5).stderr
    assert job.state() == before
    pair.replica.sql("START REPLICA")
    pair.db.sql("INSERT INTO t VALUES (2, 0)")
    catch_up(pair.source, pair.replica)
    job.run()
    replay(job.changes()).assert_matches(pair.db)


@both_families
def test_a_replica_that_does_not_log_what_it_replicates(make_pair, make_job, version):
    pair = make_pair(version, replica_options=["--log-slave-updates=OFF"])
    assert "does not log the changes" in make_job(pair.copy.source()).run(status=3).stderr
    process = make_job(pair.db.source() | pair.hosts).start()
    pair.source.kill()
    process.wait_for_log("does not log the changes")
    assert process.stderr.count("streaming from") == 1


def test_without_gtids_another_server_is_refused(make_pair, make_job):
    pair = make_pair(gtid=False)
    job = make_job(pair.copy.source())
    job.run()
    pair.db.sql("INSERT INTO t VALUES (1, 0)")
    catch_up(pair.source, pair.replica)
    job.run()
    replay(job.changes()).assert_matches(pair.db)
    job.source["port"] = pair.source.port
    assert "has no GTIDs" in job.run(status=5).stderr


def test_a_stop_offset_does_not_pass_to_another_server(make_pair, make_job):
    pair = make_pair()
    job = make_job(pair.db.source())
    job.run()
    seen = logged_gtids(pair.source)
    pair.db.sql("INSERT INTO t VALUES (1, 0)")
    catch_up(pair.source, pair.replica)

    def stop_at_end_of(server):
        return {
            "stop.mode": "specific",
            "stop.specific-offset": dict(zip(["file", "pos"], server.position(), strict=True)),
        }

    job.source |= {"port": pair.replica.port} | stop_at_end_of(pair.source)
    assert f"state set --gtid '{seen}'" in job.run(status=5).stderr
    job.source |= stop_at_end_of(pair.replica)
    job.command("state set", "--gtid", seen)
    job.run()
    replay(job.changes()).assert_matches(pair.db)


def test_a_transaction_that_kafka_has_in_part_is_finished_from_the_replica(make_pair, kafka, make_job):
    pair, count, topic = make_pair(), 30_000, "failover-in-parts"
    # Tiny batches, each flushed, make the transaction outlast the shortest timeout that Kafka has.
    kafka.create_topic(topic, config={"max.message.bytes": "1000"})
    sink = kafka.sink(topic, {"kafka.config": {"transaction.timeout.ms": 1000}})
    job = make_job(pair.db.source(), sink, env={"engine": {"batch_bytes": "64KiB"}})
    job.run()
    pair.replica.sql("STOP REPLICA")
    fill(pair.db, "t", count)
    process = job.start()
    with contextlib.closing(Consumer({"bootstrap.servers": kafka.bootstrap, "group.id": topic})) as consumer:
        consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
        assert consumer.poll(60), "no part was committed"
        process.kill()
    assert 0 < len(kafka.read(topic)) < count
    kafka.set_topic_config(topic, {"max.message.bytes": "1000000"})
    job.sinks, job.source["port"] = [kafka.sink(topic)], pair.replica.port
    assert "lacks transactions" in job.run(status=5).stderr
    pair.replica.sql("START REPLICA")
    catch_up(pair.source, pair.replica)
    job.run()
    replay(changes_of(kafka.read(topic))).assert_matches(pair.db)


@pytest.mark.parametrize("option", ["--binlog-ignore-db=hidden", "--binlog-do-db=logged"])
def test_a_database_that_the_binlog_leaves_out(make_mysql, make_job, option):
    server = make_mysql(options=[option])
    hidden, logged = server.database("hidden"), server.database("logged")
    for db in (hidden, logged):
        db.sql(CHURN_TABLE)
    assert "hidden out of its binlog" in make_job(hidden.source()).run(status=3).stderr
    make_job(logged.source()).run()
