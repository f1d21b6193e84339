"""What a node offers for putting a job together, and what it keeps from a job, on real servers."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

from rig import Raw, job_path, local_file, parse_json
from rig.every_type import create_every_type, fill_every_type
from rig.messages import canal
from rig.mirror import APPLY_PASSWORD, jdbc, tables_of, wait_until_same

KEPT = {"secret": "kept"}


def login(server):
    return {name: value for name, value in server.source().items() if name != "startup.mode"}


def names(node, block, what, side="source", **more):
    reply = node.api("POST", "/drafts/objects", {"block": block, "side": side, "list": what, **more})
    return [item["name"] for item in reply["items"]]


def preview(node, job, **more):
    """With every digit of its numbers."""
    job.write()
    body = {"text": job.path.read_text(), **more}
    node.api("POST", "/drafts/preview", body)
    reply = node.request("POST", "/api/v1/drafts/preview", json.dumps(body).encode(), node.authorization)[1]
    return parse_json(reply.decode())["records"]


def test_a_job_from_data_sources_runs_and_no_secret_shows(node, db, target):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    sink = jdbc(target)[1]
    url = f"mysql://{sink['username']}:{APPLY_PASSWORD}@{target.server.host}:{target.server.port}/"
    replies = [
        node.api("PUT", "/connections/prod", {"kind": "mysql", "options": login(db.server)}),
        node.api("PUT", "/connections/copy", {"kind": "mysql", "options": {"url": url}}),
    ]
    for saved in node.api("GET", "/connections"):
        assert saved["options"]["password"] == KEPT
        assert node.api("POST", "/connections/test", saved)["ok"]
    document = {
        "env": {"job.name": "订单 1"},
        "source": {"plugin": "MySQL-CDC", "connection": "prod", "options": {"database-names": [db.name]}},
        "sinks": [{"plugin": "Jdbc", "connection": "copy", "options": {"database": target.name}}],
    }
    draft = node.api("POST", "/drafts/render", {"document": document})
    assert node.api("GET", "/jobs") == []
    replies += [draft, node.api("POST", "/jobs", {"document": document})]
    wait_until_same(node.process, db, target)
    node.api("DELETE", "/connections/prod")
    node.api("DELETE", "/connections/prod", status=404)

    node.process.kill()
    node.start()
    definition = node.api("GET", job_path("订单 1", "/definition"))
    assert definition["text"] == draft["text"]
    for again in ({"text": definition["text"]}, {"document": definition["document"]}):
        assert node.api("POST", "/jobs", again)["outcome"] == "unchanged"
    assert names(node, definition["document"]["sinks"][0], "tables", "sink", job="订单 1", database=target.name) == [
        "t"
    ]
    db.sql("INSERT INTO t VALUES (2)")
    wait_until_same(node.process, db, target)

    replies += [definition, node.api("GET", job_path("订单 1", "/history")), node.api("GET", "/connections")]
    files = b"".join(file.read_bytes() for file in node.folder.rglob("*") if file.is_file())
    for secret in (db.server.password, APPLY_PASSWORD):
        assert secret not in json.dumps(replies)
        assert secret.encode() not in files


def test_a_lost_key_stops_a_job_until_its_secret_is_given_again(node, db, target, make_job):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    job = make_job(db.source() | {"startup.mode": "initial"}, jdbc(target))
    node.apply(job)
    node.process.stop()
    (node.state_dir / "key").unlink()
    db.sql("INSERT INTO t VALUES (1)")
    node.start()
    assert "the key to the stored secrets, is missing" in node.wait_for_state(job.name, "failed")["failure"]["cause"]
    node.apply(job)
    wait_until_same(node.process, db, target)


def test_a_job_gets_only_what_is_allowed(make_node, db, make_job, tmp_path):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    node = make_node({"allow.env": ["PW"]}, env={"PW": db.server.password, "OTHER": "x"})
    source = db.source() | {"startup.mode": "initial", "password": Raw("${PW}")}

    def refusal(job):
        return node.api("POST", "/jobs", {"text": job.path.read_text(), "file_name": "a.conf"}, 400)["error"]["cause"]

    assert refusal(make_job(source | {"username": "${OTHER}"})).startswith("a.conf:3: 'username' needs ${OTHER}")
    assert "the node's own files" in refusal(make_job(source | {"password": None, "password_file": node.token_file}))
    assert "leads out of the folders" in refusal(make_job(source, local_file("../out.jsonl")))
    job = make_job(source, local_file("out.jsonl"), env={"job.mode": "BATCH"})
    node.apply(job, "finished")
    assert json.loads((tmp_path / "out.jsonl").read_text())["after"] == {"id": 1}
    assert "password = ${PW}" in node.api("GET", job_path(job.name, "/definition"))["text"]


def test_the_options_say_what_a_data_source_holds(node, tmp_path):
    catalog = node.api("GET", "/options")
    blocks = {(side, block["name"]): block for side in ("sources", "sinks") for block in catalog[side]}
    assert blocks["sources", "Vitess-CDC"]["connection_kind"] == "vitess"
    assert "connection_kind" not in blocks["sinks", "LocalFile"]
    for block in blocks.values():
        if kind := block.get("connection_kind"):
            held = {option["name"] for option in block["options"] if option["of_connection"]}
            assert held == {option["name"] for option in catalog["connections"][kind]["options"]} >= {"password"}
    assert catalog["allow"] == {"env": [], "paths": [str(tmp_path)]}


def test_pickers_and_preview_on_mysql(node, db, target, kafka, make_job):
    create_every_type(db, "every")
    fill_every_type(db, "every")
    db.sql("CREATE TABLE `<b>` (id BIGINT UNSIGNED PRIMARY KEY, card CHAR(4), total DECIMAL(30, 2))")
    db.sql("INSERT INTO `<b>` VALUES (18446744073709551615, '4242', 1.50), (18446744073709551614, '4242', 0)")
    db.sql("CREATE VIEW a_view AS SELECT 1")
    block = {"plugin": "MySQL-CDC", "options": login(db.server)}
    assert db.name in (databases := names(node, block, "databases"))
    assert "mysql" not in databases
    assert names(node, block, "tables", database=db.name) == ["<b>", "every"]
    assert names(node, block, "tables", database=db.name, filter="VER") == ["every"]
    asked = {"block": block, "side": "source", "list": "columns", "database": db.name, "table": "<b>", "limit": 1}
    key = {"name": "id", "type": "bigint unsigned", "nullable": False, "key": True}
    assert node.api("POST", "/drafts/objects", asked) == {"items": [key], "total": 3}
    node.api("POST", "/drafts/objects", asked | {"table": "none"}, 400)

    copy = make_job(db.source("every") | {"startup.mode": "snapshot-only"})
    copy.run()
    assert [r["mapped"][0]["row"] for r in preview(node, copy, limit=100)] == [c["after"] for c in copy.changes()]

    job = make_job(
        db.source(),
        jdbc(target, tablePrefix="x_", field_ide="UPPERCASE"),
        kafka.sink(db.name + ".${id}"),
        transforms=[
            ("Where", {"tables": ".*<b>", "check": "this.total > 0"}),
            ("Columns", {"tables": ".*<b>", "mask": ["card"]}),
        ],
    )
    left_out, kept = preview(node, job, table=f"{db.name}.<b>")
    assert left_out["mapped"] == []
    assert "4242" not in str([left_out, kept])
    in_mysql, in_kafka = kept["mapped"]
    assert in_mysql["table"] == f"{target.name}.x_<b>"
    assert in_mysql["row"] == parse_json('{"ID":18446744073709551615,"CARD":"****","TOTAL":1.50}')
    assert in_kafka["table"] == f"{db.name}.18446744073709551615"
    assert tables_of(target) == []
    assert not [topic for topic in kafka.topics() if topic.startswith(db.name)]
    assert node.api("GET", "/jobs") == []


def test_pickers_and_preview_on_kafka(node, db, target, kafka, make_job):
    kafka.create_topic(db.name)
    kafka.produce(db.name, [canal("INSERT", {"id": 1, "v": "a"}), b"{broken", canal("DELETE", {"id": 2}, table="u")])
    options = {"bootstrap.servers": kafka.addresses["SASL_PLAINTEXT"], "username": kafka.username}
    saved = {"kind": "kafka", "options": options | {"password": kafka.password}}
    assert node.api("POST", "/connections/test", saved)["ok"]
    assert not node.api("POST", "/connections/test", saved | {"options": options | {"password": "wrong"}})["ok"]
    node.api("PUT", "/connections/k", saved)
    assert names(node, {"plugin": "Kafka", "connection": "k"}, "topics", "sink", filter=db.name) == [db.name]

    rule = {"when": {'"$.table"': "t"}, "table": "hr.dept", "columns": {"id": "$.data.id", "name": "$.data.v"}}
    source = kafka.source(db.name, {"format": "canal_json"})
    job = make_job(source, jdbc(target), plugin="Kafka", transforms=[("Route", {"rules": [rule]})])
    routed, unmatched, broken = preview(node, job)
    assert routed["source"]["record"]["type"] == "INSERT"
    assert [(m["table"], m["operation"], m["row"]) for m in routed["mapped"]] == [
        (f"{target.name}.dept", "insert", {"id": 1, "name": "a"})
    ]
    assert "shop.u" in unmatched["error"]
    assert (broken["source"]["record"], bool(broken["error"])) == ("{broken", True)
    assert tables_of(target) == []


def test_pickers_and_preview_on_vitess(node, vitess, make_vitess_job, table):
    columns = (
        "v VARCHAR(9) CHARSET latin1, e CHAR(1), f FLOAT, y YEAR, b BINARY(2), s SET('a', 'b'), j JSON, t TIMESTAMP"
    )
    vitess.ddl(f"CREATE TABLE {table} (id INT PRIMARY KEY, {columns})")
    left, right = (shard.db for shard in vitess.shards)
    left.sql(f"INSERT INTO {table} VALUES (1, 'é', '', 1.1, 2027, 0xFF, 'a,b', '[1]', '2027-01-02 10:00:00')")
    right.sql(f"INSERT INTO {table} (id) VALUES (2)")
    job = make_vitess_job(vitess.source(table) | {"startup.mode": "snapshot-only"})
    address = {name: job.source[name] for name in ("hostname", "port")}
    assert "shop" in node.api("POST", "/connections/test", {"kind": "vitess", "options": address})["detail"]
    block = {"plugin": "Vitess-CDC", "options": address}
    assert names(node, block, "databases") == ["shop"]
    assert table in names(node, block, "tables", database="shop")
    assert names(node, block, "columns", database="shop", table=table) == ["id", *"vefybsjt"]
    job.run()
    copied = sorted((change["after"] for change in job.changes()), key=lambda row: row["id"])
    assert [record["mapped"][0]["row"] for record in preview(node, job)] == copied


def test_a_silent_server_is_given_up_on(node):
    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadPoolExecutor() as pool:
        port = silent.getsockname()[1]
        address = {"hostname": "127.0.0.1", "port": port, "username": "u"}
        kinds = {"mysql": address, "vitess": address, "kafka": {"bootstrap.servers": f"127.0.0.1:{port}"}}
        bodies = [{"kind": kind, "options": options} for kind, options in kinds.items()]
        for reply in pool.map(lambda body: node.api("POST", "/connections/test", body), bodies):
            assert not reply["ok"]
            assert f"127.0.0.1:{port}" in reply["detail"]
