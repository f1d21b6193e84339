"""A hundred million changes under more than a thousand faults.

One binlog is made, and delivered again and again by new jobs. The oracle reads the output of a job without faults
once, and each later file must equal that byte for byte. Kafka and MySQL are read by the oracle each time.
"""

import filecmp
import itertools
import os
import shutil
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


def add_replay(trial, sink):
    runner, outlet = trial.add(Route(sink))
    runner.job.source |= {"startup.mode": "earliest", "stop.mode": "latest"}
    runner.job.env |= {"read_limit.rows_per_second": None, "engine.batch_bytes": None}
    runner.most_passes = 40
    return runner, outlet


def deliver_under_faults(runner, log_bytes, random, tally):
    faults = Faults([runner], lambda: None, random, tally)
    faults.silences = 0.2
    runner.start()
    while not runner.finished:
        due = runner.feed.received + random.randrange(log_bytes // 2)
        while runner.feed.received < due and not runner.finished:
            time.sleep(0.01)
            runner.tend()
        faults.inject()
    runner.calm_down()
    runner.finish()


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
        print(f"the binlog has {ledger.changes:,} changes in {calm.feed.received:,} bytes")

        for turn in itertools.count():
            sink = {1: "kafka", 2: "jdbc"}.get(turn % 100, "file")
            runner, outlet = add_replay(trial, sink)
            deliver_under_faults(runner, calm.feed.received, random, tally)
            if sink == "file":
                assert filecmp.cmp(runner.job.output, calm.job.output, shallow=False), f"{runner.job.output} differs"
            else:
                outlet.check(runner.job, trial.load, copies=False)
            tally.changes[sink] += ledger.changes
            shutil.rmtree(runner.job.folder)
            trial.runners.remove(runner)
            print(f"{tally.changes.total():,} changes, {tally.faults.total():,} faults", flush=True)
            if tally.changes.total() >= CHANGES and tally.faults.total() >= FAULTS:
                break
        print(tally)
