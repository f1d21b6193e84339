"""Who may call a node, and what it does with requests that are wrong."""

import contextlib
import json
import re
import socket
import stat

import pytest

from rig.tools import ROOT
from rig.workload import CHURN_TABLE

CONSOLE = {"X-Millrace-Console": "1"}


def operations(document):
    return {
        (method.upper(), path): operation
        for path, item in document["paths"].items()
        for method, operation in item.items()
        if method != "parameters"
    }


def send(node, data):
    with socket.create_connection(("127.0.0.1", node.port), timeout=30) as connection:
        connection.sendall(data)
        return connection.recv(100)


def sign_in(node):
    response, _ = node.request("POST", "/api/v1/session", json.dumps({"token": node.token + "\n"}).encode())
    assert response.status == 200
    return response.headers["Set-Cookie"]


def test_the_openapi_document_describes_every_call_and_no_other(node):
    served = operations(node.openapi)
    assert [call for call, operation in served.items() if "summary" not in operation] == []
    written = set()
    for part in (ROOT / "node/api/openapi").iterdir():
        written |= set(operations(json.loads(part.read_text())))
    assert {path for _, path in written - set(served)} <= {"/nodes/{id}/drain", "/placement", "/load", "/reach"}
    for kind, name in re.findall(r'"#/components/(\w+)/(\w+)"', json.dumps(node.openapi)):
        assert name in node.openapi["components"][kind]


def test_no_call_works_without_the_token(node):
    wrong = [{}, {"Authorization": "Bearer "}, {"Authorization": f"Bearer {node.token[:-1]}"}, CONSOLE]
    for method, path in [*operations(node.openapi), ("GET", "/nothing"), ("PATCH", "/jobs")]:
        for headers in wrong:
            response, _ = node.request(method, "/api/v1" + re.sub(r"\{\w+\}", "x", path), b"{}", headers)
            assert response.status == 401, f"{method} {path}"
    for path in ("/metrics", "/healthz", "/readyz"):
        assert node.request("GET", path)[0].status == 200
    assert stat.S_IMODE(node.token_file.stat().st_mode) == 0o600
    assert node.token not in node.process.stderr


def test_a_token_file_may_be_saved_as_on_windows(make_node, tmp_path):
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfmy-own-token\r\n")
    node = make_node({"token_file": tmp_path / "token"})
    assert node.request("GET", "/api/v1/jobs", headers={"Authorization": "Bearer my-own-token"})[0].status == 200


def test_the_cookie_serves_only_the_console(node, make_node):
    header = sign_in(node)
    assert "HttpOnly" in header and "SameSite=Strict" in header and node.token not in header
    cookie = {"Cookie": "other=1; " + header.split(";")[0]}

    def status(server, headers):
        return server.request("GET", "/api/v1/jobs", headers=headers)[0].status

    key = {"X-Millrace-Console": node.api("GET", "/session")["key"]}
    assert status(node, cookie | key) == 200
    assert status(node, key) == 401
    assert status(node, cookie) == status(node, cookie | CONSOLE) == 403
    assert status(node, cookie | key | {"Sec-Fetch-Site": "same-site"}) == 403
    assert status(node, {"Cookie": re.sub(r"=1(\d+)\.", r"=9\1.", cookie["Cookie"])} | CONSOLE) == 401
    assert status(make_node(), cookie | CONSOLE) == 401


def test_it_serves_over_tls(make_node, authority):
    identity = authority.issue()
    node = make_node({"tls.cert_file": identity.cert_file, "tls.key_file": identity.key_file})
    node.ca_file = authority.ca_file
    assert node.api("GET", "/jobs") == []
    assert "; Secure" in sign_in(node)


@pytest.mark.parametrize(
    "body",
    [b"{", b"[]", b'{"text": 5}', b'{"text": "\xff"}', b'{"document":' + b"[" * 500_000 + b"]" * 500_000 + b"}"],
    ids=["cut", "list", "number", "latin1", "deep"],
)
def test_a_wrong_body_is_refused_with_a_remedy(node, body):
    response, text = node.request("POST", "/api/v1/jobs", body, node.authorization)
    assert response.status == 400
    assert json.loads(text)["error"]["remedy"]


def test_oversized_and_malformed_requests_are_refused(node):
    post = f"POST /api/v1/jobs HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {node.token}\r\n".encode()
    assert send(node, post + b"Content-Length: 99999999999\r\n\r\n").startswith(b"HTTP/1.1 413")
    assert send(node, post + b"Transfer-Encoding: chunked\r\n\r\nffffff\r\nxx").startswith(b"HTTP/1.1 413")
    assert send(node, b"POST /api/v1/session HTTP/1.1\r\nContent-Length: 99999\r\n\r\n").startswith(b"HTTP/1.1 413")
    assert send(node, post + b"X-More: 1\r\n" * 10_000 + b"\r\n").startswith(b"HTTP/1.1 431")
    assert send(node, b"\x16\x03\x01 not HTTP\r\n\r\n").startswith(b"HTTP/1.1 400")
    assert node.request("POST", "/api/v1/jobs", b" " * (5 << 20), node.authorization)[0].status == 413
    assert send(node, post + b"Expect: 100-continue\r\nContent-Length: 2\r\n\r\n").startswith(b"HTTP/1.1 100")
    node.api("PATCH", "/jobs", status=405)


def test_slow_clients_keep_no_one_out_and_are_dropped(db, make_job, node):
    db.sql(CHURN_TABLE)
    job = make_job(db.source())
    node.apply(job)
    with contextlib.ExitStack() as stack:
        slow = [stack.enter_context(socket.create_connection(("127.0.0.1", node.port), 30)) for _ in range(700)]
        slow[-1].sendall(b"GET /healthz HTTP/1.1\r\nHost:")
        db.sql("INSERT INTO t VALUES (1, 1)")
        node.process.wait_until(lambda: node.status(job.name)["rows"] == 1)
        assert [slow[index].recv(1) for index in (0, -1)] == [b"", b""]
