"""The Debian package of the program under test, and clean Debian roots to install it in."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from signal import SIGKILL

from rig.job import program
from rig.process import Process
from rig.tools import ROOT, tool

# How this machine reaches its registries. A root gets nothing else of it.
_SETTINGS = [
    *(f"/etc/{name}" for name in ("hosts", "resolv.conf", "pip.conf")),
    *(f"/etc/apt/{name}" for name in ("sources.list", "sources.list.d", "apt.conf.d", "keyrings", "trusted.gpg.d")),
    *(f"/root/{name}" for name in (".condarc", ".m2/settings.xml")),
    "/usr/local/share/ca-certificates",
]
_NETWORK_VARIABLES = re.compile(r"(https?|no)_proxy|GOPROXY|PIP_INDEX_URL|PIP_CERT", re.IGNORECASE)
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# The mounts end with the command, whose namespace they are in.
_ENTER = """
mount --bind "$0" "$0"
for folder in dev proc sys; do mount --rbind /$folder "$0/$folder"; done
for folder in $ONLY_WRITABLE; do mount --bind "$0$folder" "$0$folder"; done
[ -z "$ONLY_WRITABLE" ] || mount -o remount,bind,ro "$0"
exec chroot "$0" "$@"
"""


def build_package(folder: Path) -> Path:
    env = os.environ | {"MILLRACE_BIN": str(program())}
    return Path(subprocess.check_output([ROOT / "dev", "package", folder], env=env, text=True).strip())


def manual_commands(heading: str) -> str:
    """The first block of commands in that section of the page on installing."""
    section = (ROOT / "docs/install.md").read_text().partition(f"# {heading}\n")[2]
    return section.partition("```sh\n")[2].partition("```")[0]


def dockerfile_steps() -> dict[str, str]:
    """Each instruction's argument. None stands twice."""
    lines = (ROOT / "packaging/Dockerfile").read_text().replace("\\\n", "").splitlines()
    steps = [line.split(" ", 1) for line in lines if not line.startswith("#")]
    assert len(dict(steps)) == len(steps)
    return dict(steps)


def image_command() -> list[str]:
    steps = dockerfile_steps()
    return [*json.loads(steps["ENTRYPOINT"]), *json.loads(steps["CMD"])]


class CleanRoot:
    """The least that Debian 12 installs. It shares this machine's network, and needs root."""

    def __init__(self, parent: Path) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="root-", dir=parent))
        self.files = self.folder / "files"
        self.files.mkdir()
        subprocess.run(["tar", "-xf", tool("debian-12") / "root.tar", "-C", self.files], check=True)
        self.path("/etc/apt/sources.list").unlink()
        for setting in filter(Path.exists, map(Path, _SETTINGS)):
            self.copy(setting, str(setting))
        self._processes: list[Process] = []

    def close(self) -> None:
        for process in self._processes:
            if process.running:
                # With what its script has started.
                os.killpg(process.pid, SIGKILL)
                process.wait()
        shutil.rmtree(self.files)

    def path(self, inside: str) -> Path:
        return self.files / inside.lstrip("/")

    def copy(self, source: Path, inside: str) -> None:
        self.path(inside).parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, self.path(inside), dirs_exist_ok=True)
        else:
            shutil.copy(source, self.path(inside))

    def start(
        self,
        command: Sequence[str],
        user: str = "root",
        env: Mapping[str, str] | None = None,
        only_writable: Sequence[str] = (),
    ) -> Process:
        """With `only_writable`, all but those folders is read-only."""
        variables = {name: value for name, value in os.environ.items() if _NETWORK_VARIABLES.fullmatch(name)}
        variables |= {"PATH": _PATH, "HOME": "/root", "DEBIAN_FRONTEND": "noninteractive", **(env or {})}
        inside = ["setpriv", "--pdeathsig=keep", f"--reuid={user}", f"--regid={user}", "--init-groups"]
        inside += ["env", "--ignore-environment", *(f"{name}={value}" for name, value in variables.items()), *command]
        entering: list[str | Path] = ["unshare", "--mount", "--propagation=private", "sh", "-ec", _ENTER, self.files]
        logs = self.folder / f"command-{len(self._processes) + 1}"
        self._processes.append(Process([*entering, *inside], logs, {"ONLY_WRITABLE": " ".join(only_writable)}))
        return self._processes[-1]

    def run(self, script: str, user: str = "root", env: Mapping[str, str] | None = None, timeout: float = 900) -> str:
        """Returns what the script prints, and fails if any of its commands does. It needs no sudo, and has none."""
        process = self.start(["bash", "-eo", "pipefail", "-c", script.replace("sudo ", "")], user, env)
        assert process.wait(timeout) == 0, f"{script}\n{process.stdout[-4000:]}\n{process.describe()}"
        return process.stdout
