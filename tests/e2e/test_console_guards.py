"""What the console must withstand: markup in data, other origins, a lost node, and use without a mouse."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from rig.mirror import jdbc
from rig.process import LOOPBACK
from rig.session import quote_name

MARKUP = "<img src=x onerror=alert(1)><b>"


@pytest.fixture
def job(node, db, make_job):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    job = make_job(db.source())
    node.apply(job)
    return job


def test_signing_in_and_out(node, make_console):
    web = make_console(node)
    web.expected_failures.add("401")
    web.fill(web.main, {"Token": "wrong"})
    web.press("Sign in")
    expect(web.main.get_by_role("alert")).to_contain_text("token is missing or wrong")
    web.sign_in().visit("/nodes")
    web.page.reload()
    expect(web.card(node.id)).to_contain_text("It runs no job")
    assert node.token not in str(web.context.storage_state())

    # A session that ends costs neither the page nor the draft.
    web.visit("/new")
    web.fill(web.main, {"Name": "half made"})
    web.context.clear_cookies()
    web.press("New data source", web.card("Source"))
    web.press("Test", web.dialog)
    web.sign_in()
    expect(web.main.get_by_label("Name", exact=True)).to_have_value("half made")
    web.press("Sign out")
    expect(web.page.get_by_label("Token")).to_be_visible()
    assert web.context.cookies() == []


def test_its_files_carry_a_strict_policy(node):
    page, _ = node.request("GET", "/")
    policy = page.headers["Content-Security-Policy"]
    assert {"default-src 'none'", "frame-ancestors 'none'", "trusted-types 'none'"} <= set(policy.split("; "))
    assert "unsafe" not in policy
    assert page.headers["X-Content-Type-Options"] == "nosniff"
    assert node.request("GET", "/", headers={"If-None-Match": page.headers["ETag"]})[0].status == 304
    assert node.request("GET", "/console/missing.js")[0].status == 404


def test_markup_in_names_values_and_errors_stays_text(web, node, db, target, make_job):
    table = quote_name(MARKUP)
    db.sql(f"CREATE TABLE {table} (id INT PRIMARY KEY, v VARCHAR(99))")
    db.sql(f"INSERT {table} VALUES (1, %s)", (f"value {MARKUP}",))
    target.sql(f"CREATE TABLE {table} (id INT PRIMARY KEY, v VARCHAR(99), CONSTRAINT small CHECK (id < 2))")
    job = make_job(db.source(MARKUP) | {"startup.mode": "initial"}, jdbc(target), env={"job.name": "<i>a&b #1?%"})
    node.apply(job)

    def shows(place, text):
        expect(place).to_contain_text(text)
        expect(web.page.locator("main :is(img, b, i), dialog :is(img, b, i)")).to_have_count(0)

    web.press(job.name)
    web.open_tab("Tables")
    shows(web.main.get_by_role("table"), MARKUP)
    web.press("Modify objects")
    shows(web.card("In the source"), MARKUP)
    web.next_step("Mapping")
    shows(web.card("Preview"), f"value {MARKUP}")
    web.press("Cancel")
    shows(web.card("History of changes"), MARKUP)

    db.sql(f"INSERT {table} VALUES (2, %s)", (f"refused {MARKUP}",))
    shows(web.main.get_by_role("alert"), MARKUP)
    web.open_tab("Logs")
    shows(web.main.get_by_role("log"), MARKUP)
    web.press("Skip this change")
    web.confirm("Skip")
    web.open_tab("Dead letters")
    web.press("View")
    shows(web.dialog, f"refused {MARKUP}")


def test_a_page_on_another_port_cannot_act(web, node, job, cleanup):
    cookies = []

    class OtherSite(BaseHTTPRequestHandler):
        def do_GET(self):
            cookies.append(self.headers["Cookie"])
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f"<iframe src={node.url}></iframe><form method=post action={pause}></form>".encode())

    pause = f"{node.url}/api/v1/jobs/{job.name}/pause"
    server = cleanup.enter_context(ThreadingHTTPServer((LOOPBACK, 0), OtherSite))
    threading.Thread(target=server.serve_forever).start()
    cleanup.callback(server.shutdown)
    page = web.context.new_page()
    page.goto(f"http://{LOOPBACK}:{server.server_port}/api/v1/page")
    assert not page.frames[1].url.startswith(node.url)

    send = "([url, how]) => fetch(url, {method: 'POST', credentials: 'include', ...how}).then(r => r.type, e => e.name)"
    assert page.evaluate(send, [pause, {"mode": "no-cors"}]) in ("opaque", "TypeError")
    assert page.evaluate(send, [pause, {"headers": {"X-Millrace-Console": "1"}}]) == "TypeError"
    with page.expect_response(pause) as sent:
        page.evaluate("document.forms[0].submit()")
    assert sent.value.status == 403
    # The browser gives that server the cookie, which is of no use by itself.
    assert "millrace" in cookies[0]
    assert node.request("POST", pause[len(node.url) :], b"", {"Cookie": cookies[0]})[0].status == 403
    assert node.status(job.name)["state"] == "running"

    web.press(f"Pause {job.name}")
    node.wait_for_state(job.name, "paused")


def test_a_job_is_made_and_deleted_by_keyboard_alone(node, make_console, db, tmp_path):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT t VALUES (1), (2)")
    web = make_console(node)
    keys = web.page.keyboard
    focused = web.page.locator(":focus")

    def reach(role, name, within=None):
        wanted = (within or web.page).get_by_role(role, name=name, exact=True)
        expect(wanted).to_be_visible()
        for _ in range(80):
            if wanted.and_(focused).count():
                assert wanted.evaluate("control => getComputedStyle(control).outlineStyle") == "solid"
                return
            keys.press("Tab")
        raise AssertionError(f"Tab does not lead to {name}")

    def enter(role, name, within=None):
        reach(role, name, within)
        keys.press("Enter")

    def type_in(role, name, text, within=None):
        reach(role, name, within)
        keys.type(text)

    def check_names():
        unnamed = r"- (button|link|textbox|searchbox|combobox|checkbox|radio|img|table|progressbar)(:| \[|$)"
        assert not re.search(unnamed, web.page.locator("body").aria_snapshot(), re.M)

    expect(web.page.get_by_label("Token")).to_be_focused()
    keys.type(node.token + "\n")
    enter("link", "Create job")
    type_in("textbox", "Name", "keys")
    login = db.source()
    for name, option in {"Host": "hostname", "Port": "port", "User": "username", "Password": "password"}.items():
        type_in("textbox", name, str(login[option]), web.card("Source"))
    type_in("combobox", "Type", "File", web.card("Target"))
    check_names()
    type_in("textbox", "File", f"{tmp_path}/out.jsonl\n")
    type_in("textbox", "Add by name", f"{db.name}.t\n")
    for step in ("Mapping", "Pre-check"):
        check_names()
        enter("button", "Next")
        expect(focused).to_contain_text(step)
    enter("button", "Launch")
    enter("link", "View details")
    web.expect_no_delay()
    check_names()
    node.process.wait_until(lambda: (tmp_path / "out.jsonl").read_text().count("\n") == 2, "the copied rows")

    enter("button", "Pause")
    expect(focused).to_have_text("Resume")
    for tab in ("Tables", "Logs", "Dead letters", "Comparisons", "Objects", "Settings"):
        enter("link", tab)
        expect(focused).to_have_attribute("aria-current", "page")
        check_names()
    enter("button", "Delete")
    expect(focused).to_have_text("Cancel")
    keys.press("Escape")
    expect(focused).to_have_text("Delete")
    keys.press("Enter")
    web.expected_failures.add("404")  # The page may ask for the job as it goes.
    enter("button", "Delete", web.dialog)
    expect(web.main).to_contain_text("No jobs yet")


def test_a_lost_node_is_told_of_until_it_is_back(web, node, job):
    web.expected_failures.add("net::ERR_")
    expect(web.row(job.name)).to_contain_text("Running")
    node.process.kill()
    expect(web.main.get_by_role("alert")).to_contain_text("The node does not answer")
    expect(web.row(job.name)).to_be_visible()
    node.start()
    expect(web.main.get_by_role("alert")).to_have_count(0)
    web.expected_failures.add("404")
    web.visit("/jobs/absent")
    expect(web.main.get_by_role("alert")).to_contain_text("absent")


def test_forms_come_from_the_declarations(web, node):
    catalog = node.api("GET", "/options")
    option = {"type": "text", "default": "", "help": "", "choices": [], "required": False, "members": []}
    options = [option | {"name": f"option{number}"} for number in range(6)]
    catalog["sinks"].append({"name": "Later", "help": "", "options": options})
    web.page.route("**/api/v1/options", lambda route: route.fulfill(json=catalog))
    web.visit("/new")
    target = web.card("Target")
    for index, sink in enumerate(catalog["sinks"]):
        target.get_by_label("Type").select_option(index=index)
        before = target.locator(".field").count()
        target.get_by_text("More options").click()
        expect(target.locator(".field")).to_have_count(len(sink["options"]) + 1 + ("connection_kind" in sink))
        assert before <= 9
