"""A hundred million changes under more than a thousand faults.

One binlog is made, and delivered again and again by new jobs. The oracle reads the output of a job without faults
once, and each later file must equal that byte for byte. Last, the oracle reads it from MySQL and Kafka.
"""

import functools
import itertools
import os
import shutil
import subprocess
import time
from random import Random

import pytest

from chaos.faults import Faults
from chaos.load import Shape
from chaos.stage import Route, Stage, Tally
from chaos.trial import Plan, prepared_trial

SEED = int(os.environ.get("MILLRACE_FIRST_SEED", "1"))
CHANGES = int(os.environ.get("MILLRACE_VOLUME", "100_000_000"))
FAULTS = CHANGES // 100_000
BULK = Shape(keys=30_000, span=3000, key_kinds=("number", "text", "pair"), wild=False)


def add_replay(trial, sink, relayed=True):
    runner, outlet = trial.add(Route(sink))
    runner.job.source |= {"startup.mode": "earliest", "stop.mode": "latest"}
    runner.job.source |= {} if relayed else {"port": trial.source.port}
    runner.job.env |= {"read_limit.rows_per_second": None, "engine.batch_bytes": None}
    runner.most_passes = 40
    return runner, outlet


def deliver_under_faults(runner, progress, longest_calm, random, tally):
    faults = Faults([runner], lambda: None, random, tally)
    faults.silences = 0.2 if runner.job.source["port"] == runner.feed.port else 0
    runner.start()
    while not runner.finished:
        due = progress() + random.randrange(longest_calm)
        while progress() < due and not runner.finished:
            time.sleep(0.02)
            runner.tend()
        faults.inject()


def size_of(path):
    return path.stat().st_size if path.exists() else 0


@pytest.mark.timeout(4 * 3600)
def test_nothing_is_lost_doubled_or_reordered(tmp_path, capsys):
    tally, random, plan = Tally(), Random(SEED), Plan("mysql", [], copies=False, load=BULK)
    with Stage() as stage, capsys.disabled(), prepared_trial(stage, tmp_path, SEED, plan, tally) as trial:
        (ledger,) = trial.load.ledgers
        while ledger.changes < min(CHANGES // 10, 1_000_000):
            trial.work()
        trial.load.conclude()
        trial.load.assert_ledger_is_true()
        calm, outlet = add_replay(trial, "file")
        calm.job.run()
        assert outlet.check(calm.job, trial.load, copies=False) == ledger.changes
        print(f"the binlog has {ledger.changes:,} changes", flush=True)

        def count(runner, sink):
            tally.changes[sink] += ledger.changes
            shutil.rmtree(runner.job.folder)
            trial.runners.remove(runner)
            print(f"{tally.changes.total():,} changes, {tally.faults.total():,} faults", flush=True)

        for turn in itertools.count(1):
            # The relay costs more than the job.
            runner, _ = add_replay(trial, "file", relayed=turn % 10 == 0)
            written = functools.partial(size_of, runner.job.output)
            deliver_under_faults(runner, written, size_of(calm.job.output) // 4, random, tally)
            subprocess.run(["cmp", runner.job.output, calm.job.output], check=True)
            count(runner, "file")
            if tally.changes.total() >= CHANGES and tally.faults.total() >= FAULTS:
                break
        print(tally, flush=True)
        for sink in ("jdbc", "kafka"):
            runner, outlet = add_replay(trial, sink)
            deliver_under_faults(runner, lambda feed=runner.feed: feed.received, calm.feed.received // 2, random, tally)
            outlet.check(runner.job, trial.load, copies=False)
            count(runner, sink)
        print(tally)
