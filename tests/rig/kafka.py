"""A throw-away Kafka broker on loopback: one KRaft node."""

import base64
import contextlib
import json
import shutil
import subprocess
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource, ResourceType
from confluent_kafka.cimpl import NewPartitions, NewTopic

from rig.certificates import Identity
from rig.history import Change, parse_json
from rig.job import Block
from rig.process import LOOPBACK, Process, free_port, scratch_folder
from rig.tools import tool

# Starts quickly and idles cheaply, at some cost in top speed.
QUICK_JVM = ("-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")
_SCRAM = ("SCRAM-SHA-256", "SCRAM-SHA-512")
_SETTINGS = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "auto.create.topics.enable": "false",
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    "group.initial.rebalance.delay.ms": 0,
    "log.cleaner.dedupe.buffer.size": 4 << 20,
    "log.index.size.max.bytes": 1 << 20,
    "num.network.threads": 2,
    "num.io.threads": 2,
    # A broker that was killed may register again only when its old session has run out.
    "broker.heartbeat.interval.ms": 500,
    "broker.session.timeout.ms": 4000,
}


@dataclass(frozen=True)
class Record:
    topic: str
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: dict[str, Any]
    # The headers that only a Millrace source reads. They are not among `headers`.
    stamps: dict[str, Any]


def changes_of(records: Iterable[Record]) -> list[Change]:
    """The change_json values, less tombstones, merged by position. Fails if a partition is out of order.

    Copied rows have no position, so with any of those the records stay in the order given.
    """
    changes = []
    last: dict[tuple[str, int], str] = {}
    for record in records:
        if record.value is None:
            continue
        changes.append(change := parse_json(record.value))
        if position := change.get("binlog_position"):
            assert position > last.get((record.topic, record.partition), ""), f"doubled or out of order: {record}"
            last[record.topic, record.partition] = position
    if any(change["operation"] == "read" for change in changes):
        return changes
    return sorted(changes, key=lambda change: change["binlog_position"])


class Kafka:
    """Runs from construction until close(). `settings` override the broker's properties.

    Given an `identity`, it also listens with SSL, SASL_PLAINTEXT and SASL_SSL: see `addresses`. Those take `username`
    and `password` by PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.
    """

    username = "millrace"
    password = "kafka-s3cret-Pw"

    def __init__(
        self,
        settings: Mapping[str, Any] | None = None,
        identity: Identity | None = None,
        jvm: Sequence[str] = QUICK_JVM,
    ) -> None:
        protocols = ["PLAINTEXT", *(["SSL", "SASL_PLAINTEXT", "SASL_SSL"] if identity else [])]
        self.ports = {protocol: free_port() for protocol in protocols}
        self.addresses = {protocol: f"{LOOPBACK}:{port}" for protocol, port in self.ports.items()}
        self.bootstrap = self.addresses["PLAINTEXT"]
        self.folder = scratch_folder()
        self.settings = {**_SETTINGS, **self._listeners(), **(self._security(identity) if identity else {})}
        self.settings |= {"log.dirs": self.folder / "data", **(settings or {})}
        self._java = ["java", *jvm, "-cp", f"{tool('kafka-4.4.0')}/*"]
        self._format(_SCRAM if identity else ())
        self.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Starts the broker with the current `settings`, on the same ports and data as before."""
        self.process = Process([*self._java, "kafka.Kafka", self._write_settings()], self.folder / "broker")
        self.process.wait_for_log("Kafka Server started", timeout=180)
        self.admin = AdminClient(self._client_settings())

    def stop(self) -> None:
        self.process.stop()

    def kill(self) -> None:
        self.process.kill()

    def kill_between_commits(self, address: str | None = None) -> None:
        """Its clients must be frozen or cut off. Their transactions may be open, but none is left half committed.

        A lone broker that comes back from that finds its partitions without a leader for a moment, takes them for
        deleted, and may drop the markers that it owes them. The transaction then never ends.
        """
        while b"Prepare" in self.transactions("--bootstrap-server", address or self.bootstrap, "list"):
            pass
        self.kill()

    def transactions(self, *arguments: str) -> bytes:
        """Runs what kafka-transactions.sh does."""
        command = [*self._java, "org.apache.kafka.tools.TransactionsCommand", *arguments]
        return subprocess.check_output(command, stderr=subprocess.DEVNULL)

    def restart(self) -> None:
        self.stop()
        self.start()

    def close(self) -> None:
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def sink(self, topic: str, options: Mapping[str, Any] | None = None) -> Block:
        return "Kafka", {"bootstrap.servers": self.bootstrap, "topic": topic, **(options or {})}

    def source(self, topic: str, options: Mapping[str, Any] | None = None) -> dict[str, Any]:
        return {"bootstrap.servers": self.bootstrap, "topic": topic, **(options or {})}

    def producer(self, settings: Mapping[str, Any] | None = None) -> Producer:
        return Producer(self._client_settings() | {"max.in.flight": 1} | dict(settings or {}))

    def produce(self, topic: str, values: Iterable[Any], partition: int = 0, **how: Any) -> None:
        """Sends bytes and None as they are, and anything else as JSON. `how` is passed to each produce()."""
        producer = self.producer()
        errors: list[Any] = []
        for value in values:
            data = value if value is None or isinstance(value, bytes) else json.dumps(value).encode()
            producer.produce(topic, data, partition=partition, on_delivery=lambda error, _: errors.append(error), **how)
        assert producer.flush(60) == 0
        assert not any(errors), errors

    def group_offsets(self, group: str, topic: str) -> dict[str, int]:
        partitions = [TopicPartition(topic, index) for index in range(self.topics()[topic])]
        with contextlib.closing(Consumer(self._client_settings() | {"group.id": group})) as consumer:
            found = consumer.committed(partitions, timeout=60)
        return {f"{topic}-{each.partition}": each.offset for each in found if each.offset >= 0}

    def commit_offset(self, group: str, offset: TopicPartition) -> None:
        self.group_offsets(group, offset.topic)  # Waits for a new broker to have a coordinator.
        with contextlib.closing(Consumer(self._client_settings() | {"group.id": group})) as consumer:
            consumer.commit(offsets=[offset], asynchronous=False)

    def delete_topic(self, name: str) -> None:
        self.admin.delete_topics([name])[name].result()
        self.process.wait_until(lambda: name not in self.topics(), f"the end of topic {name}")

    def topics(self) -> dict[str, int]:
        """Each topic's number of partitions."""
        return {name: len(topic.partitions) for name, topic in self.admin.list_topics(timeout=60).topics.items()}

    def create_topic(self, name: str, partitions: int = 1, config: Mapping[str, str] | None = None) -> None:
        self.admin.create_topics([NewTopic(name, partitions, 1, config=dict(config or {}))])[name].result()
        self.process.wait_until(lambda: name in self.topics(), f"topic {name}")

    def grow_topic(self, name: str, partitions: int) -> None:
        self.admin.create_partitions([NewPartitions(name, partitions)])[name].result()
        self.process.wait_until(lambda: self.topics()[name] == partitions, f"the new partitions of {name}")

    def set_topic_config(self, name: str, config: Mapping[str, str]) -> None:
        entries = [ConfigEntry(*entry, incremental_operation=AlterConfigOpType.SET) for entry in config.items()]
        topic = ConfigResource(ResourceType.TOPIC, name, incremental_configs=entries)
        self.admin.incremental_alter_configs([topic])[topic].result()

    def read(self, topic: str, isolation: str = "read_committed") -> list[Record]:
        """Every record that a consumer can see now, each partition in order. A missing topic has none."""
        return list(self.stream(topic, isolation))

    def stream(self, topic: str, isolation: str = "read_committed") -> Iterator[Record]:
        """Like read(), for topics too large to hold."""
        unfinished = set(range(self.topics().get(topic, 0)))
        own = {"group.id": "rig", "enable.auto.commit": False, "enable.partition.eof": True, "fetch.wait.max.ms": 10}
        consumer = Consumer(self._client_settings() | own | {"isolation.level": isolation, "fetch.queue.backoff.ms": 5})
        try:
            consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING) for partition in unfinished])
            while unfinished:
                message: Any = consumer.poll(60)
                if message is None:
                    raise TimeoutError(f"partitions {unfinished} of {topic} did not end")
                if not message.error():
                    place = message.partition(), message.offset(), message.timestamp()[1]
                    headers = dict(message.headers() or [])
                    stamps = {name: headers.pop(name) for name in list(headers) if name.startswith("millrace")}
                    yield Record(topic, *place, message.key(), message.value(), headers, stamps)
                elif message.error().code() == KafkaError._PARTITION_EOF:
                    unfinished.discard(message.partition())
                else:
                    raise KafkaException(message.error())
        finally:
            consumer.close()

    def wait_for_records(self, topic: str, count: int) -> list[Record]:
        """Reads until `count` records are committed. A commit's markers reach the partitions just after it returns."""

        def enough() -> list[Record] | None:
            records = self.read(topic)
            return records if len(records) >= count else None

        return self.process.wait_until(enough, f"{count} records in {topic}")

    def _client_settings(self) -> dict[str, Any]:
        return {"bootstrap.servers": self.bootstrap, "log_level": 0, "reconnect.backoff.max.ms": 500}

    def _listeners(self) -> dict[str, str]:
        controller = f"{LOOPBACK}:{free_port()}"
        clients = ",".join(f"{protocol}://{address}" for protocol, address in self.addresses.items())
        return {
            "controller.quorum.voters": f"1@{controller}",
            "listeners": f"{clients},CONTROLLER://{controller}",
            "advertised.listeners": clients,
            "listener.security.protocol.map": ",".join(["CONTROLLER:PLAINTEXT", *(f"{p}:{p}" for p in self.ports)]),
        }

    def _security(self, identity: Identity) -> dict[str, Any]:
        keystore = self.folder / "keystore.pem"
        keystore.write_text(identity.key_file.read_text() + identity.cert_file.read_text())
        package = "org.apache.kafka.common.security"
        logins = {"plain": f'{package}.plain.PlainLoginModule required user_{self.username}="{self.password}";'}
        logins |= {mechanism.lower(): f"{package}.scram.ScramLoginModule required;" for mechanism in _SCRAM}
        return {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": keystore,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": identity.ca_file,
            "sasl.enabled.mechanisms": ",".join(logins).upper(),
        } | {
            f"listener.name.{listener}.{mechanism}.sasl.jaas.config": login
            for listener in ("sasl_plaintext", "sasl_ssl")
            for mechanism, login in logins.items()
        }

    def _write_settings(self) -> Path:
        path = self.folder / "server.properties"
        path.write_text("".join(f"{name}={value}\n" for name, value in self.settings.items()))
        return path

    def _format(self, mechanisms: Iterable[str]) -> None:
        cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        users = [f"--add-scram={name}=[name={self.username},password={self.password}]" for name in mechanisms]
        arguments = ["format", f"--cluster-id={cluster}", f"--config={self._write_settings()}", *users]
        with Process([*self._java, "kafka.tools.StorageTool", *arguments], self.folder / "format") as process:
            if process.wait():
                raise RuntimeError(process.describe())


class FrontedKafka(Kafka):
    """Clients go to the address that a broker names, so this one names `front`, which must forward to `bootstrap`.

    It reaches itself at `direct`.
    """

    def __init__(self, front: int, **how: Any) -> None:
        self.front = f"{LOOPBACK}:{front}"
        self.direct = f"{LOOPBACK}:{free_port()}"
        super().__init__(**how)

    def _listeners(self) -> dict[str, str]:
        settings = super()._listeners()
        return settings | {
            "listeners": f"{settings['listeners']},OWN://{self.direct}",
            "advertised.listeners": f"PLAINTEXT://{self.front},OWN://{self.direct}",
            "listener.security.protocol.map": f"{settings['listener.security.protocol.map']},OWN:PLAINTEXT",
            "inter.broker.listener.name": "OWN",
        }
