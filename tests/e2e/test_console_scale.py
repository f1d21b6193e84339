"""The console with many tables, many jobs and several nodes."""

from playwright.sync_api import expect

from rig.cluster import SOURCE_LOGIN, TARGET_LOGIN, Cluster
from rig.etcd import Etcd
from rig.mirror import jdbc, wait_until_same

TABLES = 5000
MOST_ELEMENTS = 2500


def test_5000_tables_are_chosen_and_watched(web, node, make_mysql, tmp_path):
    db = make_mysql(options=["--skip-innodb-doublewrite"]).database()
    for first in range(0, TABLES, 500):
        db.sql(
            ";".join(f"CREATE TABLE t{n:04} (id INT PRIMARY KEY) ENGINE = MEMORY" for n in range(first, first + 500))
        )
    login = db.source()
    web.press("Create job")
    web.fill(web.main, {"Name": "wide"})
    server = {"Host": login["hostname"], "Port": login["port"], "User": login["username"]}
    web.fill(web.card("Source"), server | {"Password": login["password"], "Start with": "New changes only"})
    web.fill(web.card("Target"), {"Type": "File", "File": tmp_path / "out.jsonl"})
    web.next_step("Objects")
    expect(web.card("In the source")).to_contain_text("The first 100 of 5,000")
    web.press("Add all")
    expect(web.card("Chosen")).to_contain_text("of 5,000")
    assert web.page.locator("*").count() < MOST_ELEMENTS
    web.fill(web.main, {"Search": "t4999"})
    expect(web.main.get_by_role("checkbox")).to_have_count(1)
    web.main.get_by_role("checkbox").uncheck()
    web.next_step("Mapping")
    web.next_step("Pre-check")
    web.press("Launch")
    web.press("View details")
    web.expect_state("Running")

    db.sql(";".join(f"INSERT t{n:04} VALUES (1)" for n in range(TABLES)))
    web.open_tab("Tables")
    expect(web.main).to_contain_text("1–50 of 4,999")
    web.press("Next page")
    expect(web.row(f"{db.name}.t0050")).to_be_visible()
    web.fill(web.main, {"Search tables": "t4998"})
    expect(web.main.get_by_role("row")).to_have_count(2)
    web.open_tab("Objects")
    expect(web.main.get_by_role("button", name="Show more")).to_be_visible()
    assert web.page.locator("*").count() < MOST_ELEMENTS
    assert node.status("wide")["rows"] == TABLES - 1


def test_a_list_of_100_jobs_keeps_focus_and_scroll_as_it_changes(web, node, db, make_job):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    for number in range(100):
        node.apply(make_job(db.source(), env={"job.name": f"job{number:02}"}), None, paused=True)
    expect(web.main).to_contain_text("1–50 of 100")
    button = web.page.get_by_role("button", name="Resume job45")
    button.focus()
    scrolled = web.page.evaluate("scrollY")
    assert scrolled > 0
    node.api("POST", "/jobs/job44/terminate")
    expect(web.row("job44")).to_contain_text("Terminated")
    expect(button).to_be_focused()
    assert web.page.evaluate("scrollY") == scrolled

    web.fill(web.main, {"Search jobs": "JOB9"})
    expect(web.main.get_by_role("row")).to_have_count(11)
    web.press("Resume job99")
    web.main.get_by_role("radio", name="Active").check()
    expect(web.main.get_by_role("row")).to_have_count(2)
    expect(web.row("job99")).to_contain_text("Running")


def test_the_nodes_page_shows_who_runs_what_and_drains(cleanup, tmp_path, make_console, make_job, db, target):
    cluster = cleanup.enter_context(Cluster(tmp_path, cleanup.enter_context(Etcd()), "ab"))
    db.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT t VALUES (1)")
    job = make_job(db.source() | SOURCE_LOGIN | {"startup.mode": "initial"}, jdbc(target, **TARGET_LOGIN))
    cluster["a"].apply(job)
    owner = cluster.owner(job.name)
    other = cluster.other_than(owner)
    web = make_console(other).sign_in()
    web.press("Nodes")
    expect(web.card(owner.id)).to_contain_text(job.name)
    web.press("Drain", web.card(owner.id))
    web.confirm("Drain")
    expect(web.card(other.id)).to_contain_text(job.name)
    expect(web.card(owner.id)).to_contain_text("Draining")
    web.press("Take jobs again")
    expect(web.card(owner.id)).to_contain_text("Ready")
    db.sql("INSERT t VALUES (2)")
    wait_until_same(other.process, db, target)
