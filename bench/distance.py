"""Jobs whose source or sink is 20 ms away, and topics of many partitions, beside the same job without."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from bench.backlog import Backlog
from bench.contenders import Debezium, millrace_source
from bench.loads import Load, Narrow, Oltp
from bench.measure import Cost, run_measured
from bench.stage import BROKER_SETUP, Stage, broker, fresh_load, source_server
from bench.targets import NO_TLS
from bench.throughput import write_backlog
from bench.unusual_loads import DdlStorm, Tables
from rig import Job, Kafka, Process, free_port, program
from rig.kafka import FrontedKafka
from rig.mirror import jdbc

ROUND_TRIP_SECONDS = 0.020
COPY = {"startup.mode": "initial", "stop.mode": "latest"}


class Spread(Tables):
    name = "200 tables"
    count = 200
    full_size = 50_000


class Altered(DdlStorm):
    name = "200 DDL statements"
    count = 20
    full_size = 1000


@contextlib.contextmanager
def delayed(stage: Stage, target: int, port: int = 0) -> Iterator[int]:
    port = port or free_port()
    script = Path(__file__).parent / "peers/delay_line.py"
    command = [sys.executable, str(script), str(port), str(target), str(ROUND_TRIP_SECONDS / 2)]
    with Process(command, stage.tmpfs / f"delay-{port}") as line:
        line.wait_for_log("listening")
        yield port


def _time(job: Job, *words: str) -> Cost:
    return run_measured([program(), *words, job.path], job.folder / "timed")[0]


def _note(stage: Stage, load: Load, work: str, jobs: Mapping[str, Job], verb: str = "run") -> None:
    seconds = {place: f"{_time(job, verb).seconds:.2f}" for place, job in jobs.items()}
    stage.report.figure("Seconds, with 20 ms to a server", {"Load": load.name, "Work": work, **seconds})


def _count(job: Job) -> int:
    with job.output.open("rb") as lines:
        return sum(not line.startswith(b'{"operation":"ddl"') for line in lines)


def _reader(stage: Stage, kafka: Kafka, topic: str, env: Mapping[str, str] | None = None) -> Job:
    return Job(stage.tmpfs, kafka.source(topic), plugin="Kafka", env={"job.mode": "BATCH", **(env or {})})


def _near_and_far(stage: Stage, load: Load, near_kafka: Kafka, far_kafka: Kafka) -> None:
    with (
        source_server() as target,
        delayed(stage, load.db.server.port) as source_port,
        delayed(stage, target.port) as target_port,
    ):
        near, topic = millrace_source(load.db) | COPY, f"distant-{source_port}"
        far, far_url = near | {"port": source_port}, f"jdbc:mysql://{target.host}:{target_port}/"
        job = functools.partial(Job, stage.tmpfs)
        sinks = {
            "a file": {"Near": job(near), "Far source": job(far)},
            "Kafka": {"Near": job(near, near_kafka.sink(topic)), "Far sink": job(near, far_kafka.sink(topic))},
            "MySQL": {
                "Near": job(near, jdbc(target, database="near", **NO_TLS)),
                "Far source": job(far, jdbc(target, database="far_source", **NO_TLS)),
                "Far sink": job(near, jdbc(target, database="far_sink", url=far_url, **NO_TLS)),
            },
        }
        for work in ("Copy", "Binlog"):
            load.write(stage.scaled(load.full_size // 2))
            for sink, jobs in sinks.items():
                _note(stage, load, f"{work} to {sink}", jobs)
        readers = {"Near": _reader(stage, near_kafka, topic), "Far source": _reader(stage, far_kafka, topic)}
        _note(stage, load, "Kafka to a file", readers)
        assert len({_count(job) for job in (*sinks["a file"].values(), *readers.values())}) == 1, "the files differ"
        # It fails on any difference.
        _note(stage, load, "verify", sinks["MySQL"], "verify")
        _note(stage, load, "check", sinks["MySQL"], "check")


def distant(stage: Stage) -> None:
    """Copy, stream, `verify` and `check` with a round trip of 20 ms to the source or the sink."""
    front = free_port()
    with (
        broker() as near_kafka,
        FrontedKafka(front, **BROKER_SETUP) as far_kafka,
        delayed(stage, far_kafka.ports["PLAINTEXT"], front),
    ):
        for kind in (Narrow, Oltp, Spread, Altered):
            with fresh_load(kind) as load:
                _near_and_far(stage, load, near_kafka, far_kafka)


def _note_partitions(stage: Stage, count: int, work: str, backlog: Backlog, cost: Cost) -> None:
    row = {"Partitions": str(count), "Work": work, "Changes/s": f"{backlog.changes / cost.seconds:,.0f}"}
    row |= {"CPU seconds": f"{cost.cpu_seconds:.2f}", "Peak MB": f"{cost.peak_megabytes:.0f}"}
    stage.report.figure("Many partitions", row)


def partitions(stage: Stage) -> None:
    """Binlog to a topic of 1 and of 500 partitions, the second beside Debezium, and from there to a file."""
    many = max(2, stage.scaled(500))
    with broker() as kafka, fresh_load(Narrow) as load:
        peers = [Debezium(load.db, stage.tmpfs, kafka)] if stage.with_peers else []
        source = millrace_source(load.db) | {"stop.mode": "latest"}
        writers = {}
        for count, memory in ((1, "32MiB"), (many, "32MiB"), (many, "128MiB")):
            topic, env = f"p{count}-{memory}", {"engine.memory": memory}
            kafka.create_topic(topic, count)
            writer = writers[count, memory, topic] = Job(stage.tmpfs, source, kafka.sink(topic), env=env)
            writer.run()
        backlog = write_backlog(stage, load)
        for (count, memory, topic), writer in writers.items():
            reader = _reader(stage, kafka, topic, {"engine.memory": memory})
            for work, job in (("Writing", writer), ("Reading", reader)):
                _note_partitions(stage, count, f"{work}, with {memory}", backlog, _time(job, "run"))
            assert _count(reader) == backlog.changes, "the topic lacks changes"
        for debezium in peers:
            kafka.grow_topic(debezium.topic, many)
            _note_partitions(stage, many, "Debezium, writing", backlog, debezium.run(backlog))
            debezium.check(backlog)


BENCHMARKS: dict[str, Callable[[Stage], None]] = {"distant": distant, "partitions": partitions}
