"""A real node. Every reply of its API is checked against its OpenAPI document."""

import http.client
import json
import re
import ssl
import tempfile
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from jsonschema import Draft202012Validator

from rig.job import Job, Options, hocon, millrace
from rig.process import LOOPBACK, Process, free_port


def job_path(name: str, rest: str = "") -> str:
    return f"/jobs/{quote(name, safe='')}{rest}"


class Node:
    """`options` go into the node's block, and may be edited between starts. Jobs may use the files under `parent`."""

    def __init__(
        self, parent: Path, options: Options | None = None, env: Mapping[str, str] | None = None, start: bool = True
    ) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="node-", dir=parent))
        self.path = self.folder / "node.conf"
        self.port = free_port()
        self.env = dict(env or {})
        self.options: dict[str, Any] = {
            "id": self.folder.name,
            "listen": f"{LOOPBACK}:{self.port}",
            "state_dir": self.folder / "state",
            "allow.paths": [parent],
            "allow.env": list(self.env),
            **(options or {}),
        }
        #: Set it to talk to a node that has TLS.
        self.ca_file: Path | None = None
        self.processes: list[Process] = []
        if start:
            self.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes:
            process.dismiss()

    @property
    def id(self) -> str:
        return str(self.options["id"])

    @property
    def url(self) -> str:
        return f"http{'s' if self.ca_file else ''}://{LOOPBACK}:{self.port}"

    @property
    def state_dir(self) -> Path:
        return Path(self.options["state_dir"])

    @property
    def token_file(self) -> Path:
        return Path(self.options.get("token_file") or self.state_dir / "token")

    @property
    def token(self) -> str:
        return self.token_file.read_text(encoding="utf-8-sig").strip()

    def start(
        self, wait: bool = True, wrapper: Sequence[str] = (), executable: Path | None = None, stdout: int | None = None
    ) -> Process:
        self.path.write_text(f"node {hocon(self.options)}\n")
        self.process = millrace(
            self.folder, "node", self.path, env=self.env, wrapper=wrapper, executable=executable, stdout=stdout
        )
        self.processes.append(self.process)
        if wait:
            self.process.wait_for_log(" is serving ")
        return self.process

    def request(
        self, method: str, path: str, body: bytes | None = None, headers: Mapping[str, str] | None = None
    ) -> tuple[http.client.HTTPResponse, bytes]:
        """A bare request, without the token, for any path."""
        connection = http.client.HTTPConnection(LOOPBACK, self.port, timeout=120)
        if self.ca_file:
            context = ssl.create_default_context(cafile=self.ca_file)
            connection = http.client.HTTPSConnection(LOOPBACK, self.port, timeout=120, context=context)
        try:
            connection.request(method, path, body, dict(headers or {}))
            response = connection.getresponse()
            return response, response.read()
        finally:
            connection.close()

    @cached_property
    def openapi(self) -> Any:
        return json.loads(self.request("GET", "/api/v1/openapi.json", headers=self.authorization)[1])

    @property
    def authorization(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"}

    def api(self, method: str, path: str, body: Any = None, status: int | None = None) -> Any:
        """Calls /api/v1 + `path`, and returns the JSON. Expects `status`, or else success."""
        sent = None if body is None else json.dumps(body, default=str).encode()
        response, text = self.request(method, "/api/v1" + path, sent, self.authorization)
        assert response.status == status if status else response.status < 300, f"{response.status}: {text.decode()}"
        reply = json.loads(text)
        self._check(method, path, response.status, reply)
        return reply

    def _check(self, method: str, path: str, status: int, reply: Any) -> None:
        described = self.openapi["components"]["responses"]["Error"]
        if status < 300:
            responses = next(
                item[method.lower()]["responses"]
                for pattern, item in self.openapi["paths"].items()
                if method.lower() in item and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", pattern), path.split("?")[0])
            )
            assert str(status) in responses, f"the OpenAPI document has no {status} for {method} {path}"
            described = responses[str(status)]
        schema = described["content"]["application/json"]["schema"]
        Draft202012Validator({**schema, "components": self.openapi["components"]}).validate(reply)

    def apply(self, job: Job, wait_for: str | None = "running", **more: Any) -> Any:
        """Sends the job's file, and returns its status."""
        job.write()
        reply = self.api("POST", "/jobs", {"text": job.path.read_text(), "file_name": job.path.name, **more})
        return self.wait_for_state(job.name, wait_for) if wait_for else reply["job"]

    def status(self, name: str) -> Any:
        return self.api("GET", job_path(name))

    def wait_for_state(self, name: str, state: str, timeout: float = 60) -> Any:
        seen: list[Any] = []

        def reached() -> Any:
            seen[:] = [self.status(name)]
            return seen[0] if seen[0]["state"] == state else None

        try:
            return self.process.wait_until(reached, f"{name} to be {state}", timeout)
        except TimeoutError as error:
            raise TimeoutError(f"{seen}\n{error}") from None

    def command(self, *args: str | Path, status: int | None = 0, wait: bool = True) -> Process:
        """Runs the program against this node: command("job", "pause", name)."""
        trust = ["--tls-ca", str(self.ca_file)] if self.ca_file else []
        process = millrace(self.folder, *args, "--node", self.url, "--token-file", self.token_file, *trust)
        self.processes.append(process)
        return process.finish(status) if wait else process
