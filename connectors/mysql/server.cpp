#include "connectors/mysql/server.h"

#include <fmt/core.h>

#include <utility>

#include "model/text.h"

namespace millrace {
namespace {

BinlogOffset offset_in(const MysqlConnection::Row& row) {
  return {row.at(0), parse_number<uint64_t>(row.at(1)).value_or(0)};
}

MysqlEndpoint stopped_by(std::stop_token stop, MysqlEndpoint endpoint) {
  endpoint.stop = std::move(stop);
  return endpoint;
}

template <typename Gtids>
Gtids understood(std::optional<Gtids> gtids, const MysqlEndpoint& endpoint) {
  if (gtids) return std::move(*gtids);
  throw Failure(Fault::blocked, fmt::format("MySQL at {} gives GTIDs that cannot be read", endpoint.address()),
                "report this with the server's version");
}

}  // namespace

MysqlServer::MysqlServer(MysqlEndpoint endpoint, std::stop_token stop)
    : session_(stopped_by(std::move(stop), std::move(endpoint))), charsets_(session_) {
  for (auto& row : session_.query(
           "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('log_bin', 'binlog_format', 'binlog_row_image', "
           "'binlog_row_metadata', 'binlog_checksum', 'gtid_mode', 'lower_case_table_names', 'server_id', 'version', "
           "'log_slave_updates', 'log_replica_updates', 'binlog_expire_logs_seconds', 'expire_logs_days', "
           "'binlog_expire_logs_auto_purge')")) {
    variables_[row.at(0)] = std::move(row.at(1));
  }
  if (!is_mariadb()) mysql_version_ = session_.connection().version();
}

std::string_view MysqlServer::variable(const std::string& name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? std::string_view() : found->second;
}

bool MysqlServer::replicates_unlogged() {
  if (variable("log_replica_updates") != "OFF" && variable("log_slave_updates") != "OFF") return false;
  // MariaDB's SHOW SLAVE STATUS needs a further grant.
  if (is_mariadb()) return session_.query("SHOW GLOBAL STATUS LIKE 'Slaves_running'").at(0).at(1) != "0";
  return !session_.query(since_mysql(80022) ? "SHOW REPLICA STATUS" : "SHOW SLAVE STATUS").empty();
}

double MysqlServer::retention_seconds() const {
  constexpr double seconds_per_day = 86'400;
  if (variable("binlog_expire_logs_auto_purge") == "OFF") return 0;
  const auto number = [&](const std::string& name) { return parse_number<uint32_t>(variable(name)).value_or(0); };
  const double seconds = number("binlog_expire_logs_seconds");
  return seconds > 0 ? seconds : number("expire_logs_days") * seconds_per_day;
}

std::string MysqlServer::how_to_set(std::string_view assignment) const {
  if (since_mysql(80000)) return fmt::format("SET PERSIST {}", assignment);
  return fmt::format("SET GLOBAL {}, and put that in the server's option file", assignment);
}

std::string_view MysqlServer::log_status_sql() const {
  return since_mysql(80200) ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS";
}

MysqlConnection::Row MysqlServer::log_status_in(const std::vector<MysqlConnection::Row>& rows) const {
  if (rows.empty()) {
    throw Failure(Fault::blocked, fmt::format("MySQL at {} writes no binlog", endpoint().address()),
                  "start the server with log_bin set");
  }
  return rows.front();
}

BinlogOffset MysqlServer::log_end() {
  return log_end_in(session_.query(log_status_sql()));
}

BinlogOffset MysqlServer::log_end_in(const std::vector<MysqlConnection::Row>& status) const {
  return offset_in(log_status_in(status));
}

MysqlServer::LogFilter MysqlServer::log_filter() {
  const MysqlConnection::Row status = log_status_in(session_.query(log_status_sql()));
  return {status.at(2), status.at(3)};
}

std::vector<BinlogOffset> MysqlServer::log_files() {
  std::vector<BinlogOffset> files;
  for (const auto& row : session_.query("SHOW BINARY LOGS")) files.push_back(offset_in(row));
  return files;
}

GtidSet MysqlServer::lacking(const GtidSet& seen) {
  if (!is_mariadb()) return seen.minus(executed_gtids());
  const std::string state = session_.query("SELECT @@GLOBAL.gtid_binlog_state").at(0).at(0);
  GtidSet rest = seen;
  rest.mariadb() = MariadbPosition(seen.mariadb().lacking_in(understood(parse_mariadb_state(state), endpoint())));
  return rest;
}

GtidSet MysqlServer::gtids_at(const BinlogOffset& place) {
  const std::string sql =
      fmt::format("SELECT IFNULL(BINLOG_GTID_POS({}, {}), 'none')", quote_text(place.file), place.offset);
  const std::string gtids = session_.query(sql).at(0).at(0);
  // The file has just been purged, or has passed 4 GiB and is about to be closed.
  if (gtids == "none") {
    throw Failure(Fault::transient,
                  fmt::format("MySQL at {} gives no GTIDs for {}", endpoint().address(), place.text()));
  }
  return understood(GtidSet::parse(gtids), endpoint());
}

GtidSet MysqlServer::executed_gtids() {
  return gtid_variable("gtid_executed");
}

GtidSet MysqlServer::purged_gtids() {
  return gtid_variable("gtid_purged");
}

GtidSet MysqlServer::gtid_variable(std::string_view name) {
  return understood(GtidSet::parse(session_.query(fmt::format("SELECT @@GLOBAL.{}", name)).at(0).at(0)), endpoint());
}

std::unique_ptr<MysqlServer> reach_first(const std::vector<MysqlEndpoint>& endpoints) {
  for (size_t i = 0;; ++i) {
    try {
      return std::make_unique<MysqlServer>(endpoints.at(i));
    } catch (const Failure&) {
      if (i + 1 == endpoints.size()) throw;
    }
  }
}

}  // namespace millrace
