"""Mistakes that a maintainer could make, each with a test of the ordinary suite that must notice it."""

from typing import NamedTuple


class PlantedFault(NamedTuple):
    file: str
    right: str
    wrong: str
    test: str


_CRASH = "test_faults.py::test_a_crash_at_each_point"
_TARGET_WRITER = "connectors/mysql/target/target_writer.cpp"
_CHUNKS = "connectors/mysql/copy/chunked_copy.cpp"

PLANTED_FAULTS = {
    "mark-before-its-rows": PlantedFault(
        _TARGET_WRITER,
        "marks_.write(session.connection(), uncommitted_",
        "marks_.write(schema_session_.connection(), uncommitted_",
        f"{_CRASH}[jdbc]",
    ),
    "rows-before-their-mark": PlantedFault(
        _TARGET_WRITER,
        'crash_point("mysql.before_mark");',
        'session.commit(); session.checkpoint(false); crash_point("mysql.before_mark");',
        "test_faults.py::test_rows_without_a_key_commit_with_their_mark",
    ),
    "kafka-mark-in-its-own-transaction": PlantedFault(
        "connectors/kafka/kafka_writer.cpp",
        "sender_.end_part();",
        "sender_.end_part(); producer_.commit(); producer_.begin();",
        f"{_CRASH}[kafka]",
    ),
    "file-not-cut-back": PlantedFault(
        "connectors/file/file_writer.cpp",
        "if (written_ < file_.size()) file_.truncate(written_);",
        "written_ = file_.size();",
        f"{_CRASH}[file]",
    ),
    "file-not-synced": PlantedFault(
        "connectors/file/file_writer.cpp",
        "file_.sync();",
        "",
        "test_faults.py::test_a_power_cut_after_each_stored_mark",
    ),
    "mysql-fence-skipped": PlantedFault(
        "connectors/mysql/target/target_marks.cpp",
        "AND fence = {}",
        "AND 0 < {}",
        "test_faults.py::test_a_writer_whose_sessions_outlive_a_takeover_is_fenced",
    ),
    "kafka-fence-skipped": PlantedFault(
        "connectors/kafka/kafka_writer.cpp",
        "config.transaction_prefix, request.job,",
        "config.transaction_prefix, std::chrono::steady_clock::now().time_since_epoch().count(),",
        "test_kafka_exactly_once.py::test_a_second_process_takes_over_and_the_first_stops",
    ),
    "commit-inside-a-transaction": PlantedFault(
        "state/delivery.cpp",
        "uncommitted_ && between_transactions_ &&",
        "uncommitted_ &&",
        "test_mirror_random.py::test_the_total_of_transfers_never_varies",
    ),
    "ddl-step-repeated": PlantedFault(
        "connectors/mysql/target_schema/ddl_runner.cpp",
        "if (i == last.step && last.witnessed && *last.witnessed != fingerprint) continue;",
        "",
        "test_target_ddl.py::test_ddl_is_applied_once_though_the_job_dies_after_each_statement",
    ),
    "chunk-edge-dropped": PlantedFault(
        "connectors/mysql/copy/copy_key.cpp",
        "if (!after && i + 1 == parts_.size()) relation += '=';",
        "",
        f"{_CRASH}[file]",
    ),
    "stale-row-left-in-a-chunk": PlantedFault(
        _CHUNKS,
        "due.states().contains(key) ? Fate::drop : Fate::keep",
        "Fate::keep",
        "test_snapshot.py::test_any_key_under_writes",
    ),
    "key-crosses-the-frontier-as-an-update": PlantedFault(
        _CHUNKS,
        "return is_copied ? Fate::only_after : Fate::only_before;",
        "return Fate::keep;",
        "test_snapshot.py::test_any_key_under_writes",
    ),
    "chunk-read-before-commits-show": PlantedFault(
        "connectors/mysql/copy/table_reads.cpp",
        "session.wait_until_visible(request.since)",
        "true",
        "test_snapshot.py::test_kills_ddl_and_commits_that_are_slow_to_show",
    ),
    "xa-prepare-forgotten-at-a-restart": PlantedFault(
        "connectors/mysql/binlog/prepared_transactions.cpp",
        "return read_again(found.mapped());",
        "return HeldTransaction(*spill_);",
        "test_transactions.py::test_xa_rows_appear_once_at_the_commit",
    ),
    "aborted-kafka-records-read": PlantedFault(
        "connectors/kafka/client/consumer.cpp",
        '"read_committed"',
        '"read_uncommitted"',
        "test_kafka_source.py::test_a_bounded_run_ends_past_aborted_records_and_before_open_ones",
    ),
}
