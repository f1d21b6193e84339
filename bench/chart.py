"""Draws the ratios in the tables of docs/performance.md, so that the figures are written down once."""

import html
import math
import re
from collections.abc import Iterator
from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs/performance.md"
PICTURE = PAGE.with_suffix(".svg")
_WIDTH, _ROW, _EVEN, _DOUBLING = 860, 20, 470, 56
_FONT = 'font-family="sans-serif" font-size="13"'
_AHEAD, _BEHIND = "#1f6f8b", "#c8553d"


def _tables(page: str) -> Iterator[list[list[str]]]:
    for table in re.findall(r"(?:^\|.*\n)+", page, re.MULTILINE):
        header, _, *rows = (
            [cell.strip(" ").replace("`", "") for cell in line.split("|")[1:-1]] for line in table.splitlines()
        )
        yield [header, *rows]


def _groups(page: str) -> Iterator[tuple[str, list[tuple[str, float]]]]:
    """A column called Ratio compares with the peer that heads the column before it."""
    for header, *rows in _tables(page):
        path = header[0]
        for place, name in enumerate(header):
            if name.startswith("To "):
                path = f"{header[0]} t{name[1:]}"
            if name == "Ratio" and place > 0:
                title = (
                    path if header[place - 1] == "Peer" else f"{path}, beside {re.sub('^A ', 'a ', header[place - 1])}"
                )
                yield title, [(row[0], float(row[place].rstrip("x"))) for row in rows if row[place]]


def _text(x: float, y: float, words: str, how: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{how}>{html.escape(words)}</text>'


def drawn(page: str) -> str:
    parts, y = [], 40
    for title, bars in _groups(page):
        y += _ROW + 6
        parts.append(_text(12, y, title, ' font-weight="bold"'))
        for label, ratio in bars:
            y += _ROW
            end = _EVEN + _DOUBLING * math.log2(ratio)
            size = f'x="{min(end, _EVEN):.0f}" y="{y - 12}" width="{abs(end - _EVEN):.0f}" height="14"'
            parts += [_text(24, y, label), f'<rect {size} fill="{_AHEAD if ratio >= 1 else _BEHIND}"/>']
            parts.append(_text(max(end, _EVEN) + 5, y, f"{ratio:g}x"))
    scale = []
    for power in range(-2, 7):
        x = _EVEN + _DOUBLING * power
        scale.append(f'<path d="M{x} 48V{y + 8}" stroke="{"#555" if power == 0 else "#ddd"}"/>')
        scale.append(_text(x, 42, f"{2**power:g}x", ' text-anchor="middle"'))
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {y + 20}" {_FONT}>'
    heading = _text(12, 20, "Millrace's rate over its peer's", ' font-size="15" font-weight="bold"')
    return "\n".join([opening, '<rect width="100%" height="100%" fill="#fff"/>', heading, *scale, *parts, "</svg>\n"])


if __name__ == "__main__":
    PICTURE.write_text(drawn(PAGE.read_text()))
