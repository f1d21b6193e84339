"""The benchmark of the Http sink."""

from collections.abc import Callable, Sequence
from pathlib import Path

from bench.backlog import Backlog
from bench.contenders import Contender, Millrace, millrace_source
from bench.measure import Command, Cost
from bench.stage import Stage, fresh_load
from bench.throughput import MEMORY_TARGET, race, write_backlog
from rig import Database, Job, program
from rig.endpoint import Answer, Endpoint, Request

BODY_BYTES = 1 << 20


class Poster(Contender):
    """Posts to a server that appends each body to the output."""

    def __init__(self, db: Database, parent: Path, endpoint: Endpoint) -> None:
        super().__init__(db, parent)
        self.endpoint = endpoint
        self.size = 0

    def run(self, backlog: Backlog) -> Cost:
        with self.output.open("wb") as output:

            def append(request: Request) -> Answer:
                self.size += output.write(request.body)
                self.endpoint.requests.clear()
                return Answer()

            self.endpoint.answer = append
            return super().run(backlog)


class MillracePosting(Poster):
    def __init__(self, db: Database, parent: Path, endpoint: Endpoint) -> None:
        super().__init__(db, parent, endpoint)
        self.job = Job(self.folder, millrace_source(db), endpoint.sink())
        self.job.run()

    def command(self, backlog: Backlog) -> Command:
        return [program(), "run", self.job.path]


class ReceiverLimit(Poster):
    """curl posts as many bytes as `earlier` did, ready made, on one connection."""

    def __init__(self, earlier: Poster, parent: Path) -> None:
        super().__init__(earlier.db, parent, earlier.endpoint)
        self.earlier = earlier

    def command(self, backlog: Backlog) -> Command:
        count = -(-self.earlier.size // BODY_BYTES)
        body = self.folder / "body"
        body.write_bytes(b"x" * (self.earlier.size // count + 1))
        return [
            "curl",
            "--fail",
            "-sS",
            "-HExpect:",
            "--data-binary",
            f"@{body}",
            f"{self.endpoint.origin}/[1-{count}]",
        ]

    def check(self, backlog: Backlog) -> None:
        assert self.size >= self.earlier.size, "the receiver did not get every byte"


def http(stage: Stage) -> None:
    """Binlog to an HTTP server on loopback, beside the file sink and that server's own limit."""
    for kind in stage.loads:
        with fresh_load(kind) as load, Endpoint() as endpoint:
            posting = [MillracePosting(load.db, stage.tmpfs, endpoint) for _ in range(stage.repeats)]
            field: dict[str, Sequence[Contender]] = {
                "LocalFile": [Millrace(load.db, stage.tmpfs) for _ in posting],
                "Http": posting,
                "Receiver's limit": [ReceiverLimit(each, stage.tmpfs) for each in posting],
            }
            costs = race(stage, "Binlog to HTTP", write_backlog(stage, load), field)
        ours = costs.pop("Http")
        shares = {f"Of {name}": f"{cost.seconds / ours.seconds:.0%}" for name, cost in costs.items()}
        stage.report.figure("The Http sink's rate", {"Load": kind.name} | shares)
        stage.report.target(f"Http, {kind.name}: memory", ours.peak_megabytes, "under", MEMORY_TARGET, " MB")


BENCHMARKS: dict[str, Callable[[Stage], None]] = {"http": http}
