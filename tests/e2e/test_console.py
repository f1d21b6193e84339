"""A user's whole way through the console, in Chromium, on real MySQL and Kafka."""

import re

import pytest
from playwright.sync_api import expect

from rig import changes_of, parse_lines, wait_until
from rig.messages import canal, canal_inserts
from rig.mirror import APPLY_PASSWORD, APPLY_USER, assert_same, jdbc, tables_of, wait_until_same
from rig.node import job_path


def stocked(db):
    for name in ("orders", "items", "notes"):
        db.sql(f"CREATE TABLE {name} (id BIGINT UNSIGNED PRIMARY KEY, v VARCHAR(255))")
        db.insert(name, [(1, "one"), (18446744073709551615, name)])
    return db


@pytest.fixture
def shop(db):
    return stocked(db)


def mysql_login(server, user, password):
    return {"Host": server.host, "Port": server.port, "User": user, "Password": password}


def source_login(db):
    return mysql_login(db.server, db.source()["username"], db.source()["password"])


def target_login(target):
    jdbc(target)
    return mysql_login(target.server, APPLY_USER, APPLY_PASSWORD)


def add_data_source(web, name, kind, login):
    web.press("Add data source")
    web.fill(web.dialog, {"Name": name, "Type": kind, **login})
    web.press("Test", web.dialog)
    expect(web.dialog).to_contain_text("Connected")
    web.confirm("Save")
    expect(web.row(name)).to_contain_text(kind)


def expect_check(web, text):
    expect(web.card("Pre-check").get_by_role("status")).to_contain_text(text)


def launch(web):
    expect_check(web, "The pre-check passed")
    web.press("Launch")
    web.press("View details")


def test_mysql_to_mysql_from_sign_in_to_delete(web, node, shop, target):
    target.sql("CREATE TABLE orders (id BIGINT UNSIGNED PRIMARY KEY, v VARCHAR(255)); INSERT orders VALUES (5, 'old')")
    expect(web.main).to_contain_text("No jobs yet")
    web.press("Data sources")
    add_data_source(web, "prod", "MySQL", source_login(shop))
    add_data_source(web, "copy", "MySQL", target_login(target))

    web.press("Jobs")
    web.press("Create job")
    web.fill(web.main, {"Name": "shop"})
    web.fill(web.card("Source"), {"Data source": "prod"})
    web.fill(web.card("Target"), {"Data source": "copy", "Database": target.name})
    web.next_step("Objects")
    web.press("Next")
    expect(web.main.get_by_role("alert")).to_contain_text("Choose at least one object")
    web.fill(web.card("In the source"), {"Database": shop.name})
    for table in ("orders", "notes"):
        web.main.get_by_role("checkbox", name=table).check()
    web.next_step("Mapping")
    expect(web.card("Preview")).to_contain_text("18446744073709551615")
    web.next_step("Pre-check")

    expect_check(web, "1 check failed")
    expect(web.main.get_by_role("listitem").filter(has_text="Failed")).to_contain_text(re.compile("orders.*Remedy"))
    web.press("Launch")
    expect(web.main).to_contain_text("The pre-check has not passed")
    assert node.api("GET", "/jobs") == []
    target.sql("DELETE FROM orders")
    web.press("Check again")
    web.main.get_by_label("Compare the target with the source").check()
    launch(web)
    web.expect_state("Running")
    web.expect_no_delay()
    wait_until_same(node.process, shop, target, "orders", "notes")
    assert tables_of(target) == ["notes", "orders"]
    web.open_tab("Tables")
    expect(web.row(f"{shop.name}.orders")).to_contain_text("Done")
    web.open_tab("Comparisons")
    expect(web.row("At zero delay")).to_contain_text("Equal")

    web.press("Modify objects")
    web.main.get_by_role("checkbox", name="items").check()
    web.press(f"Remove {shop.name}.notes")
    web.next_step("Mapping")
    web.next_step("Pre-check")
    web.press("Apply")
    expect(web.card("History of changes")).to_contain_text(f"Added {shop.name}.itemsRemoved {shop.name}.notes")
    shop.sql("INSERT notes VALUES (2, 'left out'); INSERT items VALUES (2, 'two')")
    wait_until_same(node.process, shop, target, "orders", "items")
    assert target.value("SELECT COUNT(*) FROM notes") == 2

    web.press("Pause")
    web.expect_state("Paused")
    shop.sql("UPDATE orders SET v = 'while paused'")
    web.open_tab("Logs")
    expect(web.main.get_by_role("log")).to_contain_text(f"{shop.name}.items")
    assert target.value("SELECT v FROM orders WHERE id = 1") == "one"
    web.press("Resume")
    web.expect_state("Running")
    wait_until_same(node.process, shop, target, "orders", "items")

    web.press("Terminate")
    web.confirm("Terminate")
    web.expect_state("Terminated")
    expect(web.main.get_by_role("button", name=re.compile("Resume|Pause|Terminate"))).to_have_count(0)
    web.press("Delete")
    expect(web.dialog).to_contain_text(re.compile("What stays behind.*_millrace"))
    web.expected_failures.add("404")  # The page may ask for the job as it goes.
    web.confirm("Delete")
    expect(web.main).to_contain_text("No jobs yet")
    assert_same(shop, target, "orders", "items")


def test_kafka_to_mysql_with_mapped_columns(web, node, kafka, target):
    topic = f"{target.name}-canal"
    kafka.create_topic(topic)
    kafka.produce(topic, [*canal_inserts(1, 2, 3), *canal_inserts(7, table="other")])
    target.sql("CREATE TABLE people (id INT PRIMARY KEY, name VARCHAR(20)); INSERT people VALUES (9, 'old')")
    target.sql("CREATE TABLE other (id INT PRIMARY KEY, v VARCHAR(255))")

    web.press("Create job")
    web.fill(web.main, {"Name": "from kafka"})
    source = web.card("Source")
    web.fill(source, {"Type": "Kafka"})
    web.press("New data source", source)
    web.fill(web.dialog, {"Name": "events", "Brokers": kafka.bootstrap})
    web.confirm("Save")
    expect(source.get_by_label("Data source", exact=True)).to_have_value("events")
    source.get_by_label("Topic", exact=True).focus()
    expect(source.locator(f"datalist option[value='{topic}']")).to_have_count(1)
    web.fill(source, {"Topic": topic, "Message format": "canal_json", "Start from": "A custom offset", "Offset": 1})
    web.fill(web.card("Target"), {**target_login(target), "If target tables have rows": "Clear them first"})
    web.next_step("Objects")
    web.main.get_by_role("radio", name="Chosen tables").check()
    web.fill(web.card("In the target"), {"Database": target.name})
    web.main.get_by_role("checkbox", name="people").check()
    web.next_step("Mapping")

    def map_from(table):
        conditions = web.main.get_by_role("group", name="Conditions").get_by_role("textbox", name="Value")
        conditions.nth(0).fill("shop")
        conditions.nth(1).fill(table)

    expect(web.card("Preview")).to_contain_text("None of these records reaches a target")
    map_from("t")
    web.press("List the target's columns")
    paths = web.main.get_by_role("group", name="Columns").get_by_role("textbox", name="Path")
    expect(paths.nth(1)).to_have_value("$.data.name")
    paths.nth(1).fill("$.data.v")
    expect(web.card("Preview")).to_contain_text('"name": "v2"')
    web.next_step("Pre-check")
    launch(web)

    def wait_for(table, rows):
        node.process.wait_until(lambda: target.sql(f"SELECT * FROM {table} ORDER BY id") == rows, f"rows in {table}")

    wait_for("people", [(2, "v2"), (3, "v3")])
    web.expect_no_delay()
    web.open_tab("Settings")
    expect(web.card("Options")).to_contain_text(re.compile(f"{topic}.*canal_json", re.S))
    expect(web.card("Job file")).to_contain_text("$.data.v")
    assert APPLY_PASSWORD not in web.page.content()

    web.press("Modify objects")
    web.main.get_by_role("checkbox", name="other").check()
    web.next_step("Mapping")
    web.main.get_by_text(f"{target.name}.other", exact=True).first.click()
    map_from("other")
    web.next_step("Pre-check")
    web.press("Apply")
    expect(web.card("History of changes")).to_contain_text("Version 2")
    node.process.wait_until(lambda: node.api("GET", job_path("from kafka"))["settled"], "the change")
    update = canal("UPDATE", {"id": 2, "v": "new"}, old=[{"v": "v2"}])
    kafka.produce(topic, [update, *canal_inserts(8, table="other")])
    wait_for("other", [(8, "v8")])
    wait_for("people", [(2, "new"), (3, "v3")])


def test_every_kind_of_selection_reaches_kafka_and_a_file(web, db, make_mysql, kafka, tmp_path):
    # "All objects" on the shared server would take in other tests' tables.
    shop = stocked(make_mysql().database(db.name))
    web.press("Create job")
    web.fill(web.main, {"Name": shop.name})
    web.fill(web.card("Source"), source_login(shop))
    web.fill(web.card("Target"), {"Type": "Kafka", "Brokers": kafka.bootstrap, "Topic": shop.name + ".${table_name}"})
    web.press("Add another target")
    web.fill(web.card("Target 2"), {"Type": "File", "File": tmp_path / "out.jsonl"})
    web.next_step("Objects")

    def preview(way, choose, table):
        web.main.get_by_role("radio", name=way).check()
        choose()
        web.next_step("Mapping")
        web.fill(web.main, {"Only this database.table": f"{shop.name}.{table}"})
        expect(web.card("Preview")).to_contain_text(f'"v": "{table}"')
        web.press("Back")
        expect(web.main.get_by_role("radio", name=way)).to_be_checked()

    preview("All objects", lambda: None, "notes")
    preview("By pattern", lambda: web.fill(web.main, {"table-pattern": rf"{shop.name}\.o.*"}), "orders")
    preview("Whole databases", web.main.get_by_role("checkbox", name=shop.name, exact=True).check, "items")
    web.next_step("Mapping")
    web.press("Add Columns")
    web.fill(web.card("Columns"), {"Mask": "v"})
    expect(web.card("Preview")).to_contain_text('"v": "****"')
    web.next_step("Pre-check")
    launch(web)
    masked = [{"id": 1, "v": "****"}, {"id": 18446744073709551615, "v": "****"}]
    assert [change["after"] for change in changes_of(kafka.wait_for_records(f"{shop.name}.notes", 2))] == masked
    wait_until(lambda: (tmp_path / "out.jsonl").read_text().count("\n") == 6, "the file's records")
    assert [change["after"] for change in parse_lines((tmp_path / "out.jsonl").read_text())] == masked * 3


def test_a_pasted_job_is_skipped_limited_repaired_and_edited(web, node, shop, target, make_job):
    target.sql("CREATE TABLE orders (id BIGINT UNSIGNED PRIMARY KEY, v VARCHAR(255), CHECK (v <> 'bad'))")
    job = make_job(shop.source("orders") | {"startup.mode": "initial"}, jdbc(target), env={"job.name": "pasted"})
    job.write()
    text = job.path.read_text()
    web.expected_failures.add("400")
    web.press("Paste a job file")
    web.fill(web.main, {"Job file": text.replace("hostname", "hostnam")})
    web.press("Launch")
    expect(web.main.get_by_role("alert")).to_contain_text(re.compile(r"job.conf:\d+:.*hostnam.*hostname"))
    web.fill(web.main, {"Job file": text})
    web.press("Launch")
    web.expect_state("Running")
    wait_until_same(node.process, shop, target, "orders")

    shop.sql("INSERT orders VALUES (2, 'bad'); INSERT orders VALUES (3, 'good')")
    web.expect_state("Failed")
    web.press("Alerts", web.page.get_by_role("navigation", name="Sections"))
    web.press("pasted", web.row("Failure"))
    web.press("Skip this change")
    web.confirm("Skip")
    web.expect_state("Running")
    web.open_tab("Dead letters")
    web.press("View")
    expect(web.dialog).to_contain_text('"v": "bad"')
    web.confirm("Close")

    target.sql("ALTER TABLE orders DROP CHECK orders_chk_1")
    web.open_tab("Comparisons")
    web.press("Compare now")
    web.press("Details", web.row("Differs"))
    expect(web.dialog).to_contain_text('missing {"id":2}')
    web.confirm("Close")
    web.press("Compare and repair")
    web.confirm("Repair")
    expect(web.row("Equal")).to_be_visible()
    wait_until_same(node.process, shop, target, "orders")

    target.sql("UPDATE orders SET v = 'spoilt'")
    web.open_tab("Tables")
    web.press(f"Copy {shop.name}.orders again")
    web.confirm("Copy again")
    wait_until_same(node.process, shop, target, "orders")
    web.open_tab("Comparisons")

    def save(values, button, told):
        web.fill(web.main, values)
        web.press(button)
        expect(web.page.locator("#toasts")).to_contain_text(told)

    save({"Compare every (minutes)": 90}, "Save schedule", "schedule")
    assert node.api("GET", "/jobs/pasted/comparison-schedule")["every_seconds"] == 5400
    web.open_tab("Alerts")
    save({"Delay over (seconds)": 45}, "Save alerts", "alerts")
    assert node.api("GET", "/jobs/pasted/alerts")["rules"]["lag_seconds"] == 45
    web.open_tab("Settings")
    save({"Rows a second": 500, "MiB a second": 1.5}, "Apply limits", "limits")
    assert node.status("pasted")["limits"] == {"rows_per_second": 500, "bytes_per_second": 1572864}

    # Neither editor changes a job by merely holding it, its secrets included.
    web.press("Edit file")
    web.press("Apply")
    expect(web.page.locator("#toasts")).to_have_text("Nothing has changed.")
    document = node.api("GET", "/jobs/pasted/definition")["document"]
    web.visit("/jobs/pasted/edit")
    for step in ("Objects", "Mapping", "Pre-check"):
        web.next_step(step)
    web.press("Apply")
    web.expect_state("Running")
    assert node.api("GET", "/jobs/pasted/definition")["document"] == document
    shop.sql("DELETE FROM orders WHERE id = 1")
    wait_until_same(node.process, shop, target, "orders")
