"""Debian's Chromium on a node's console, and the steps that a user takes there."""

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

import pytest
from playwright.sync_api import Browser, ConsoleMessage, Locator, Request, expect, sync_playwright

from rig.node import Node
from rig.process import LOOPBACK
from rig.tools import tool

_PATIENCE_MS = 60_000
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}",
]


@contextlib.contextmanager
def open_chromium() -> Iterator[Browser]:
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=tool("chromium") / "chromium", args=_OFFLINE)


class Console:
    """A window on a node. Closing it fails if the page logged an error, or asked anything but the node."""

    def __init__(self, browser: Browser, node: Node, **window: Any) -> None:
        self.node = node
        self.context = browser.new_context(**{"viewport": {"width": 1280, "height": 800}, **window})
        self.context.set_default_timeout(_PATIENCE_MS)
        self.page = self.context.new_page()
        self.main = self.page.get_by_role("main")
        self.dialog = self.page.get_by_role("dialog")
        #: The browser logs each request that fails. A test adds those that it provokes, such as "401".
        self.expected_failures: set[str] = set()
        self._faults: list[str] = []
        self.page.on("console", self._note_message)
        self.page.on("pageerror", lambda error: self._faults.append(f"{error}\n{error.stack}"))
        self.page.on("request", self._note_request)
        self.page.goto(node.url)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.context.close()
        assert not self._faults, "\n".join(self._faults)

    def _note_message(self, message: ConsoleMessage) -> None:
        is_load = message.text.startswith("Failed to load resource")
        expected = is_load and any(failure in message.text for failure in self.expected_failures)
        if message.type in ("error", "warning") and not expected:
            self._faults.append(f"{message.text} at {message.location['url']}")

    def _note_request(self, request: Request) -> None:
        if not request.url.startswith(self.node.url + "/"):
            self._faults.append(f"a request for {request.url}")

    def sign_in(self) -> Self:
        self.page.get_by_label("Token").fill(self.node.token)
        self.press("Sign in")
        expect(self.page.get_by_role("navigation", name="Sections")).to_be_visible()
        return self

    def visit(self, path: str) -> None:
        self.page.goto(f"{self.node.url}/#{path}")

    def press(self, name: str, within: Locator | None = None) -> None:
        """Clicks the button or link of that name."""
        scope = within or self.page
        button = scope.get_by_role("button", name=name, exact=True)
        button.or_(scope.get_by_role("link", name=name, exact=True)).click()

    def confirm(self, name: str) -> None:
        """Presses a dialog's button, and waits for the dialog to close."""
        self.press(name, self.dialog)
        expect(self.dialog).to_have_count(0)

    def card(self, title: str) -> Locator:
        return self.page.get_by_role("region", name=title, exact=True)

    def row(self, text: str) -> Locator:
        """The table row with a cell that says just this."""
        return self.page.get_by_role("row").filter(has=self.page.get_by_text(text, exact=True))

    def fill(self, within: Locator, values: Mapping[str, Any]) -> None:
        """Sets fields by their labels. A menu is given the text of a choice."""
        for label, value in values.items():
            field = within.get_by_label(label, exact=True)
            if field.evaluate("field => field.tagName") == "SELECT":
                field.select_option(label=value)
            else:
                field.fill(str(value))

    def next_step(self, title: str) -> None:
        self.press("Next")
        expect(self.page.locator("[aria-current=step]")).to_have_text(title)

    def open_tab(self, title: str) -> None:
        tabs = self.page.get_by_role("navigation", name="Job", exact=True)
        self.press(title, tabs)
        expect(tabs.locator("[aria-current]")).to_have_text(title)

    def expect_state(self, state: str) -> None:
        expect(self.page.locator("h1 .badge")).to_have_text(state)

    def expect_no_delay(self) -> None:
        expect(self.page.locator("[data-key='Sync delay'] dd")).to_have_text(re.compile("^0 sThe target has caught up"))


@pytest.fixture(scope="module")
def chromium() -> Iterator[Browser]:
    with open_chromium() as browser:
        yield browser


@pytest.fixture
def make_console(cleanup: contextlib.ExitStack, chromium: Browser) -> Callable[..., Console]:
    """make_console(node). It shows the sign-in page."""
    return lambda node, **window: cleanup.enter_context(Console(chromium, node, **window))


@pytest.fixture
def web(node: Node, make_console: Callable[..., Console]) -> Console:
    """The console of `node`, signed in."""
    return make_console(node).sign_in()
