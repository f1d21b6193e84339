"""Spin searches every state of each model: with all its safeguards it must hold, and without any one it must not."""

import re
import subprocess
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent
MODELS = sorted(path.name for path in FOLDER.glob("*.pml"))


def safeguards(model: str) -> list[str]:
    return sorted(set(re.findall(r"KEEPS\(([A-Z_]+)\)", (FOLDER / model).read_text())))


def search(model: str, without: str, folder: Path) -> str:
    for command in (
        ["spin", f"-DWITHOUT={without}", "-a", FOLDER / model],
        ["gcc", "-w", "-DSAFETY", "-o", "pan", "pan.c"],
    ):
        subprocess.run(command, cwd=folder, check=True)
    return subprocess.run(["./pan", "-w22"], cwd=folder, capture_output=True, text=True, check=False).stdout


@pytest.mark.parametrize("model", MODELS)
def test_the_model_holds(model, tmp_path):
    verdict = search(model, "0", tmp_path)
    print(verdict)
    assert "errors: 0" in verdict
    assert "Search not completed" not in verdict
    assert "too small" not in verdict


@pytest.mark.parametrize(("model", "safeguard"), [(model, name) for model in MODELS for name in safeguards(model)])
def test_the_model_fails_without(model, safeguard, tmp_path):
    verdict = search(model, safeguard, tmp_path)
    assert re.search(r"pan:1: (assertion violated (?!- invalid array index)|invalid end state)", verdict), verdict
