"""A throw-away etcd on loopback, of one member or several."""

import base64
import json
import subprocess
from pathlib import Path
from typing import Self

from rig.certificates import Identity
from rig.process import LOOPBACK, Process, free_port, scratch_folder, wait_until
from rig.tools import tool

ROOT_PASSWORD = "etcd-root-Pw"


class EtcdMember:
    """Keeps its ports and its data across restarts."""

    def __init__(self, folder: Path, name: str) -> None:
        self.name = name
        self.port = free_port()
        self.endpoint = f"{LOOPBACK}:{self.port}"
        self.peer_url = f"http://{LOOPBACK}:{free_port()}"
        self._folder = folder
        self.process: Process

    def launch(self, scheme: str, options: list[str]) -> None:
        command: list[str | Path] = [tool("etcd") / "usr/bin/etcd", f"--name={self.name}", f"--data-dir={self.name}"]
        command += [f"--{verb}-client-urls={scheme}://{self.endpoint}" for verb in ("listen", "advertise")]
        command += [f"--{verb}-peer-urls={self.peer_url}" for verb in ("listen", "initial-advertise")]
        self.process = Process([*command, *options], self._folder / self.name)


class Etcd:
    """Runs from construction until it is left. With `identity`, clients need TLS and a certificate of its authority."""

    def __init__(self, size: int = 1, identity: Identity | None = None, options: tuple[str, ...] = ()) -> None:
        folder = scratch_folder()
        self.members = [EtcdMember(folder, f"etcd-{number}") for number in range(size)]
        self.endpoints = [member.endpoint for member in self.members]
        self._scheme = "https" if identity else "http"
        peers = ",".join(f"{member.name}={member.peer_url}" for member in self.members)
        self._options = [f"--initial-cluster={peers}", "--bcrypt-cost=4", *options]
        self._access = []
        if identity:
            self._options += [f"--cert-file={identity.cert_file}", f"--key-file={identity.key_file}"]
            self._options += [f"--trusted-ca-file={identity.ca_file}"]
            self._access = [
                f"--cacert={identity.ca_file}",
                f"--cert={identity.cert_file}",
                f"--key={identity.key_file}",
            ]
        self.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self, *members: EtcdMember) -> None:
        """Starts those members, or else all, and waits until they serve."""
        for member in members or self.members:
            member.launch(self._scheme, self._options)
        for member in members or self.members:
            member.process.wait_for_log("serving insecure client" if self._scheme == "http" else "serving client")

    def kill(self) -> None:
        for member in self.members:
            member.process.kill()

    def control(self, *words: str) -> str:
        """Runs etcdctl on the members that run."""
        endpoints = ",".join(f"{self._scheme}://{member.endpoint}" for member in self.members if member.process.running)
        command = [str(tool("etcd") / "usr/bin/etcdctl"), f"--endpoints={endpoints}", *self._access, *words]
        done = subprocess.run([*command, "--dial-timeout=30s"], capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def contents(self, prefix: str = "") -> dict[str, str]:
        pairs = json.loads(self.control("get", "--prefix", prefix, "--write-out=json")).get("kvs", [])
        return {_text(pair["key"]): _text(pair.get("value", "")) for pair in pairs}

    def revision(self) -> int:
        return int(json.loads(self.control("get", "any", "--write-out=json"))["header"]["revision"])

    def leader(self) -> EtcdMember:
        def find() -> EtcdMember | None:
            for entry in json.loads(self.control("endpoint", "status", "--write-out=json")):
                if entry["Status"].get("leader") == entry["Status"]["header"]["member_id"]:
                    return next(member for member in self.members if entry["Endpoint"].endswith(member.endpoint))
            return None

        return wait_until(find, "a leader of etcd")

    def require_login(self, user: str, password: str, prefix: str) -> None:
        """From now on only root, and `user` for the keys under `prefix`."""
        self.control("user", "add", f"root:{ROOT_PASSWORD}")
        self.control("user", "add", f"{user}:{password}")
        self.control("role", "add", user)
        self.control("role", "grant-permission", user, "--prefix", "readwrite", prefix)
        self.control("user", "grant-role", user, user)
        self.control("auth", "enable")
        self._access.append(f"--user=root:{ROOT_PASSWORD}")


def _text(encoded: str) -> str:
    return base64.b64decode(encoded).decode(errors="replace")
