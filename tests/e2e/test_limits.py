"""Input just within each stated limit works and input past it is refused, with little memory and time."""

import functools
import json

import pytest

from rig import millrace
from rig.messages import canal
from rig.tools import SANITIZER

# A sanitizer reserves terabytes of addresses.
CAPPED = [] if SANITIZER else ["prlimit", f"--data={1 << 30}", "--cpu=20"]
KIB, MIB = 1 << 10, 1 << 20


def job_text(top="", source='table-names = ["a.b"]', transform="", sinks="Console {}"):
    login = 'hostname = "127.0.0.1", port = 1, username = "u"'
    return f"{top}\nsource {{ MySQL-CDC {{ {login}, {source} }} }}\ntransform {{ {transform} }}\nsink {{ {sinks} }}\n"


def with_variable(top, name="v"):
    return job_text(top, f'table-names = ["a.b"], password = ${{{name}}}')


def where(check):
    return job_text(transform=f"Where {{ check = {json.dumps(check)} }}")


def route(rule):
    return job_text(transform=f'Route {{ rules = [{{ {rule}, table = "x.y" }}] }}')


def doubling(size):
    """A value of `size` bytes, from a file of a few hundred."""
    steps = size.bit_length() - 1
    return with_variable("v0 = x\n" + "".join(f"v{i + 1} = ${{v{i}}}${{v{i}}}\n" for i in range(steps)), f"v{steps}")


def chain(links):
    return with_variable("".join(f"v{i} = ${{v{i + 1}}}\n" for i in range(links)) + f"v{links} = x", "v0")


FILES = {
    "bytes": (lambda n: job_text("#" * n), 16 * MIB - KIB, 16 * MIB),
    "values": (lambda n: job_text(source="table-names = [" + "a.b," * n + "]"), 990_000, 1_000_001),
    "nesting": (lambda n: with_variable("v {" * n + "v = x" + "}" * n, "v" + ".v" * n), 60, 100_000),
    "name": (lambda n: with_variable("v" * n + " = x", "v" * n), 1024, 1025),
    "map": (lambda n: route("when {" + "".join(f'"$.data.c{i}" = x,' for i in range(n)) + "}"), 99_000, 100_001),
    "columns": (lambda n: route("columns {" + "".join(f'c{i} = "$.data.c",' for i in range(n)) + "}"), 4096, 4097),
    "sinks": (lambda n: job_text(sinks="".join(f"LocalFile {{ path = f{i} }}\n" for i in range(n))), 64, 65),
    "chain": (chain, 98, 100_000),
    "substituted": (doubling, 8 * MIB, 1 << 50),
    "expression": (lambda n: where(f'this.v == "{"x" * n}"'), 63 * KIB, 64 * KIB),
    "terms": (lambda n: where(" || ".join(["true"] * n)), 500, 5000),
    "brackets": (lambda n: where("(" * n + "true" + ")" * n), 60, 20_000),
    "legs": (lambda n: route(f'when {{ "${".a" * n}" = x }}'), 60, 61),
}


@pytest.mark.parametrize("limit", FILES)
def test_a_job_file(tmp_path, limit):
    make, within, past = FILES[limit]

    def load(size):
        (tmp_path / "job.conf").write_text(make(size))
        process = millrace(tmp_path, "state", "show", "job.conf", wrapper=CAPPED)
        return process.wait(), process.stderr

    assert load(within) == (0, "")
    status, complaint = load(past)
    assert status == 2 and complaint.startswith("job.conf:") and "limit" in complaint, complaint


@pytest.mark.parametrize("product", ["debezium", "redpanda"])
@pytest.mark.parametrize("text", [" " * (16 * MIB + 1), "[" * MIB], ids=["large", "deep"])
def test_an_imported_file(tmp_path, product, text):
    (tmp_path / "theirs").write_text(text)
    process = millrace(tmp_path, "import", product, "theirs", wrapper=CAPPED)
    assert process.wait() == 2 and "theirs" in process.stderr


def test_a_password_file(db, make_job):
    job = make_job(db.source() | {"password": None, "password_file": "/dev/zero"})
    assert "limit" in job.command("check", status=3, wrapper=CAPPED).stdout


def nested(depth):
    return functools.reduce(lambda inner, _: [inner], range(depth), 1)


def keyed_by(columns):
    row = {f"c{i}": i for i in range(columns)}
    return canal("INSERT", row, pkNames=list(row))


RECORDS = {
    "nesting": (lambda n: canal("INSERT", {"id": 1}, more=nested(n)), 120, 200),
    "columns": (lambda n: canal("INSERT", {"id": 1} | {f"c{i}": i for i in range(n - 1)}), 4096, 4097),
    "key": (keyed_by, 64, 65),
    "name": (lambda n: canal("INSERT", {"id": 1}, table="t" * n), 1000, 1025),
    "empty rows": (lambda n: canal("INSERT", {"id": 1} | {f"c{i}": i for i in range(4000)}, *[{}] * n), 0, 100_000),
}


@pytest.mark.parametrize("limit", RECORDS)
def test_a_kafka_record(db, kafka, make_job, limit):
    make, within, past = RECORDS[limit]
    kafka.create_topic(db.name)
    kafka.produce(db.name, [make(within), make(past)])
    job = make_job(kafka.source(db.name, {"format": "canal_json", "start_mode": "earliest"}), plugin="Kafka")
    assert "offset 1" in job.run(status=5, wrapper=CAPPED).stderr
    assert [change["operation"] for change in job.changes()] == ["insert"]


def test_the_widest_and_deepest_rows_that_mysql_has(db, make_job):
    db.sql(f"CREATE TABLE wide ({', '.join(f'c{i} TINYINT DEFAULT 7' for i in range(4000))}) ENGINE = MyISAM")
    db.sql("CREATE TABLE deep (id INT PRIMARY KEY, document JSON)")
    job = make_job(db.source())
    job.run()
    db.sql("INSERT INTO wide () VALUES (); INSERT INTO deep VALUES (1, %s)", (json.dumps(nested(99)),))
    job.run(wrapper=CAPPED)
    wide, deep = job.changes()
    assert list(wide["after"].values()) == [7] * 4000
    assert deep["after"]["document"] == nested(99)


def test_a_job_on_a_node(db, make_job, make_node):
    node = make_node(start=False)
    node.start(wrapper=CAPPED)
    job = make_job(db.source(*(f"table_number_{i}" for i in range(20_000))))
    assert node.apply(job, wait_for="paused", paused=True)["version"] == 1
    job.source["table-names"] = [f"{db.name}.table_number_{i}" for i in range(100_000)]
    job.write()
    assert "pattern" in node.api("POST", "/jobs", {"text": job.path.read_text()}, status=400)["error"]["remedy"]
