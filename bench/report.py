"""Prints figures as they come, and the targets at the end, as Markdown tables."""

import operator
import sys
from collections import defaultdict

_COMPARISONS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Report:
    def __init__(self) -> None:
        self._tables: defaultdict[str, list[dict[str, str]]] = defaultdict(list)
        self._targets: list[dict[str, str]] = []

    def figure(self, table: str, row: dict[str, str]) -> None:
        self._tables[table].append(row)
        progress("  " + ", ".join(f"{name}: {value}" for name, value in row.items() if value))

    def target(self, what: str, value: float, comparison: str, goal: float, unit: str) -> None:
        verdict = "met" if _COMPARISONS[comparison](value, goal) else "MISSED"
        self._targets.append(
            {"Measure": what, "Reached": f"{value:.2f}{unit}", "Target": f"{comparison} {goal:g}{unit}", "": verdict}
        )

    def show(self) -> None:
        for title, rows in [*self._tables.items(), ("Targets", self._targets)]:
            if rows:
                print(f"\n{title}\n\n{_table(rows)}")


def _table(rows: list[dict[str, str]]) -> str:
    names = dict.fromkeys(name for row in rows for name in row)
    widths = {name: max(3, len(name), *(len(row.get(name, "")) for row in rows)) for name in names}
    header = [{name: name for name in widths}, {name: "-" * width for name, width in widths.items()}]
    return "\n".join(
        "| " + " | ".join(row.get(name, "").ljust(width) for name, width in widths.items()) + " |"
        for row in header + rows
    )
