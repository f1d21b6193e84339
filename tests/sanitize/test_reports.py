"""A clean run means something only if a report fails its test, also that of a program which is killed afterwards."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from rig.tools import SANITIZER

REPORTS = {
    "address": {
        "test_a_program[overrun]": "heap-buffer-overflow",
        "test_a_program[overflow]": "signed integer overflow",
        "test_a_program[empty]": "ABRT",
        "test_a_program[leak]": "detected memory leaks",
    },
    "thread": {"test_a_program[race]": "data race"},
}


def test_a_report_fails_the_test_that_caused_it(tmp_path):
    expected = REPORTS[SANITIZER] | {"test_a_job": "SEGV", "test_a_node": "ABRT"}
    careless = [f"{Path(__file__).with_name('careless.py')}::{name}" for name in [*expected, "test_a_program[none]"]]
    results = tmp_path / "results.xml"
    options = ["-p", "rig.sanitizers", "-p", "no:cacheprovider", f"--junit-xml={results}", "--timeout=0"]
    assert subprocess.run([sys.executable, "-m", "pytest", *options, *careless], check=False).returncode == 1
    cases = ElementTree.parse(results).iter("testcase")
    errors = {case.get("name"): error.text for case in cases for error in case.iter("error")}
    assert errors.keys() == expected.keys()
    for name, words in expected.items():
        assert words in errors[name]
