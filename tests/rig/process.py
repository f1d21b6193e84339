"""Child processes, folders and ports that do not outlive this process, however it ends."""

import atexit
import contextlib
import os
import random
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from signal import SIGKILL, SIGTERM
from typing import Self, TypeVar

T = TypeVar("T")
LOOPBACK = "127.0.0.1"

# The kernel sends the parent-death signal when the forking *thread* ends, so one lasting thread does all the forking.
_forker = ThreadPoolExecutor(max_workers=1)
_port_claims: list[socket.socket] = []


def wait_until(probe: Callable[[], T | None], what: str = "a condition", timeout: float = 60) -> T:
    """Polls until `probe` returns something true, and returns that."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return result


def free_port() -> int:
    """A loopback port below the ephemeral range that no other rig will take, so a server can restart on it."""
    while True:
        port = random.SystemRandom().randrange(15000, 32000)
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0millrace-rig-port-{port}")
            with socket.socket() as probe:
                probe.bind((LOOPBACK, port))
        except OSError:
            claim.close()
        else:
            _port_claims.append(claim)
            return port


def scratch_folder(parent: Path | None = None) -> Path:
    """A private folder, removed by a janitor as soon as this process has gone and its pipe closes."""
    folder = tempfile.mkdtemp(prefix="millrace-", dir=parent)
    script = 'read -r _; rm -rf "$0" 2>/dev/null || { sleep 2; rm -rf "$0"; }'
    janitor = subprocess.Popen(
        ["sh", "-c", script, folder], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
    )
    atexit.register(janitor.communicate)
    return Path(folder)


class Process:
    """A running command. Its output goes to `logs`.out and `logs`.err, or to the descriptor `stdout`."""

    def __init__(
        self,
        command: Sequence[str | Path],
        logs: Path,
        env: Mapping[str, str] | None = None,
        stdout: int | None = None,
    ) -> None:
        self.name = Path(command[0]).name
        self.stdout_path = Path(f"{logs}.out")
        self.stderr_path = Path(f"{logs}.err")
        with self.stdout_path.open("wb") as out, self.stderr_path.open("wb") as err:
            self._child = _forker.submit(
                lambda: subprocess.Popen(
                    ["setpriv", "--pdeathsig", "KILL", *command],
                    stdin=subprocess.DEVNULL,
                    stdout=out if stdout is None else stdout,
                    stderr=err,
                    cwd=logs.parent,
                    env={**os.environ, **(env or {})},
                    start_new_session=True,
                )
            ).result()
        self.pid = self._child.pid

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def stdout(self) -> str:
        return self.stdout_path.read_bytes().decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self.stderr_path.read_bytes().decode(errors="replace")

    @property
    def returncode(self) -> int | None:
        return self._child.poll()

    @property
    def running(self) -> bool:
        return self.returncode is None

    def proc(self, name: str) -> Path:
        return Path(f"/proc/{self.pid}/{name}")

    def describe(self) -> str:
        state = "is running" if self.running else f"exited with {self.returncode}"
        return f"{self.name} {state}; its log ends:\n{self.stderr[-4000:]}"

    def wait(self, timeout: float = 120) -> int:
        """Returns the exit status."""
        try:
            return self._child.wait(timeout)
        except subprocess.TimeoutExpired:
            raise TimeoutError(f"after {timeout:g} s, {self.describe()}") from None

    def finish(self, status: int | None) -> Self:
        """Waits for the end, which has to come with `status` unless that is None."""
        actual = self.wait()
        assert status in (None, actual), f"expected status {status}, but {self.describe()}"
        return self

    def wait_until(self, probe: Callable[[], T | None], what: str = "a condition", timeout: float = 60) -> T:
        """Like the free function, but gives up at once if the process ends, and shows its log."""

        def probe_while_running() -> T | None:
            was_running = self.running
            result = probe()
            if not result and not was_running:
                raise RuntimeError(f"while waiting for {what}, {self.describe()}")
            return result

        try:
            return wait_until(probe_while_running, what, timeout)
        except TimeoutError as error:
            raise TimeoutError(f"{error}: {self.describe()}") from None

    def wait_for_log(self, text: str, count: int = 1, timeout: float = 60) -> None:
        self.wait_until(lambda: self.stderr.count(text) >= count, f"{count} of {text!r} in the log", timeout)

    def signal(self, number: int) -> None:
        self._child.send_signal(number)

    def stop(self, number: int = SIGTERM) -> int:
        """Asks the process to end, and returns its exit status."""
        self.signal(number)
        return self.wait()

    def kill(self) -> None:
        self.stop(SIGKILL)

    def dismiss(self) -> None:
        """Ends the program. Killed in mid-commit, it would hold up later tests on a shared broker's marks topic."""
        self.signal(SIGTERM)
        with contextlib.suppress(TimeoutError):
            self.wait(2)
        self.kill()
