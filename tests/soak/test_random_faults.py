"""Trials of one seed after another, for the duration that `./dev soak` was given."""

import itertools
import os
import random
import shutil
import time

import pytest

from chaos.stage import Stage, Tally
from chaos.trial import Plan, prepared_trial

SECONDS = int(os.environ.get("MILLRACE_SOAK_SECONDS", "600"))
FIRST_SEED = int(os.environ.get("MILLRACE_FIRST_SEED") or random.randrange(10**6))


@pytest.mark.timeout(SECONDS + 1800)
def test_random_loads_under_random_faults(tmp_path, capsys):
    tally, end = Tally(), time.monotonic() + SECONDS
    with Stage() as stage, capsys.disabled():
        for seed in itertools.count(FIRST_SEED):
            folder = tmp_path / str(seed)
            try:
                with prepared_trial(stage, folder, seed, Plan.of(seed), tally) as trial:
                    trial.run()
            except BaseException as error:
                error.add_note(f"to repeat it: MILLRACE_FIRST_SEED={seed} ./dev soak 1s")
                print(f"\nbefore the failure:\n{tally}")
                raise
            shutil.rmtree(folder)
            if time.monotonic() > end:
                break
        print(f"\n\nseeds {FIRST_SEED} to {seed} passed\n{tally}")
