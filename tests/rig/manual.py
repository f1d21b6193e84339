"""Reads the manual's pages, and follows their steps as a user would."""

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from signal import SIGINT

from rig.job import program
from rig.kafka import QUICK_JVM
from rig.mysql import Mysql
from rig.process import Process, free_port, wait_until
from rig.tools import ROOT, tool

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
_CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
_UNTIL_INTERRUPTED = "# runs until Ctrl-C"
_KAFKA_SCRIPTS = {
    "kafka-console-consumer.sh": "consumer.ConsoleConsumer",
    "kafka-console-producer.sh": "ConsoleProducer",
    "kafka-topics.sh": "TopicCommand",
}


@dataclass(frozen=True)
class CodeBlock:
    language: str
    text: str

    @property
    def file_name(self) -> str | None:
        """The file that its first line says it is."""
        found = re.match(r"# ([\w-]+\.conf)\b", self.text)
        return found[1] if found else None


def code_blocks(page: Path) -> list[CodeBlock]:
    return [CodeBlock(*found) for found in _CODE_BLOCK.findall(page.read_text())]


def prose(page: Path) -> str:
    return _CODE_BLOCK.sub("", page.read_text())


def wildcard(text: str) -> re.Pattern[str]:
    """The manual writes an ellipsis for the parts of a message that vary."""
    return re.compile(".*".join(re.escape(part.strip()) for part in text.split("…")))


class Newcomer:
    """Does what a page's code blocks say, in order, with the rig's ports in place of the usual ones.

    `sql` runs on the server that its first line names, `hocon` is saved under its name, and `sh` runs in a shell. Each
    line of `text` must then appear in what that command prints or, after `sql`, in what a running command does.
    """

    def __init__(self, folder: Path, source: Mysql, target: Mysql) -> None:
        self.folder = folder
        self.ports = {3306: source.port, 3307: target.port, 7070: free_port()}
        self._servers = {"source": source, "old server": source, "target": target, "new server": target}
        self._exports = ""
        self._commands: list[Process] = []
        self._watched: list[Process] = []
        self._stack = contextlib.ExitStack()
        (folder / "bin").mkdir()
        self._install("millrace", f'"{program()}"')
        for script, main in _KAFKA_SCRIPTS.items():
            self._install(
                script, f'java {" ".join(QUICK_JVM)} -cp "{tool("kafka-4.4.0")}/*" org.apache.kafka.tools.{main}'
            )

    def close(self) -> None:
        self._stack.close()

    def follow(self, page: str, start: str = "", end: str | None = None) -> None:
        """Takes the steps of docs/`page` from the text `start` up to the text `end`."""
        text = (ROOT / "docs" / page).read_text()
        section = text[text.index(start) : text.index(end) if end else None]
        for language, code in _CODE_BLOCK.findall(section):
            self._take(CodeBlock(language, self._with_own_ports(code)))

    def interrupt(self) -> None:
        """Presses Ctrl-C wherever a command still runs."""
        for command in self._running():
            assert command.stop(SIGINT) == 0, command.describe()

    @property
    def last_command(self) -> Process:
        return self._commands[-1]

    def _take(self, block: CodeBlock) -> None:
        match block.language:
            case "sql":
                self._watched = list(self._running())
                self._servers[block.text.partition("\n")[0].removeprefix("-- On the ")].sql(block.text.strip())
            case "hocon":
                assert block.file_name, block.text
                (self.folder / block.file_name).write_text(block.text)
            case "sh":
                self._run(block.text)
            case _:
                for line in block.text.splitlines():
                    self._expect(line)

    def _run(self, script: str) -> None:
        if _UNTIL_INTERRUPTED in script:
            # The shell gives way to that command, so that signals reach it.
            self._start(re.sub(rf"^(?=.*{_UNTIL_INTERRUPTED}$)", "exec ", script, flags=re.MULTILINE))
        else:
            # Status 1 asks for another try, as when `verify` comes just before a copy's last commit.
            with contextlib.suppress(TimeoutError):
                wait_until(lambda: self._start(script).wait() != 1)
            assert self.last_command.wait() == 0, f"{script}{self.last_command.stdout}{self.last_command.describe()}"
        self._exports += "".join(re.findall(r"^export .*\n", script, re.MULTILINE))

    def _start(self, script: str) -> Process:
        path = {"PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}"}
        command = Process(["bash", "-ec", self._exports + script], self.folder / f"step-{len(self._commands)}", path)
        self._stack.callback(command.dismiss)
        self._commands.append(command)
        self._watched = [command]
        return command

    def _expect(self, line: str) -> None:
        def printed() -> str:
            return "".join(command.stdout + command.stderr for command in self._watched)

        with contextlib.suppress(TimeoutError):
            wait_until(lambda: wildcard(line).search(printed()) or not any(each.running for each in self._watched))
        assert wildcard(line).search(printed()), f"no {line!r} in:\n{printed()}"

    def _running(self) -> Iterator[Process]:
        return (command for command in self._commands if command.running)

    def _with_own_ports(self, text: str) -> str:
        return re.sub(r"(?:(?<=127\.0\.0\.1:)|(?<=port = ))\d+", lambda port: str(self.ports[int(port[0])]), text)

    def _install(self, name: str, command: str) -> None:
        script = self.folder / "bin" / name
        script.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        script.chmod(0o755)
