#include "connectors/mysql/server_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "connectors/mysql/binlog/binlog_dump.h"
#include "model/text.h"

namespace millrace {
namespace {

void check_row_settings(const MysqlServer& server, Report& report) {
  if (const std::string_view format = server.variable("binlog_format"); format == "ROW") {
    report.pass("binlog format", "ROW");
  } else {
    report.fail("binlog format", fmt::format("binlog_format is {}, so changes are logged without their rows", format),
                server.how_to_set("binlog_format = 'ROW'") + "; then let every client connect again");
  }
  if (const std::string_view image = server.variable("binlog_row_image"); image != "FULL") {
    const std::string remedy = server.how_to_set("binlog_row_image = 'FULL'");
    if (server.is_mariadb()) {
      report.fail(
          "row images",
          fmt::format("binlog_row_image is {}, so MariaDB does not log that REPLACE resets the columns it omits",
                      image),
          remedy);
    } else {
      report.warn("row images",
                  fmt::format("binlog_row_image is {}, so records lack the columns that are not logged", image),
                  remedy);
    }
  }
  if (server.variable("binlog_checksum") == "NONE") {
    report.warn("checksums", "binlog_checksum is NONE, so damage to the binlog may go unnoticed",
                server.how_to_set("binlog_checksum = 'CRC32'"));
  }
}

/// A replica that keeps what it replicates out of its binlog would look like a quiet server.
void check_replica(MysqlServer& server, Report& report) {
  if (!server.replicates_unlogged()) return;
  report.fail(
      "replica", "the server is a replica that does not log the changes it replicates",
      "restart it with log_replica_updates (log_slave_updates on MariaDB and before 8.0.26), or read from its source");
}

/// Grants may come through roles, so they are tried and not read.
std::string try_grants(MysqlServer& server) {
  BinlogDump(server, {server.log_end().file}, std::nullopt).fetch();
  return "REPLICATION CLIENT and REPLICATION SLAVE";
}

bool lists(std::string_view names, std::string_view name) {
  const std::vector<std::string_view> listed = split(names, ',');
  return std::ranges::find(listed, name) != listed.end();
}

}  // namespace

void check_server(MysqlServer& server, std::optional<uint32_t> server_id, Report& report) {
  if (server.variable("log_bin") != "ON") {
    report.fail("binlog", "the server writes no binlog: log_bin is OFF",
                "restart it with log_bin set and without skip-log-bin; on a managed server, turn the binlog on in "
                "the provider's settings");
    // So that one restart mends all.
    check_row_settings(server, report);
    return;
  }
  report.pass("binlog",
              server.has_gtids() ? "on, with GTIDs" : "on, without GTIDs: the position holds on this server only");
  check_row_settings(server, report);
  if (report.attempt("grants", [&] { return try_grants(server); })) check_replica(server, report);
  if (server_id && std::to_string(*server_id) == server.variable("server_id")) {
    report.fail("server-id", fmt::format("server-id {} is the server's own", *server_id),
                "remove server-id from the job");
  }
}

void check_log_filter(MysqlServer& server, const std::vector<TablePtr>& tables, Report& report) {
  if (server.variable("log_bin") != "ON") return;
  const auto [only, ignored] = server.log_filter();
  std::set<std::string> databases;
  for (const TablePtr& table : tables) databases.insert(table->name.database);
  for (const std::string& database : databases) {
    if (only.empty() ? !lists(ignored, database) : lists(only, database)) continue;
    report.fail("binlog filter", fmt::format("the server keeps changes to the database {} out of its binlog", database),
                "restart it without binlog-do-db and binlog-ignore-db, or leave that database out of the job");
  }
}

void require_complete_log(MysqlServer& server) {
  Report report;
  check_row_settings(server, report);
  check_replica(server, report);
  for (const Finding& finding : report.findings()) {
    if (finding.verdict != Verdict::fail) continue;
    throw Failure(Fault::blocked, finding.detail, finding.remedy).at("MySQL at " + server.endpoint().address());
  }
}

}  // namespace millrace
