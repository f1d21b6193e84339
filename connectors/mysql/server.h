#pragma once

#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "codecs/binlog/binlog_position.h"
#include "codecs/binlog/gtid_set.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/server_charsets.h"

namespace millrace {

/// What a source asks one server, besides its binlog. Used by one thread; calls throw Failure.
class MysqlServer {
 public:
  /// Connects. `stop` cuts this session, and every connection that is made from `endpoint()`.
  explicit MysqlServer(MysqlEndpoint endpoint, std::stop_token stop = {});

  [[nodiscard]] const MysqlEndpoint& endpoint() const { return session_.endpoint(); }
  [[nodiscard]] const std::stop_token& stop() const { return endpoint().stop; }
  [[nodiscard]] const std::string& identity() const { return endpoint().identity; }
  MysqlSession& session() { return session_; }
  CharsetCatalog& charsets() { return charsets_; }

  /// One of the global variables that matter to replication, as it was on connecting; empty if this server lacks it.
  [[nodiscard]] std::string_view variable(const std::string& name) const;
  [[nodiscard]] bool is_mariadb() const { return variable("version").find("MariaDB") != std::string_view::npos; }
  [[nodiscard]] bool has_gtids() const { return is_mariadb() || variable("gtid_mode") == "ON"; }
  /// Whether it takes the names of tables and databases in any case.
  [[nodiscard]] bool folds_names() const { return variable("lower_case_table_names") != "0"; }
  /// Whether it takes changes from another server and keeps them out of its own binlog.
  bool replicates_unlogged();
  /// How long a closed binlog file is kept; 0 for ever.
  [[nodiscard]] double retention_seconds() const;
  /// How to give a global variable a lasting value here, as an order.
  [[nodiscard]] std::string how_to_set(std::string_view assignment) const;

  BinlogOffset log_end();
  /// The statement that `log_end` sends, and what its rows say.
  [[nodiscard]] std::string_view log_status_sql() const;
  [[nodiscard]] BinlogOffset log_end_in(const std::vector<MysqlConnection::Row>& status) const;
  /// The end of each file, oldest first.
  std::vector<BinlogOffset> log_files();
  /// The databases that it logs, if only some, and those that it does not.
  struct LogFilter {
    std::string only;
    std::string ignored;
  };
  LogFilter log_filter();

  /// Those of `seen` that it does not have.
  GtidSet lacking(const GtidSet& seen);
  /// For MySQL: the transactions that a new read sees, and those that are in no file.
  GtidSet executed_gtids();
  GtidSet purged_gtids();
  /// For MariaDB: the transactions before a place between two.
  GtidSet gtids_at(const BinlogOffset& place);

 private:
  /// Never true of MariaDB.
  [[nodiscard]] bool since_mysql(unsigned long version) const { return mysql_version_ >= version; }
  [[nodiscard]] MysqlConnection::Row log_status_in(const std::vector<MysqlConnection::Row>& rows) const;
  GtidSet gtid_variable(std::string_view name);

  MysqlSession session_;
  ServerCharsets charsets_;
  std::map<std::string, std::string> variables_;
  unsigned long mysql_version_ = 0;
};

/// The first that answers. Throws the Failure of the last.
std::unique_ptr<MysqlServer> reach_first(const std::vector<MysqlEndpoint>& endpoints);

}  // namespace millrace
