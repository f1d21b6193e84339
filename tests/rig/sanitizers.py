"""The pytest plugin of `./dev sanitize`. A sanitizer's report fails the test, whatever became of the program."""

import os
from collections.abc import Generator

import pytest

from rig.process import scratch_folder

_reports = scratch_folder()


def pytest_configure() -> None:
    for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
        os.environ[name] = f"{os.environ.get(name, '')}:log_path={_reports}/report"


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("limits_memory"):
        pytest.skip("a sanitizer takes memory of its own")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown() -> Generator[None, None, None]:
    """Looks once the test's fixtures have ended their programs."""
    try:
        yield
    finally:
        texts = []
        for report in sorted(_reports.iterdir()):
            if text := report.read_text(errors="replace").strip("\0"):
                texts.append(text)
                # Emptied rather than removed, since a program that outlives the test keeps its file open.
                os.truncate(report, 0)
        if texts:
            pytest.fail("a sanitizer reported:\n" + "".join(texts), pytrace=False)
