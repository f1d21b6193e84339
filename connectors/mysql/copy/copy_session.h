#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "codecs/binlog/binlog_position.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/server.h"
#include "model/buffer.h"

struct MYSQL_RES;  // NOLINT(readability-identifier-naming)

namespace millrace {

/// A connection that reads a table's rows, on the very server that the binlog comes from. Used by one thread; calls
/// throw MysqlFailure, also when `stop` fires.
class CopySession {
 public:
  CopySession(const MysqlServer& server, const std::stop_token& stop, std::chrono::seconds longest_silence);
  ~CopySession();

  /// A commit is in the binlog a moment before a read can see it. Waits until a new read sees all that precedes
  /// `position`; returns false if the server gives no way to tell, and so reads must take locks.
  bool wait_until_visible(const BinlogPosition& position);

  /// The end of a SELECT that share-locks its rows. Where the server can, it fails rather than waits for a lock, and so
  /// cannot make a writer the victim of a deadlock.
  std::string_view share_lock_without_waiting();

  void select(const std::string& sql);
  /// Appends the next row as ResultPlan reads it; false after the last.
  bool fetch(Buffer& rows);
  /// While a result has unread rows, the session is good for nothing else.
  [[nodiscard]] bool mid_result() const { return result_ != nullptr; }

  BinlogOffset log_end();
  /// The end of a SELECT after which the server notes the end of its log, with no round trip between the two. After the
  /// last row, `noted_log_end` must take that.
  [[nodiscard]] std::string then_note_log_end() const;
  BinlogOffset noted_log_end();
  MysqlConnection& connection() { return server_.session().connection(); }

 private:
  bool wait_for_commits_in_flight();
  void wait_until(const std::function<bool()>& visible) const;

  MysqlServer server_;
  unsigned long connection_id_;
  std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> result_;
  std::optional<BinlogOffset> visible_up_to_;
  bool shows_commit_locks_ = true;
};

/// Whether a read failed for a reason that the next try is likely not to meet, and the connection is still good.
bool is_worth_reading_again(const MysqlFailure& failure);

}  // namespace millrace
