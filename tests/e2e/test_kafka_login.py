"""How the Kafka sink connects: TLS, SASL and kafka.config."""

import re
import subprocess
import time

import pytest
from confluent_kafka.admin import ScramCredentialInfo, ScramMechanism, UserScramCredentialUpsertion
from cryptography import x509
from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, load_pem_private_key, pkcs12

from rig import Authority, free_port, wait_until

STORE_PASSWORD = "store-s3cret"


@pytest.fixture
def job_on(db, kafka, make_job):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY)")

    def make(listener, options, broker=kafka):
        return make_job(db.source(), broker.sink(db.name, {"bootstrap.servers": broker.addresses[listener], **options}))

    return make


def assert_delivers(db, kafka, job):
    job.run()
    row = len(db.rows("t")) + 1
    db.insert("t", [(row,)])
    log = job.run().stderr
    assert kafka.wait_for_records(db.name, row)[-1].key == b'{"id":%d}' % row
    assert kafka.password not in log
    return log


def trust_store(folder, authority, kind):
    path = folder / f"trust.{kind}"
    add = ["-importcert", "-noprompt", "-file", authority.ca_file, "-storetype", kind, "-keystore", path]
    subprocess.run(["keytool", *add, "-storepass", STORE_PASSWORD], check=True, capture_output=True)
    return {"ssl.truststore.location": path, "ssl.truststore.password": STORE_PASSWORD}


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256", None])
def test_logs_in_over_tls(db, kafka, job_on, authority, tmp_path, mechanism):
    (tmp_path / "secret").write_text(kafka.password + "\n")
    login = {"username": kafka.username, "password_file": tmp_path / "secret", "sasl_mechanism": mechanism}
    assert_delivers(db, kafka, job_on("SASL_SSL", {**login, "tls": {"ca_file": authority.ca_file}}))


def test_a_changed_password_is_read_when_the_library_reconnects(db, kafka, job_on, tmp_path):
    def set_password(password):
        (tmp_path / "secret").write_text(password)
        scheme = ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096)
        change = UserScramCredentialUpsertion(db.name, scheme, password.encode())
        kafka.admin.alter_user_scram_credentials([change])[db.name].result()
        wait_until(lambda: job.command("check", status=None).returncode == 0, "the password to count")

    login = {"username": db.name, "password_file": tmp_path / "secret"}
    job = job_on("SASL_PLAINTEXT", {**login, "kafka.config": {"connections.max.idle.ms": 1000}})
    set_password("first-s3cret")
    process = job.start()
    set_password("second-s3cret")
    rows = 0
    while process.stderr.count("streaming from") < 2:
        time.sleep(2)  # Lets the connections fall idle.
        assert process.running, process.describe()
        db.insert("t", [(rows := rows + 1,)])
    assert len(kafka.wait_for_records(db.name, rows)) == rows


def test_takes_a_java_clients_properties(db, kafka, job_on, authority, tmp_path):
    module = "org.apache.kafka.common.security.plain.PlainLoginModule"
    config = {
        "security.protocol": "SASL_SSL",
        "sasl.mechanism": "PLAIN",
        "sasl.jaas.config": f'{module} required username="{kafka.username}" password="{kafka.password}";',
        "acks": "all",
        "buffer.memory": 100_000,
        "request.timeout.ms": 60_000,
        "compression.type": "zstd",
        **trust_store(tmp_path, authority, "pkcs12"),
    }
    assert_delivers(db, kafka, job_on("SASL_SSL", {"kafka.config": config}))


def test_takes_librdkafkas_properties_and_its_log_has_no_secret(db, kafka, job_on):
    config = {"sasl.mechanisms": "PLAIN", "sasl.username": kafka.username, "sasl.password": kafka.password}
    job = job_on("SASL_PLAINTEXT", {"kafka.config": {**config, "debug": "all"}})
    assert "librdkafka" in assert_delivers(db, kafka, job)


def test_client_certificates_and_the_brokers_name(db, make_kafka, job_on, authority, tmp_path):
    broker = make_kafka({"ssl.client.auth": "required"}, authority.issue("broker.example"))
    me = authority.issue("client")
    anonymous = {"mode": "verify_ca", "ca_file": me.ca_file}
    named = {**anonymous, "cert_file": me.cert_file, "key_file": me.key_file}
    assert "tls.cert_file" in job_on("SSL", {"tls": anonymous}, broker).run(status=3).stderr
    wrong_name = job_on("SSL", {"tls": {**named, "mode": "verify_identity"}}, broker)
    assert "certificate verify failed" in wrong_name.run(status=3).stderr
    assert_delivers(db, broker, job_on("SSL", {"tls": named}, broker))

    key, certificate = load_pem_private_key(me.key_file.read_bytes(), None), me.cert_file.read_bytes()
    lock = BestAvailableEncryption(STORE_PASSWORD.encode())
    (tmp_path / "me.p12").write_bytes(
        pkcs12.serialize_key_and_certificates(b"me", key, x509.load_pem_x509_certificate(certificate), None, lock)
    )
    (tmp_path / "me.pem").write_bytes(me.key_file.read_bytes() + certificate)
    for store in (
        {"ssl.keystore.location": tmp_path / "me.p12", "ssl.keystore.password": STORE_PASSWORD},
        {"ssl.keystore.location": tmp_path / "me.pem", "ssl.keystore.type": "PEM"},
    ):
        assert_delivers(db, broker, job_on("SSL", {"tls": anonymous, "kafka.config": store}, broker))


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
def test_a_wrong_password(kafka, job_on, mechanism):
    login = {"username": kafka.username, "password": "wr0ng-s3cret", "sasl_mechanism": mechanism}
    log = job_on("SASL_PLAINTEXT", login).run(status=3).stderr
    assert "check the username, the password" in log
    assert "wr0ng-s3cret" not in log


def test_a_certificate_from_another_authority(db, kafka, job_on, tmp_path):
    log = job_on("SSL", {"tls": {"ca_file": Authority(tmp_path).ca_file}}).run(status=3).stderr
    assert "certificate verify failed" in log
    assert "tls.ca_file" in log
    assert_delivers(db, kafka, job_on("SSL", {"tls": {"mode": "required"}}))


def test_a_jks_store_gets_the_conversion_command(job_on, authority, tmp_path):
    store = trust_store(tmp_path, authority, "jks")
    for config in (store, {name.replace("trust", "key"): value for name, value in store.items()}):
        log = job_on("SSL", {"kafka.config": config}).run(status=3).stderr
        assert "keytool -importkeystore" in log
        assert STORE_PASSWORD not in log


@pytest.mark.parametrize(
    ("listener", "options"), [("SSL", {}), ("SASL_PLAINTEXT", {}), ("PLAINTEXT", {"tls": {"mode": "required"}})]
)
def test_the_wrong_kind_of_listener(job_on, listener, options):
    assert "wants TLS or a login" in job_on(listener, options).run(status=3).stderr


def test_no_broker(job_on):
    job = job_on("PLAINTEXT", {"bootstrap.servers": f"127.0.0.1:{free_port()}"})
    assert "Connection refused" in job.command("check", status=3).stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kafka.config": {"lingr.ms": 1}}, "did you mean 'linger.ms'"),
        ({"kafka.config": {"acks": 1}}, "acks in kafka.config is refused"),
        ({"kafka.config": {"security.protocol": "PLAINTEXT"}, "tls": {"mode": "required"}}, "contradicts"),
        ({"kafka.config": {"security.protocol": "SASL_SSL"}}, "no login is given"),
        ({"tls": {"mode": "preferred"}}, "cannot be preferred"),
        ({"username": "u"}, "both a username and a password"),
        ({"bootstrap.servers": "127.0.0.1:port"}, "not HOST:PORT"),
        ({"topic": "a b"}, "Kafka does not allow"),
        ({"partition": 1, "assign_partitions": ["a"]}, "contradict"),
        ({"field_delimiter": ","}, "field_delimiter"),
    ],
)
def test_a_mistake_gets_its_line(job_on, options, cause):
    assert re.search(rf"job\.conf:6: .*{cause}", job_on("PLAINTEXT", options).run(status=2).stderr, re.DOTALL)
