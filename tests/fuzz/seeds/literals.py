"""The strings in the project's own tests and examples."""

import ast
import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from rig.tools import ROOT

_STRING = r'R"(\w*)\((?:.|\n)*?\)\1"|"(?:[^"\\\n]|\\.)*"'
_TOKEN = re.compile(rf"{_STRING}|'(?:[^'\\\n]|\\.)'|//.*|\S")


def cpp_strings(source: str) -> list[bytes]:
    """Neighbours are joined, as the compiler does."""
    strings: list[bytes] = []
    joins = False
    for token in (match[0] for match in _TOKEN.finditer(source)):
        is_string = len(token) > 1 and token.endswith('"') and not token.startswith("//")
        if is_string:
            raw = token.startswith("R")
            text = token[token.index("(") + 1 : token.rindex(")")].encode() if raw else _unescaped(token[1:-1])
            strings.append(strings.pop() + text if joins else text)
        joins = is_string
    return strings


def _unescaped(text: str) -> bytes:
    plain = re.sub(r"\\u([0-9a-fA-F]{4})|\\\\", lambda match: chr(int(match[1], 16)) if match[1] else match[0], text)
    return codecs.decode(plain.encode(errors="replace"), "unicode_escape").encode("latin-1", errors="replace")


def _python_strings(node: ast.AST) -> Iterator[bytes]:
    if isinstance(node, ast.JoinedStr):
        yield "".join(str(part.value) if isinstance(part, ast.Constant) else "t" for part in node.values).encode()
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value.encode(errors="replace")
    else:
        for child in ast.iter_child_nodes(node):
            yield from _python_strings(child)


def by_test(*patterns: str) -> Iterator[list[bytes]]:
    """The strings of each test, in order, in the files under tests/ that match."""
    for path in _files("tests", patterns):
        if path.suffix == ".py":
            yield from (list(_python_strings(node)) for node in ast.parse(path.read_text()).body)
        else:
            yield from map(cpp_strings, re.split(r"^TEST", path.read_text(), flags=re.MULTILINE))


def in_tests(*patterns: str) -> list[bytes]:
    return sorted({text for texts in by_test(*patterns) for text in texts})


def examples() -> list[bytes]:
    return [path.read_bytes() for path in _files("config/examples", ("*.conf", "*.json"))]


def words(*patterns: str) -> set[bytes]:
    """What a parser compares its input with, which a fuzzer would not guess."""
    texts = {text for path in _files(".", patterns) for text in cpp_strings(path.read_text())}
    phrases = {text for text in texts if 0 < len(text) <= 48 and text.count(b" ") < 3 and b"/" not in text[1:]}
    return phrases | {word for text in texts for word in text.split() if re.fullmatch(rb"[\w.-]{2,48}", word)}


def _files(folder: str, patterns: tuple[str, ...]) -> list[Path]:
    found = sorted(path for pattern in patterns for path in (ROOT / folder).glob(pattern))
    assert found, f"no file matches {patterns}"
    return found
