"""A TCP relay on loopback, for the network faults that a real server cannot give."""

import contextlib
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from rig.process import LOOPBACK, free_port


@dataclass
class _Link:
    client: socket.socket
    server: socket.socket
    frozen: bool = False
    loses_reply: bool = False

    def cut(self) -> None:
        for end in (self.client, self.server):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


class Relay:
    """Forwards connections from `port` to the loopback port `target`. Set its attributes at any time.

    `delay` holds each chunk for that many seconds. `alter` rewrites each chunk that the server sends. `refuse` closes
    new connections at once. `cut_after` cuts, once, the connection that brings `received` (the bytes that the server
    has sent in all) to that number. `lose_reply_to` picks, once, a chunk that a client sends: the server gets it, and
    the connection is cut in place of its reply.
    """

    def __init__(self, target: int) -> None:
        self.target = target
        self.port = free_port()
        self.delay = 0.0
        self.alter: Callable[[bytes], bytes] | None = None
        self.refuse = False
        self.cut_after: int | None = None
        self.lose_reply_to: Callable[[bytes], bool] | None = None
        self.lost_replies = 0
        self.connections = 0
        self.received = 0
        self._links: list[_Link] = []
        self._changed = threading.Condition()
        self._blocked = False
        self._listener = socket.create_server((LOOPBACK, self.port))
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()

    @property
    def in_use(self) -> bool:
        return bool(self._links)

    def freeze(self) -> None:
        """Makes current connections half-open: they stay up and pass nothing, not even a close. New ones work."""
        self._set_frozen(True)

    def block(self) -> None:
        """A partition: like freeze(), but new connections pass nothing either."""
        self._blocked = True
        self.freeze()

    def thaw(self) -> None:
        self._blocked = False
        self._set_frozen(False)

    def cut(self) -> None:
        """Closes current connections. New ones work."""
        for link in list(self._links):
            link.cut()
        self.thaw()

    def _set_frozen(self, frozen: bool) -> None:
        with self._changed:
            for link in self._links:
                link.frozen = frozen
            self._changed.notify_all()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self.connections += 1
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, socket.socket() as server:
            if self.refuse or server.connect_ex((LOOPBACK, self.target)):
                return
            link = _Link(client, server, frozen=self._blocked)
            self._links.append(link)
            upstream = threading.Thread(target=self._pump, args=(link, client, server), daemon=True)
            upstream.start()
            self._pump(link, server, client)
            upstream.join()
            with self._changed:
                self._links.remove(link)

    def _pump(self, link: _Link, source: socket.socket, sink: socket.socket) -> None:
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while chunk := source.recv(1 << 16):
                time.sleep(self.delay)
                self._wait_for_thaw(link)
                if source is link.server:
                    self._deliver(link, chunk)
                    continue
                if (picks := self.lose_reply_to) and picks(chunk):
                    self.lose_reply_to, link.loses_reply = None, True
                sink.sendall(chunk)
        self._wait_for_thaw(link)
        link.cut()

    def _deliver(self, link: _Link, chunk: bytes) -> None:
        if link.loses_reply:
            self.lost_replies += 1
            link.cut()
            raise ConnectionAbortedError
        if self.alter:
            chunk = self.alter(chunk)
        allowed = chunk if self.cut_after is None else chunk[: max(0, self.cut_after - self.received)]
        self.received += len(allowed)
        link.client.sendall(allowed)
        if self.cut_after is not None and self.received >= self.cut_after:
            self.cut_after = None
            link.cut()

    def _wait_for_thaw(self, link: _Link) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not link.frozen)
