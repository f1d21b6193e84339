"""The command line of ./dev bench."""

import argparse
import os
import sys
from collections.abc import Callable

from bench import (
    applying,
    clustering,
    commands,
    consuming,
    copying,
    distance,
    posting,
    profiling,
    quiet,
    reading_formats,
    serving,
    surveying,
    throughput,
    transforming,
    verifying,
    vstreaming,
    writing_formats,
)
from bench.loads import LOADS
from bench.report import progress
from bench.stage import Stage
from bench.unusual_loads import UNUSUAL_LOADS

BENCHMARKS: dict[str, Callable[[Stage], None]] = {
    "file": throughput.to_file,
    "kafka": throughput.to_kafka,
    "latency": quiet.latency,
    "idle": quiet.idle,
    "memory": throughput.memory,
    "copy": copying.rates,
    "keys": copying.keys,
    "tables": copying.tables,
    "huge": copying.huge_transaction,
    **applying.BENCHMARKS,
    **verifying.BENCHMARKS,
    **consuming.BENCHMARKS,
    **posting.BENCHMARKS,
    **writing_formats.BENCHMARKS,
    **reading_formats.BENCHMARKS,
    **transforming.BENCHMARKS,
    **vstreaming.BENCHMARKS,
    **serving.BENCHMARKS,
    **clustering.BENCHMARKS,
    **surveying.BENCHMARKS,
    **distance.BENCHMARKS,
    **commands.BENCHMARKS,
}
EVERY_LOAD = LOADS | UNUSUAL_LOADS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="benchmarks:\n" + "\n".join(f"  {name:9} {run.__doc__}" for name, run in BENCHMARKS.items()),
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="the benchmarks to run; by default all")
    parser.add_argument("--load", action="append", choices=EVERY_LOAD, help="only this load; may be repeated")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size: 0.05 for a quick trial")
    parser.add_argument("--repeats", type=int, default=5, help="timed runs of each program but Debezium (default 5)")
    parser.add_argument("--only-millrace", action="store_true", help="leave out go-mysql and Debezium")
    parser.add_argument("--keep", action="store_true", help="measure nothing: hold a loaded server for a profiler")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in BENCHMARKS]:
        parser.error(f"no benchmark is called {unknown[0]}; choose from {', '.join(BENCHMARKS)}")
    if arguments.scale <= 0 or arguments.repeats <= 0:
        parser.error("--scale and --repeats must be positive")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    loads = [EVERY_LOAD[name] for name in arguments.load or LOADS]
    stage = Stage(loads, arguments.scale, arguments.repeats, with_peers=not arguments.only_millrace)
    if arguments.keep:
        profiling.keep(stage)
        return
    print(f"{len(os.sched_getaffinity(0))} cores, load average {os.getloadavg()[0]:.1f}, scale {stage.scale:g}")
    try:
        for name in arguments.names or BENCHMARKS:
            progress(f"{name}: {BENCHMARKS[name].__doc__}")
            BENCHMARKS[name](stage)
    finally:
        stage.report.show()


try:
    main()
except KeyboardInterrupt:
    sys.exit(130)
