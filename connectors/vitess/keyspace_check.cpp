#include "connectors/vitess/keyspace_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "connectors/vitess/schema/keyspace_schema.h"
#include "model/clock.h"
#include "model/text.h"

namespace millrace::vitess {
namespace {

std::string check_row_images(Keyspace& keyspace, const Vgtid& vgtid) {
  for (const std::string& shard : keyspace.shards()) {
    if (!vgtid.contains(shard)) continue;
    for (const auto& row : keyspace.ask(
             shard, "SHOW GLOBAL VARIABLES WHERE variable_name IN ('binlog_row_image', 'binlog_row_value_options')")) {
      const std::string wanted = row.at(0) == "binlog_row_image" ? "FULL" : "";
      if (row.at(1) == wanted) continue;
      throw Failure(Fault::blocked,
                    fmt::format("shard {} has {} = {}, and Vitess sends what its binlog then lacks as NULL", shard,
                                row[0], row[1]),
                    fmt::format("set {} = '{}' on every shard", row[0], wanted));
    }
  }
  return "every shard logs whole rows";
}

/// Only at a first start, since a table may be dropped later.
void require_named_tables(const KeyspaceSchema& schema) {
  const Selection& selection = schema.selection();
  std::set<std::string> named = selection.tables;
  for (const auto& [table, declared] : selection.declared) named.insert(table);
  for (const std::string& table : named) {
    const TableName name{selection.keyspace, table};
    if (!selection.contains(name) || schema.announced().find(name)) continue;
    throw Failure(Fault::blocked, fmt::format("there is no table {}", name.dotted()), "correct its name, or create it");
  }
}

bool declares_otherwise(const Selection& file, const Selection& stored) {
  return !std::ranges::equal(file.declared, stored.declared, [](const auto& left, const auto& right) {
    const bool is_looked_up = !left.second.metadata_id.empty();
    return is_looked_up ? left.first == right.first && left.second.metadata_id == right.second.metadata_id
                        : left == right;
  });
}

}  // namespace

std::vector<TablePtr> check_keyspace(Keyspace& keyspace, const Mark& start, bool is_first, Report& report) {
  const Vgtid vgtid = Bookmark::decode(start.head.position).vgtid;
  report.attempt("row images", [&] { return check_row_images(keyspace, vgtid); });
  KeyspaceSchema schema(keyspace, start.entries, vgtid);
  std::vector<TablePtr> tables;
  report.attempt("tables", [&] {
    // From a past position, the log may yet create them.
    if (is_first && keyspace.config().start != Start::specific) require_named_tables(schema);
    schema.require_no_cascades(schema.announced());
    tables = schema.tables();
    return fmt::format("{} selected", tables.size());
  });
  if (schema.announced().tables().empty() && !report.failed()) {
    report.warn("tables", "none of the selected tables exists at the job's position", "check the job's tables");
  }
  if (declares_otherwise(keyspace.config().selection, schema.selection())) {
    report.warn("schema", "the job file declares other tables than the job began with, and the job keeps those",
                "to take up the new ones, run `millrace resnapshot`, or `millrace state set` with the present VGTID");
  }
  return tables;
}

Headroom binlog_headroom(Keyspace& keyspace, std::string_view position) {
  constexpr double endless = std::numeric_limits<double>::infinity();
  const Bookmark bookmark =
      position.empty() ? Bookmark{.vgtid = keyspace.newest_position()} : Bookmark::decode(position);
  const int64_t now = milliseconds_now() / 1000;
  Headroom least{endless, endless, "the shards drop no binlog by its age",
                 "raise binlog_expire_logs_seconds on the shards, or let the job catch up"};
  for (const auto& [shard, newest] : keyspace.newest_after(bookmark.vgtid)) {
    const TextRows setting = keyspace.ask(shard, "SHOW GLOBAL VARIABLES LIKE 'binlog_expire_logs_seconds'");
    const int64_t kept = setting.empty() ? 0 : parse_number<int64_t>(setting[0].at(1)).value_or(0);
    const auto read = bookmark.vgtid.find(shard);
    const bool is_level = bookmark.time == 0 || (read != bookmark.vgtid.end() && includes(read->second, newest));
    const auto left = static_cast<double>(std::max<int64_t>(kept - (is_level ? 0 : now - bookmark.time), 0));
    if (kept == 0 || left >= least.seconds_left) continue;
    least.seconds_left = left;
    least.seconds_kept = static_cast<double>(kept);
    least.detail =
        fmt::format("shard {} keeps its binlog for {} s, of which about {:.0f} s are left", shard, kept, left);
  }
  return least;
}

}  // namespace millrace::vitess
