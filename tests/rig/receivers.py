"""Where a node's alerts go: a real HTTP server and a real SMTP server, on loopback."""

import email
import email.policy
import json
import ssl
import threading
from email.message import EmailMessage
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult, Envelope, LoginPassword

from rig.certificates import Identity
from rig.process import LOOPBACK, free_port

AT_ONCE = {"failing_for": "1s", "calm_for": 0, "gather_for": 0, "spacing": 0}


def _tls_context(identity: Identity) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(identity.cert_file, identity.key_file)
    return context


class Webhook:
    """Answers with `status`, and keeps in `messages` what it took with 200."""

    SECRET = "T0P-s3cret-path"

    def __init__(self, identity: Identity | None = None) -> None:
        self.status = 200
        self.refused = 0
        self.messages: list[Any] = []
        webhook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                is_proper = self.path == f"/{Webhook.SECRET}" and self.headers["Content-Type"] == "application/json"
                status = webhook.status if is_proper else 400
                if status == 200:
                    webhook.messages.append(message)
                else:
                    webhook.refused += 1
                self.send_response(status)
                self.end_headers()

            def log_message(self, *_: object) -> None:
                pass

        self._server = ThreadingHTTPServer((LOOPBACK, free_port()), Handler)
        if identity:
            self._server.socket = _tls_context(identity).wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' if identity else ''}://{LOOPBACK}:{self._server.server_port}/{self.SECRET}"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def heard(self) -> list[tuple[str, str, str]]:
        """Every notice so far, as job, kind and status."""
        return [(each["job"], each["kind"], each["status"]) for message in self.messages for each in message["alerts"]]


def alerting(webhook: Webhook, *others: Any, **more: Any) -> dict[str, Any]:
    """A node's options, for alerts without delay to the contact "chat" and to `others`."""
    return {"alerts": {**AT_ONCE, "contacts": [{"name": "chat", "webhook": webhook.url}, *others], **more}}


class Mailbox:
    """With an `identity` it demands TLS, by STARTTLS unless `implicit`, and the login "ops" with `password`."""

    def __init__(self, identity: Identity | None = None, implicit: bool = False) -> None:
        self.password = "mail-pa55"
        self.letters: list[tuple[list[str], EmailMessage]] = []
        options: dict[str, Any] = {}
        if identity:
            options = {"authenticator": self._authenticate, "auth_require_tls": not implicit}
            options |= {"ssl_context" if implicit else "tls_context": _tls_context(identity)}
            options |= {"require_starttls": not implicit, "auth_required": not implicit}
        port = free_port()
        self.url = f"smtp{'s' if implicit else ''}://{LOOPBACK}:{port}"
        self._controller = Controller(self, LOOPBACK, port, server_hostname="localhost", ready_timeout=60, **options)
        self._controller.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._controller.stop()

    def _authenticate(self, _server: object, _session: object, _envelope: object, _way: str, login: Any) -> AuthResult:
        return AuthResult(success=login == LoginPassword(b"ops", self.password.encode()), handled=False)

    async def handle_DATA(self, _server: object, _session: object, envelope: Envelope) -> str:  # noqa: N802
        letter = email.message_from_bytes(envelope.original_content or b"", policy=email.policy.default)
        self.letters.append((envelope.rcpt_tos, letter))
        return "250 OK"
