"""Keeps one job running through faults, as a service manager would, and fails if it ends for no good reason."""

import itertools
import signal
from collections.abc import Mapping
from pathlib import Path
from random import Random

from chaos.crash_points import crash_at, crashable, point_reached
from chaos.disk import Disk
from chaos.stage import Tally
from rig import Job, Process, Relay


class Runner:
    """`feed` relays the job's source, and `drain` its sink if that is a server. Most runs are given a crash point."""

    def __init__(self, job: Job, feed: Relay, drain: Relay | None, random: Random, tally: Tally) -> None:
        self.job = job
        self.feed = feed
        self.drain = drain
        self.points: list[str] = []
        self.most_passes = 12
        self.finished = False
        self.disk = Disk(job.folder / "disk")
        self._random = random
        self._tally = tally
        self._folders = (job.folder / f"state-{number}" for number in itertools.count())
        self.state = next(self._folders)

    def start(self, crash: Mapping[str, str] | None = None) -> None:
        env = {**self.disk.env, **(crash or {})}
        if not crash and self.points and self._random.random() < 0.6:
            point = self._random.choice(self.points)
            once_a_run = point.endswith(("_fence", "_cut")) or point.startswith("cluster")
            env |= crash_at(point, 1 if once_a_run else self._random.randint(1, self.most_passes))
        self.process = self.spawn(env)

    def spawn(self, env: Mapping[str, str]) -> Process:
        self.job.write()
        return self.job.spawn("run", self.job.path, "--state-dir", self.state, env=env, executable=crashable())

    def tend(self) -> None:
        if not self.finished and not self.process.running:
            self.account_for(self.process)
            if not self.finished:
                self.start()

    def account_for(self, process: Process) -> None:
        status, log = process.returncode, process.stderr
        if status == -signal.SIGKILL and (point := point_reached(process)):
            self._tally.faults[f"crash at {point}"] += 1
        elif status == 1 and "No space left on device" in log:
            self._tally.faults["full disk"] += 1
        elif status == 0 and "stop.mode" in self.job.source:
            self.finished = True
        else:
            assert self.is_excused(process), process.describe()

    def is_excused(self, process: Process) -> bool:
        """A job that has yet to pass its pre-check does not wait for a server."""
        return process.returncode in (1, 3) and "streaming from" not in process.stderr

    @property
    def streaming(self) -> bool:
        log = self.process.stderr
        return self.finished or (self.process.running and log.rfind("streaming from") > log.rfind("trying again"))

    def end(self, how: signal.Signals = signal.SIGKILL) -> bool:
        """Returns whether it was the signal that ended the run."""
        was_running = self.process.running
        status = self.process.stop(how)
        if was_running and (status == -how or (status, how) == (0, signal.SIGTERM)) and not point_reached(self.process):
            return True
        self.account_for(self.process)
        return False

    def lose_state(self) -> None:
        self.state = next(self._folders)

    def describe(self) -> str:
        return f"{self.job.folder}: {self.job.processes[-1].describe()[-1500:] if self.job.processes else 'not run'}"

    def files(self) -> list[Path]:
        return [self.job.output, *self.state.rglob("*")]

    def calm_down(self) -> None:
        """No crash point is left waiting."""
        self.end()

    def finish(self) -> None:
        """Runs the job to the source's end, on the program that has no crash points."""
        self.job.env["read_limit.rows_per_second"] = None
        self.job.run("--state-dir", str(self.state))
