#include "connectors/mysql/copy/copy_session.h"

#include <fmt/core.h>
#include <mysql/mysql.h>
#include <mysql/mysqld_error.h>

#include <algorithm>
#include <thread>

#include "codecs/result/result_plan.h"
#include "model/text.h"

namespace millrace {
namespace {

MysqlEndpoint for_copying(MysqlEndpoint endpoint, std::chrono::milliseconds longest_silence) {
  endpoint.read_timeout = std::max(endpoint.read_timeout, longest_silence);
  endpoint.client_flags |= CLIENT_MULTI_STATEMENTS;
  return endpoint;
}

}  // namespace

CopySession::CopySession(const MysqlServer& server, const std::stop_token& stop, std::chrono::seconds longest_silence)
    : server_(for_copying(server.endpoint(), longest_silence), stop),
      connection_id_(mysql_thread_id(connection().handle())),
      result_(nullptr, mysql_free_result) {
  if (server_.identity() != server.identity()) {
    throw Failure(Fault::transient, server.endpoint().address() + " now leads to another server");
  }
  connection().query(fmt::format(
      "SET {}, sql_mode = 'ALLOW_INVALID_DATES', net_write_timeout = 86400, wait_timeout = 86400, "
      "lock_wait_timeout = 10, innodb_lock_wait_timeout = 10 /*!80003 , information_schema_stats_expiry = 0 */",
      ResultPlan::session_settings));
  connection().query("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
}

CopySession::~CopySession() {
  // Else the library would read the result to its end.
  if (mid_result()) connection().cut();
}

BinlogOffset CopySession::log_end() {
  BinlogOffset end = server_.log_end();
  // A new connection has none of this session's settings, and may lead elsewhere.
  if (mysql_thread_id(connection().handle()) != connection_id_) {
    throw Failure(Fault::transient, "a connection to " + server_.endpoint().address() + " was lost during the copy");
  }
  return end;
}

std::string CopySession::then_note_log_end() const {
  return fmt::format("; {}", server_.log_status_sql());
}

BinlogOffset CopySession::noted_log_end() {
  return server_.log_end_in(connection().next_rows());
}

bool CopySession::wait_until_visible(const BinlogPosition& position) {
  if (visible_up_to_ && position.place <= *visible_up_to_) return true;
  if (server_.is_mariadb()) {
    wait_until([&] {
      const auto status = connection().query("SHOW STATUS LIKE 'binlog\\_snapshot\\_%'");
      return BinlogOffset{status.at(0).at(1), parse_number<uint64_t>(status.at(1).at(1)).value_or(0)} >= position.place;
    });
  } else if (position.gtids) {
    const std::string sql =
        fmt::format("SELECT GTID_SUBSET({}, @@GLOBAL.gtid_executed)", quote_text(position.gtids->text()));
    wait_until([&] { return connection().query(sql).at(0).at(0) == "1"; });
  } else if (!wait_for_commits_in_flight()) {
    return false;
  }
  visible_up_to_ = position.place;
  return true;
}

// A session holds the COMMIT lock from before it writes to the binlog until its changes are visible.
bool CopySession::wait_for_commits_in_flight() {
  // This query's own lock shows that the server records locks at all.
  const auto locks = [&] {
    return connection().query(
        "SELECT OBJECT_TYPE, OWNER_THREAD_ID, OWNER_EVENT_ID FROM performance_schema.metadata_locks WHERE OBJECT_NAME "
        "= 'metadata_locks' OR OBJECT_TYPE = 'COMMIT' AND LOCK_TYPE = 'INTENTION_EXCLUSIVE' AND LOCK_STATUS = "
        "'GRANTED'");
  };
  if (!shows_commit_locks_) return false;
  std::vector<MysqlConnection::Row> commits;
  try {
    commits = locks();
  } catch (const MysqlFailure& failure) {
    if (failure.fault() == Fault::transient) throw;
  }
  shows_commit_locks_ = std::erase_if(commits, [](const auto& row) { return row.at(0) != "COMMIT"; }) > 0;
  if (!shows_commit_locks_ || commits.empty()) return shows_commit_locks_;
  wait_until([&] {
    const auto now = locks();
    std::erase_if(commits, [&](const auto& row) { return std::ranges::find(now, row) == now.end(); });
    return commits.empty();
  });
  return true;
}

void CopySession::wait_until(const std::function<bool()>& visible) const {
  constexpr std::chrono::microseconds longest_pause{50'000};
  for (std::chrono::microseconds pause{100}; !visible(); pause = std::min(pause * 2, longest_pause)) {
    if (server_.stop().stop_requested()) throw Failure(Fault::transient, "the copy was stopped");
    std::this_thread::sleep_for(pause);
  }
}

std::string_view CopySession::share_lock_without_waiting() {
  if (server_.is_mariadb()) return " LOCK IN SHARE MODE /*M!100300 NOWAIT */";
  return connection().version() >= 80001 ? " FOR SHARE NOWAIT" : " LOCK IN SHARE MODE";
}

void CopySession::select(const std::string& sql) {
  if (mysql_real_query(connection().handle(), sql.data(), sql.size()) == 0) {
    result_.reset(mysql_use_result(connection().handle()));
  }
  if (!result_) throw connection().last_failure();
}

bool CopySession::fetch(Buffer& rows) {
  if (const char* const* values = mysql_fetch_row(result_.get())) {
    ResultPlan::append_row({values, mysql_num_fields(result_.get())}, mysql_fetch_lengths(result_.get()), rows);
    return true;
  }
  result_.reset();
  if (mysql_errno(connection().handle()) != 0) throw connection().last_failure();
  return false;
}

bool is_worth_reading_again(const MysqlFailure& failure) {
  return failure.code() == ER_TABLE_DEF_CHANGED || failure.code() == ER_LOCK_WAIT_TIMEOUT ||
         failure.code() == ER_LOCK_DEADLOCK || failure.code() == ER_LOCK_NOWAIT;
}

}  // namespace millrace
