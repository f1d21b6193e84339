"""The faults. Each returns whether it met its mark, unless the runner counts it when the job ends."""

import signal
import time
from collections.abc import Callable, Sequence
from random import Random

from chaos.runner import Runner
from chaos.stage import Tally
from rig import Relay, wait_until

# Longer than the jobs' read.timeout.
_SILENCE = 2.5
_END_TRANSACTION = b"\0\x1a"


def _is_commit(chunk: bytes) -> bool:
    return chunk.endswith(b"COMMIT") or chunk[4:6] == _END_TRANSACTION


class Faults:
    """`work` lets a little happen at the source. `others` are faults of whole servers, each with its weight."""

    def __init__(self, runners: Sequence[Runner], work: Callable[[], object], random: Random, tally: Tally) -> None:
        self.others: dict[str, tuple[Callable[[], object], float]] = {}
        self.silences = 1.0
        self._runners = runners
        self._work = work
        self._random = random
        self._tally = tally

    def inject(self) -> str:
        runner = self._random.choice(self._runners)
        faults: dict[str, tuple[Callable[[], object], float]] = {
            "kill": (lambda: self._restart(runner, signal.SIGKILL), 4),
            "stop": (lambda: self._restart(runner, signal.SIGTERM), 1),
            "freeze": (lambda: self._freeze(runner), 2),
            "power cut": (lambda: self._cut_power(runner), 3),
            "full disk": (lambda: self._fill_disk(runner), 2),
            "cut source": (lambda: self._cut(runner.feed), 3),
            "half-open source": (lambda: self._silence(runner.feed), self.silences),
        }
        if drain := runner.drain:
            faults |= {
                "cut sink": (lambda: self._cut(drain), 3),
                "half-open sink": (lambda: self._silence(drain), self.silences),
                "slow sink": (lambda: self._slow(drain), 1),
                "lost reply to COMMIT": (lambda: self._lose_reply(drain), 3),
                "lost state folder": (lambda: self._lose_state(runner), 1),
                "takeover from a frozen process": (lambda: self._take_over(runner), 2),
            }
        faults |= self.others
        (name,) = self._random.choices(list(faults), [weight for _, weight in faults.values()])
        self.tend()
        if not runner.finished and faults[name][0]() is not False:
            self._tally.faults[name] += 1
        return name

    def tend(self) -> None:
        for runner in self._runners:
            runner.tend()

    def wait_until(self, probe: Callable[[], object], what: str) -> None:
        def tended() -> object:
            self.tend()
            return probe()

        wait_until(tended, what, timeout=180)

    def recover(self) -> None:
        self.wait_until(lambda: all(runner.streaming for runner in self._runners), "the jobs to stream again")

    def work_for(self, seconds: float, unless: Callable[[], object] = lambda: False) -> None:
        """A fixed amount of work, so that a seed's load does not depend on the machine's speed."""
        for _ in range(3):
            self._work()
            end = time.monotonic() + seconds / 3
            while time.monotonic() < end and not unless():
                time.sleep(0.02)

    def _restart(self, runner: Runner, how: signal.Signals) -> bool:
        ended = runner.end(how)
        self._work()
        runner.start()
        return ended

    def _freeze(self, runner: Runner) -> bool:
        runner.process.signal(signal.SIGSTOP)
        self.work_for(self._random.choices([0.1, _SILENCE], [6, self.silences])[0])
        runner.process.signal(signal.SIGCONT)
        return runner.process.running

    def _cut_power(self, runner: Runner) -> bool:
        ended = runner.end()
        lost = runner.disk.lose_unsynced(runner.files(), Random(self._random.random()))
        self._tally.faults["power cut that lost unsynced writes"] += ended and lost > 0
        runner.start()
        return ended and lost == 0

    def _fill_disk(self, runner: Runner) -> bool:
        with runner.disk.full():
            self.work_for(0.5, unless=lambda: not runner.process.running)
        return False

    def _lose_state(self, runner: Runner) -> bool:
        runner.lose_state()
        return self._restart(runner, signal.SIGKILL)

    def _take_over(self, runner: Runner) -> bool:
        self.recover()
        old = runner.process
        old.signal(signal.SIGSTOP)
        runner.lose_state()
        runner.start()
        self.recover()
        self._work()
        old.signal(signal.SIGCONT)
        self.work_for(1.5, unless=lambda: not old.running)
        displaced = old.returncode == 5
        assert not displaced or "taken over" in old.stderr, old.describe()
        if not displaced and not old.running:
            runner.account_for(old)
        old.kill()
        return displaced

    def _cut(self, relay: Relay) -> bool:
        in_use = relay.in_use
        relay.cut()
        return in_use

    def _silence(self, relay: Relay) -> bool:
        """What was sent meanwhile is lost, or arrives after the job has given the connection up."""
        in_use = relay.in_use
        relay.freeze()
        self.work_for(_SILENCE)
        self._random.choice([relay.cut, relay.thaw])()
        return in_use

    def _slow(self, relay: Relay) -> bool:
        relay.delay = 0.05
        self.work_for(0.6)
        relay.delay = 0
        return relay.in_use

    def _lose_reply(self, relay: Relay) -> bool:
        lost = relay.lost_replies
        relay.lose_reply_to = _is_commit
        self.work_for(1, unless=lambda: relay.lost_replies > lost)
        relay.lose_reply_to = None
        return relay.lost_replies > lost
