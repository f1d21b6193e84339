"""A node under a steady load, whose memory, descriptors, threads and state must not grow."""

import contextlib
import json
import os
import re
import statistics
import time

import pytest

from chaos.load import Shape
from chaos.stage import Route, Stage, Tally
from chaos.trial import Plan, prepared_trial
from rig import local_file

SECONDS = int(os.environ.get("MILLRACE_STEADY_SECONDS", "1800"))
SAMPLES = 180
# What the last third of the run may have beyond the first. RocksDB's log grows to 1 MiB for each of the four jobs,
# and then becomes a file that stays open until four are merged.
ALLOWED = {"memory, KiB": 8192, "descriptors": 16, "threads": 2, "state, KiB": 4096}


def measure(node):
    status, state = node.process.proc("status").read_text(), 0
    for path in node.state_dir.rglob("*"):
        with contextlib.suppress(FileNotFoundError):
            state += path.stat().st_size
    memory, threads = (int(re.search(rf"{name}:\s*(\d+)", status)[1]) for name in ("VmRSS", "Threads"))
    descriptors = len(list(node.process.proc("fd").iterdir()))
    return dict(zip(ALLOWED, (memory, descriptors, threads, state // 1024), strict=True))


@pytest.mark.timeout(SECONDS + 3600)
def test_a_node_stays_the_same_size(tmp_path, make_node, capsys):
    routes = [Route("file"), Route("jdbc"), Route("jdbc", via="change_json")]
    tally, samples, plan = Tally(), [], Plan("mysql", routes, relayed=False, load=Shape(keys=2000, span=100))
    with Stage() as stage, capsys.disabled(), prepared_trial(stage, tmp_path, 1, plan, tally) as trial:
        node = make_node()
        trial.runners[0].job.sinks = [local_file(trial.runners[0].job.output)]
        for runner in trial.runners:
            runner.job.env = {"job.name": runner.job.name}
            runner.job.source["snapshot.split.size"] = None
            node.apply(runner.job)
        began = time.monotonic()
        for number in range(1, SAMPLES + 1):
            while time.monotonic() < began + SECONDS * number / SAMPLES:
                trial.work()
                time.sleep(0.5)
            samples.append(measure(node))
            if number % 10 == 0:
                print(
                    f"{time.monotonic() - began:.0f} s, {trial.load.ledgers[0].changes:,} changes: {samples[-1]}",
                    flush=True,
                )
        (tmp_path / "samples.json").write_text(json.dumps(samples))
        grown = []
        for name, allowed in ALLOWED.items():
            thirds = [statistics.median(each[name] for each in samples[n : n + 60]) for n in (0, 60, 120)]
            print(f"{name}, the median of each third: {thirds}; at most {max(each[name] for each in samples)}")
            grown += [name] if thirds[2] > thirds[0] + allowed else []
        trial.load.conclude()
        for runner, outlet in trial.outlets:
            node.command("job", "wait", runner.job.name)
            tally.changes[str(outlet.route)] += outlet.check(runner.job, trial.load, copies=True)
        print(tally)
        assert not grown
