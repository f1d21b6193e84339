"""A real HTTP server on loopback, for the Http sink."""

import contextlib
import ssl
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from rig.certificates import Identity
from rig.history import Change, parse_json, parse_lines
from rig.job import Block
from rig.process import LOOPBACK, free_port


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes
    client_port: int
    time: float
    taken: bool = False

    @property
    def key(self) -> str:
        return str(self.headers["Idempotency-Key"])

    @property
    def records(self) -> list[Any]:
        return list(parse_json(self.body)) if self.body.startswith(b"[") else parse_lines(self.body)


@dataclass
class Answer:
    """With no `status`, the server hangs up. `takes` says that it keeps the records, whatever it answers."""

    status: int | None = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""
    takes: bool = False


class Endpoint:
    """`answer` decides what each request gets. A body over `most_bytes` is refused unread, with 413."""

    def __init__(self, identity: Identity | None = None, wants_certificate: bool = False, port: int = 0) -> None:
        self.answer: Callable[[Request], Answer] = lambda _: Answer()
        self.most_bytes = 1 << 30
        self.requests: list[Request] = []
        #: An `answer` may wait for this, to hold its request.
        self.released = threading.Event()
        endpoint = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle(self) -> None:
                with contextlib.suppress(OSError):
                    super().handle()

            def handle_expect_100(self) -> bool:
                return int(self.headers["Content-Length"]) > endpoint.most_bytes or super().handle_expect_100()

            def do_POST(self) -> None:
                endpoint._serve(self)

            do_PUT = do_GET = do_HEAD = do_POST  # noqa: N815

            def log_message(self, *_: object) -> None:
                pass

        self._server = ThreadingHTTPServer((LOOPBACK, port or free_port()), Handler)
        if identity:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=identity.ca_file)
            context.load_cert_chain(identity.cert_file, identity.key_file)
            context.verify_mode = ssl.CERT_REQUIRED if wants_certificate else ssl.CERT_NONE
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.origin = f"http{'s' if identity else ''}://{LOOPBACK}:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.released.set()
        self._server.shutdown()
        self._server.server_close()

    def sink(self, **options: Any) -> Block:
        return "Http", {"url": f"{self.origin}/changes", **options}

    def answer_next(self, *answers: Answer) -> None:
        """Gives these answers, and then takes every request."""
        left = list(answers)
        self.answer = lambda _: left.pop(0) if left else Answer()

    def taken(self) -> list[Request]:
        return [request for request in self.requests if request.taken]

    def records(self) -> list[Any]:
        return [record for request in self.taken() for record in request.records]

    def changes_once(self) -> list[Change]:
        """The records less the repeats that the manual tells a receiver to drop."""
        highest: dict[str, str] = {}
        changes = []
        for request in self.taken():
            stream = request.headers["Millrace-Stream"]
            for change in request.records:
                if position := change.get("binlog_position"):
                    if position <= highest.get(stream, ""):
                        continue
                    highest[stream] = position
                changes.append(change)
        return changes

    def _serve(self, handler: BaseHTTPRequestHandler) -> None:
        size = int(handler.headers.get("Content-Length", 0))
        answer = Answer(413, {"Connection": "close"})
        if size <= self.most_bytes:
            body = handler.rfile.read(size)
            if len(body) < size:
                return
            port = handler.client_address[1]
            request = Request(handler.command, handler.path, handler.headers, body, port, time.time())
            self.requests.append(request)
            answer = self.answer(request)
            request.taken = request.taken or answer.takes or (answer.status or 0) // 100 == 2
        if answer.status is None:
            handler.close_connection = True
            return
        handler.send_response(answer.status)
        for name, value in {"Content-Length": str(len(answer.body)), **answer.headers}.items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(answer.body)
