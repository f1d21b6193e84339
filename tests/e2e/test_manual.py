"""Keeps the manual true to itself and to the source. tests/e2e/test_recipes.py follows its steps."""

import re
from urllib.parse import urlsplit

from bench import chart
from rig.manual import PAGES, code_blocks, prose, wildcard
from rig.tools import ROOT

ERRORS = ROOT / "docs/errors.md"
LITERAL = r'"(?:[^"\\\n]|\\.)*"'
TOKEN = re.compile(rf"{LITERAL}|'(?:[^'\\]|\\.)'|[(){{}},;]")
# Where a message of status 3 or 5 starts. A finding's first argument is its item.
STOP = re.compile(r"Fault::(?:blocked|displaced),|report_?\.fail\([^,]*,")


def links(page):
    """The file and the anchor of each link within the checkout."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        if not (url := urlsplit(target)).scheme:
            yield (page.parent / url.path).resolve() if url.path else page, url.fragment


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def sources():
    """The program's code by file name, with adjacent literals joined."""
    folders = [path for path in ROOT.iterdir() if path.name not in ("bench", "build", "tests") and path.is_dir()]
    files = (file for folder in folders for pattern in ("*.cpp", "*.h") for file in folder.rglob(pattern))
    return {str(file.relative_to(ROOT)): re.sub(r'"\s*\n\s*"', "", file.read_text()) for file in files}


def phrases():
    """What the first column of the page of errors quotes from the program."""
    cells = re.findall(r"^\| (`[^|]*)\|", prose(ERRORS), re.MULTILINE)
    return [phrase for cell in cells for phrase in re.findall(r"`([^`]+)`", cell)]


def argument_text(code, start):
    """The literals of the argument that begins at `start`."""
    depth, literals = 0, []
    for token in (found[0] for found in TOKEN.finditer(code, start)):
        depth += (token in "({") - (token in ")}")
        if depth < 0 or (depth == 0 and token in ",;"):
            break
        if token.startswith('"'):
            literals.append(token[1:-1])
    return " ".join(literals)


def test_links_lead_to_files_and_headings():
    broken = [
        f"{page.relative_to(ROOT)}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_index_leads_to_every_page():
    index = ROOT / "docs/README.md"
    assert set(PAGES) - {file for file, _ in links(index)} == {ROOT / "README.md", index}


def test_the_pages_that_the_code_names_exist():
    named = {name for code in sources().values() for name in re.findall(r"docs/[\w/-]+\.md", code)}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_a_job_in_the_manual_is_the_example_of_its_name():
    shown = [(page, block) for page in PAGES for block in code_blocks(page) if block.file_name]
    jobs = [(page, block) for page, block in shown if "source {" in block.text]
    assert jobs
    for page, block in jobs:
        assert block.text == (ROOT / "config/examples" / block.file_name).read_text(), page


def test_the_page_of_errors_quotes_the_program():
    texts = [" ".join(re.findall(LITERAL, code)) for code in sources().values()]
    assert phrases()
    assert [phrase for phrase in phrases() if not any(map(wildcard(phrase).search, texts))] == []


def test_the_page_of_errors_has_all_that_stops_a_job():
    patterns = [wildcard(phrase) for phrase in phrases()]
    causes = [(name, argument_text(code, at.end())) for name, code in sources().items() for at in STOP.finditer(code)]
    # Shorter texts are only pieces of a message that is put together elsewhere.
    worded = [(name, cause) for name, cause in causes if len(re.findall(r"[a-z]+", cause)) > 4]
    assert len(worded) > 100
    missing = [f"{name}: {cause}" for name, cause in worded if not any(each.search(cause) for each in patterns)]
    assert not missing, "docs/errors.md needs a few words of each of these:\n" + "\n".join(missing)


def test_the_chart_shows_the_figures_of_its_page():
    assert chart.PICTURE.read_text() == chart.drawn(chart.PAGE.read_text()), "run ./dev picture"
