"""The file sink through crashes, full disks and other people's writes."""

import contextlib
import os
import random
import shutil
import subprocess
import time

import pytest

from rig import changes_of, local_file, parse_lines, replay
from rig.workload import CHURN_TABLE, churn, fill


@pytest.fixture
def job(db, make_job):
    """Has delivered row 1."""
    db.sql(CHURN_TABLE)
    job = make_job(db.source())
    job.run()
    db.sql("INSERT INTO t VALUES (1, 0)")
    job.run()
    return job


def ids(changes):
    return [change["after"]["id"] for change in changes]


def append(job, text):
    with job.output.open("ab") as file:
        file.write(text)


def crash(job):
    job.start().kill()


def test_twenty_kills_leave_every_change_once(db, make_job):
    db.sql(CHURN_TABLE)
    job = make_job(db.source())
    job.run()
    chance = random.Random(1)
    with churn(db):
        for kill in range(20):
            process = job.start(wait=kill % 4 != 0)
            time.sleep(chance.uniform(0, 0.25))
            assert process.running, process.describe()
            process.kill()
    job.run()
    assert len(job.changes()) > 1000
    replay(job.changes()).assert_matches(db)


def test_a_full_disk_loses_nothing(db, job):
    for first in range(2, 40_000, 4000):
        fill(db, "t", 4000, first=first)
    failed = job.run(status=1, wrapper=["prlimit", "--fsize=3000000"])
    assert "File too large" in failed.stderr and "free some space" in failed.stderr
    assert job.output.read_bytes().endswith(b"}\n") and len(job.changes()) % 4000 == 1
    job.run()
    replay(job.changes()).assert_matches(db)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can mount a small disk")
@pytest.mark.parametrize("sink", ["file", "kafka"])
def test_a_full_state_folder_loses_nothing(db, make_job, cleanup, request, sink):
    db.sql(CHURN_TABLE)
    kafka = request.getfixturevalue("kafka") if sink == "kafka" else None
    job = make_job(db.source(), kafka.sink(db.name) if kafka else local_file())
    job.state_dir.mkdir(parents=True)
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", job.state_dir], check=False).returncode:
        pytest.skip("this machine allows no mounts")
    cleanup.callback(subprocess.run, ["umount", "--lazy", job.state_dir], check=True)
    process = job.start()
    with churn(db):
        with contextlib.suppress(OSError):
            (job.state_dir / "filler").write_bytes(bytes(2 << 20))
        assert process.wait() == 1 and "No space left" in process.stderr
    (job.state_dir / "filler").unlink()
    job.run()
    replay(changes_of(kafka.read(db.name)) if kafka else job.changes()).assert_matches(db)


def test_it_appends_to_what_is_there(db, make_job):
    db.sql(CHURN_TABLE)
    job = make_job(db.source())
    job.output.write_bytes(b"notes without a line end")
    job.run()
    db.sql("INSERT INTO t VALUES (1, 0)")
    job.run()
    first, rest = job.output.read_bytes().split(b"\n", 1)
    assert first == b"notes without a line end" and ids(parse_lines(rest)) == [1]


@pytest.mark.parametrize("crashed", [False, True])
def test_text_added_between_runs_is_kept(db, job, crashed):
    if crashed:
        crash(job)
    append(job, b'{"note":"mine"}\n')
    db.sql("INSERT INTO t VALUES (2, 0)")
    job.run()
    assert [line.get("note") or line["after"]["id"] for line in job.changes()] == [1, "mine", 2]


def test_text_added_while_it_runs_is_kept(db, job):
    job.start()
    append(job, b'{"note":"mine"}\n')
    db.sql("INSERT INTO t VALUES (2, 0)")
    assert [line.get("note") or line["after"]["id"] for line in job.wait_for_changes(3)] == [1, "mine", 2]


def test_a_torn_last_record_is_cut(db, job):
    crash(job)
    append(job, b'{"operation":"insert","data')
    db.sql("INSERT INTO t VALUES (2, 0)")
    job.run()
    assert ids(job.changes()) == [1, 2]


@pytest.mark.parametrize(
    "options",
    [
        *({"format": name} for name in ("change_json", "json", "canal_json", "debezium_json", "maxwell_json")),
        {"format": "debezium_json", "debezium": {"value.converter.schemas.enable": False}},
    ],
)
def test_uncommitted_records_of_every_format_and_kind_are_cut(db, make_job, options):
    job = make_job(db.source() | {"startup.mode": "initial"}, local_file(**options))
    crash(job)
    before = shutil.copytree(job.state_dir, job.folder / "state before")
    db.sql(f"{CHURN_TABLE}; INSERT INTO t VALUES (1, 0); UPDATE t SET v = 1; DELETE FROM t; TRUNCATE t")
    db.sql(f"DROP DATABASE {db.name}; CREATE DATABASE {db.name}")
    job.run()
    lines = job.output.read_bytes().splitlines()
    append(job, lines[1][:30])
    shutil.rmtree(job.state_dir)
    assert "already holds records" in job.run(status=5).stderr

    shutil.rmtree(job.state_dir)
    before.rename(job.state_dir)
    job.run()
    assert len(job.changes()) == len(lines) == 6


@pytest.mark.parametrize("ours", [b'{"operation":"insert","data', b""])
def test_a_mixed_tail_is_left_for_a_person(db, job, ours):
    crash(job)
    committed = job.output.read_bytes()
    # A record that the job has already committed cannot be part of its uncommitted tail.
    append(job, ours + committed)
    assert f"truncate -s {len(committed)}" in job.run(status=5).stderr
    assert job.output.read_bytes() == committed + ours + committed


@pytest.mark.parametrize("replacement", [None, b"", b"x" * 1000 + b"\n"])
def test_lost_output_stops_the_job_until_a_person_accepts_it(db, job, replacement):
    job.output.unlink()
    if replacement is not None:
        job.output.write_bytes(replacement)
    db.sql("INSERT INTO t VALUES (2, 0)")
    assert "shortened, replaced or edited" in job.run(status=5).stderr
    job.command("state set")
    job.run()
    assert ids(parse_lines(job.output.read_bytes().removeprefix(replacement or b""))) == [2]


def test_a_file_that_is_moved_away_stops_the_job(db, job):
    process = job.start()
    moved = job.output.rename(job.folder / "moved")
    db.sql("INSERT INTO t VALUES (2, 0)")
    assert process.wait() == 5 and "moved or deleted" in process.stderr
    moved.rename(job.output)
    job.run()
    assert ids(job.changes()) == [1, 2]


def test_lost_state_does_not_start_over_unasked(db, job):
    shutil.rmtree(job.state_dir)
    assert "state reset" in job.run(status=5).stderr
    job.command("state reset")
    job.run()
    db.sql("INSERT INTO t VALUES (2, 0)")
    job.run()
    replay(job.changes()).assert_matches(db)


def test_two_jobs_cannot_share_a_file(db, job, make_job):
    job.start()
    assert "another job or sink" in make_job(db.source(), local_file(job.output)).run(status=5).stderr


def test_an_edited_path_can_take_over_in_the_middle_of_a_copy(db, make_job):
    db.sql(CHURN_TABLE)
    fill(db, "t", 3000)
    job = make_job(db.source() | {"startup.mode": None}, env={"read_limit.rows_per_second": 1000})
    process = job.start()
    job.wait_for_changes(100)
    assert process.stop() == 0
    job.env.pop("read_limit.rows_per_second")
    job.sinks = [local_file("new/folder/other.jsonl")]
    assert f"--from 'LocalFile {job.output}'" in job.run(status=3).stderr
    job.command("state set", "--sink", "LocalFile new/folder/other.jsonl", "--from", f"LocalFile {job.output}")
    job.run()
    replay(job.changes() + parse_lines((job.folder / "new/folder/other.jsonl").read_bytes())).assert_matches(db)


def test_an_older_copy_of_the_state_doubles_nothing(db, job):
    backup, length = shutil.copytree(job.state_dir, job.folder / "backup"), job.output.stat().st_size
    db.sql("INSERT INTO t VALUES (2, 0)")
    job.run()
    shutil.rmtree(job.state_dir)
    backup.rename(job.state_dir)
    assert f"truncate -s {length}" in job.run(status=5).stderr
    os.truncate(job.output, length)
    job.run()
    assert ids(job.changes()) == [1, 2]


def test_copying_some_tables_again_does_not_hide_lost_output(job):
    job.output.unlink()
    assert "shortened, replaced or edited" in job.command("resnapshot", "--tables", "t", status=5).stderr


def test_a_drop_that_gets_no_ddl_record_is_a_truncate(db, job):
    job.sinks = [local_file(job.output, **{"schema-changes.behavior": "ignore"})]
    db.sql(f"DROP TABLE t; {CHURN_TABLE}; INSERT INTO t VALUES (1, 5)")
    job.run()
    replay(job.changes()).assert_matches(db)


def test_a_bare_row_keeps_its_key_under_partial_images(db, make_job):
    db.sql(f"{CHURN_TABLE}; INSERT INTO t VALUES (1, 0)")
    job = make_job(db.source(), local_file(format="json"))
    job.run()
    db.sql("SET binlog_row_image = MINIMAL; UPDATE t SET v = 7")
    job.run()
    assert [line["row"] for line in job.changes()] == [{"id": 1, "v": 7}]


def test_each_of_two_edited_paths_needs_a_choice(db, make_job):
    job = make_job(db.source(), local_file("a"), local_file("b"))
    job.run()
    job.sinks = [local_file("c"), local_file("d")]
    for name in "cd":
        assert f'"LocalFile {name}" is new' in job.run(status=3).stderr
        job.command("state reset", "--sink", f"LocalFile {name}")
    job.run()


def test_a_folder_as_the_path_fails_the_precheck(db, make_job, tmp_path):
    assert "not a regular file" in make_job(db.source(), local_file(tmp_path)).run(status=3).stderr
