"""Plants each fault in a scratch copy of its file, links a program with that, and expects its test to fail.

usage: python -m chaos.planting BUILD_FOLDER [NAME...]
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from chaos.planted_faults import PLANTED_FAULTS, PlantedFault
from rig.tools import ROOT

TESTS_FAILED = 1


def link_with(fault: PlantedFault, build: Path, folder: Path) -> None:
    """The program with crash points serves as both of those that the tests run."""
    source, copy, compiled = ROOT / fault.file, folder / "planted.cpp", folder / "planted.o"
    text = source.read_text()
    assert text.count(fault.right) == 1, f"{fault.file} must have this once: {fault.right}"
    copy.write_text(text.replace(fault.right, fault.wrong))
    units = json.loads((build / "compile_commands.json").read_text())
    compiling = shlex.split(next(unit["command"] for unit in units if unit["file"] == str(source)))
    flags = [*compiling[: compiling.index("-o")], "-DMILLRACE_CRASH_POINTS", "-O0", "-g0", "-w"]
    subprocess.run([*flags, "-c", copy, "-o", compiled], cwd=build, check=True)

    steps = subprocess.check_output(["ninja", "-t", "commands", "-s", "millrace_crashable"], cwd=build, text=True)
    linking = [word for word in shlex.split(steps) if word not in (":", "&&") and not word.endswith(f"{fault.file}.o")]
    linking[linking.index("-o") + 1] = str(folder / "millrace")
    subprocess.run([linking[0], compiled, *linking[1:]], cwd=build, check=True)
    (folder / "millrace_crashable").symlink_to("millrace")


def is_caught(name: str, build: Path) -> bool:
    fault = PLANTED_FAULTS[name]
    with tempfile.TemporaryDirectory(prefix="millrace-planted-") as folder:
        link_with(fault, build, Path(folder))
        testing = ["pytest", "-qx", "--show-capture=no", f"--basetemp={folder}/tests", f"tests/e2e/{fault.test}"]
        env = {**os.environ, "MILLRACE_BIN": f"{folder}/millrace"}
        result = subprocess.run(testing, cwd=ROOT, env=env, capture_output=True, text=True, check=False)
    lines = result.stdout.strip().splitlines() or [result.stderr]
    # A fixture's error says nothing of the fault.
    caught = result.returncode == TESTS_FAILED and "1 failed" in lines[-1]
    errors = re.findall(r"^E +(\w*Error\b.*|assert .*)", result.stdout, re.MULTILINE)
    evidence = errors[-1] if errors else lines[-1]
    print(f"{'caught' if caught else 'MISSED'}  {name}\n        {fault.test}\n        {evidence[:160]}", flush=True)
    return caught


def main(build: Path, names: list[str]) -> int:
    if unknown := set(names) - PLANTED_FAULTS.keys():
        sys.exit(f"no fault is called {', '.join(sorted(unknown))}; there are:\n" + "\n".join(PLANTED_FAULTS))
    results = [is_caught(name, build) for name in names or PLANTED_FAULTS]
    print(f"{sum(results)} of {len(results)} planted faults were caught")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
