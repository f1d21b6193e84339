#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>

#include "codecs/binlog/binlog_position.h"
#include "codecs/binlog/event.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/server.h"

struct MYSQL_RPL;  // NOLINT(readability-identifier-naming): the client library's name.

namespace millrace {

/// A connection on which a server sends its binlog, with a heartbeat each second that it has nothing. Calls throw
/// Failure: a transient one when the connection is lost or silent, or the server's stop token fires.
class BinlogDump {
 public:
  /// Starts at the event at `start`. Without a `server_id` it takes one that can evict no other reader.
  BinlogDump(const MysqlServer& server, const BinlogOffset& start, std::optional<uint32_t> server_id);
  /// For MySQL: sends only the transactions that are not in `seen`.
  BinlogDump(const MysqlServer& server, const GtidSet& seen);
  ~BinlogDump();

  /// The next event, verified, and valid until the next call.
  Event fetch();
  /// Just after the last event.
  [[nodiscard]] const BinlogOffset& place() const { return place_; }
  /// Whether bytes are waiting in the socket. The client library may hold a few events even when none are.
  [[nodiscard]] bool bytes_waiting() const { return connection_.bytes_waiting(); }

 private:
  BinlogDump(const MysqlServer& server, std::optional<uint32_t> server_id);
  void request();
  [[nodiscard]] Failure explain_failure() const;

  MysqlConnection connection_;
  std::unique_ptr<MYSQL_RPL> request_;
  EventFraming framing_;
  BinlogOffset place_;
  std::chrono::steady_clock::time_point opened_ = std::chrono::steady_clock::now();
};

}  // namespace millrace
