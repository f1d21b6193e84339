"""Writes job files and runs the program on them."""

import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from rig.history import Change, parse_lines
from rig.process import Process
from rig.tools import ROOT

Options = Mapping[str, Any]
Block = tuple[str, Options]


class Raw(str):
    """HOCON that goes into a job file as it is, such as a substitution."""


def program() -> Path:
    return Path(os.environ.get("MILLRACE_BIN", ROOT / "build/release/millrace")).resolve()


def millrace(
    folder: Path,
    *args: str | Path,
    env: Mapping[str, str] | None = None,
    stdout: int | None = None,
    wrapper: Sequence[str] = (),
    executable: Path | None = None,
) -> Process:
    """Starts the program in `folder`. `wrapper` is a command that will exec it, such as prlimit."""
    logs = folder / f"run-{len(list(folder.glob('run-*.err'))) + 1:03}"
    return Process([*wrapper, executable or program(), *args], logs, env, stdout)


def console(**options: Any) -> Block:
    return "Console", options


def local_file(path: str | Path = "changes.jsonl", **options: Any) -> Block:
    return "LocalFile", {"path": path, **options}


def hocon(value: Any) -> str:
    if isinstance(value, Raw):
        return value
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{key} = {hocon(item)}" for key, item in value.items() if item is not None) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(hocon, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)


class Job:
    """A job file with its own folder, state and output. With no sinks given, it writes the file that changes() reads.

    `source`, `transforms`, `sinks` and `env` may be edited between runs. An option whose value is None is left out.
    """

    def __init__(
        self,
        parent: Path,
        source: Options,
        *sinks: Block,
        env: Options | None = None,
        plugin: str = "MySQL-CDC",
        transforms: Sequence[Block] = (),
    ) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="job-", dir=parent))
        self.path = self.folder / "job.conf"
        self.output = self.folder / "changes.jsonl"
        self.plugin = plugin
        self.source = dict(source)
        self.transforms = list(transforms)
        self.sinks = list(sinks or [local_file(self.output)])
        # The name is a job's identity in a broker that many tests share.
        self.env = {"job.name": self.folder.name, **(env or {})}
        self.processes: list[Process] = []
        self.write()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes:
            process.dismiss()

    @property
    def name(self) -> str:
        return str(self.env["job.name"])

    @property
    def state_dir(self) -> Path:
        return self.folder / ".millrace" / self.name

    def write(self, source_overrides: Options | None = None, env_overrides: Options | None = None) -> None:
        source = (self.plugin, {**self.source, **(source_overrides or {})})
        sections: dict[str, list[Block]] = {"source": [source], "transform": self.transforms, "sink": self.sinks}
        text = f"env {hocon({**self.env, **(env_overrides or {})})}\n"
        for section, blocks in sections.items():
            if blocks:
                text += f"{section} {{\n" + "".join(f"  {name} {hocon(body)}\n" for name, body in blocks) + "}\n"
        draft = self.path.with_suffix(".new")
        draft.write_text(text)
        draft.replace(self.path)

    def spawn(self, *args: str | Path, **how: Any) -> Process:
        """Starts any command line without touching the job file. `how` is passed to millrace()."""
        self.processes.append(millrace(self.folder, *args, **how))
        return self.processes[-1]

    def start(self, *flags: str, wait: bool = True, **how: Any) -> Process:
        """Runs the job in the background. With `wait`, returns once every sink's start position is durable."""
        self.write()
        process = self.spawn("run", self.path, *flags, **how)
        if wait:
            process.wait_for_log("streaming from", count=len(self.sinks))
        return process

    def run(self, *flags: str, status: int | None = 0, **how: Any) -> Process:
        """Runs the job to the log's present end and checks its exit status, unless `status` is None.

        A first run from `latest` only fixes the position that the next run resumes from.
        """
        if self.plugin == "Kafka":
            self.write(env_overrides={"job.mode": "BATCH"})
        else:
            self.write({"stop.mode": self.source.get("stop.mode", "latest")})
        return self.spawn("run", self.path, *flags, **how).finish(status)

    def command(self, words: str, *flags: str, status: int | None = 0, **how: Any) -> Process:
        """Runs a command on the job file to its end: command("state show", "--json")."""
        self.write()
        return self.spawn(*words.split(), self.path, *flags, **how).finish(status)

    def state(self) -> Any:
        return json.loads(self.command("state show", "--json").stdout)

    def changes(self) -> list[Change]:
        return parse_lines(self.output.read_bytes()) if self.output.exists() else []

    def wait_for_changes(self, count: int, timeout: float = 60) -> list[Change]:
        """Waits until the running job has written at least `count` lines."""

        def written() -> bool:
            return self.output.exists() and self.output.read_bytes().count(b"\n") >= count

        running = [process for process in self.processes if process.running] or self.processes
        running[-1].wait_until(written, f"{count} changes", timeout)
        return self.changes()
