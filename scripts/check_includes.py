"""Enforces the layout: a folder includes only itself and those above it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

FOLDERS = ["model", "codecs", "config", "state", "transforms", "connectors", "actors", "operations", "node", "cli"]
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')


def connector_of(path: PurePosixPath) -> str | None:
    """`spread/` is none: it serves all."""
    in_folder = path.parts[0] == "connectors" and len(path.parts) > 2
    return path.parts[1] if in_folder and path.parts[1] != "spread" else None


def objection(source: PurePosixPath, header: PurePosixPath) -> str | None:
    """Why `source` may not include `header`, if it may not."""
    folder, target = source.parts[0], header.parts[0]
    if ".." in header.parts:
        return "name headers from the root of the checkout"
    if target == "caf" and folder != "actors":
        return "only actors/ may use CAF"
    if target in ("tests", "bench") or (target in FOLDERS and FOLDERS.index(target) > FOLDERS.index(folder)):
        return f"{folder}/ may not use {target}/"
    if connector_of(source) and connector_of(header) not in (None, connector_of(source)):
        return "one connector may not use another"
    return None


def violations(name: str) -> Iterator[str]:
    source = PurePosixPath(name)
    if source.parts[0] in FOLDERS:
        for number, line in enumerate(Path(name).read_text().split("\n"), start=1):
            if (match := INCLUDE.match(line)) and (reason := objection(source, PurePosixPath(match[1]))):
                yield f"{name}:{number}: includes {match[1]}: {reason}"


if __name__ == "__main__":
    sys.exit("\n".join(violation for name in sys.argv[1:] for violation in violations(name)) or None)
