#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>

#include "connectors/mysql/copy/copy_marks.h"
#include "connectors/mysql/server.h"
#include "connectors/mysql/verify/replication.h"

namespace millrace {

/// How far the target has come in the source's binlog.
struct Standing {
  /// It has every transaction before this.
  BinlogPosition position;
  /// And none after it.
  bool exact = false;
  /// A whole mark from no later than `position`, and its place.
  std::shared_ptr<const Mark> base;
  BinlogOffset base_place;
  std::shared_ptr<const CopyMarks> copies;
  /// Why it cannot be told; the rest is then void.
  std::string obstacle;

  /// Whether `base` has yet to copy one of these.
  [[nodiscard]] bool is_copying(const std::vector<TableName>& tables) const;
};

/// Tells the target's standing. Thread-safe.
class Standings {
 public:
  /// `replication` must outlive it. A job that has not moved for `patience` counts as stopped.
  Standings(const Replication& replication, const MysqlEndpoint& source, std::chrono::milliseconds patience,
            std::stop_token stop)
      : replication_(&replication), source_(source), patience_(patience), stop_(std::move(stop)) {}

  /// As of the read view of a connection to the target, which must have been opened after the last `renew`.
  Standing seen_by(MysqlConnection& target);
  Standing now(MysqlSession& target);
  /// Looks again at what the target's mark cannot tell.
  void renew();
  /// Waits while the job moves, until it has applied the transaction at `place`. Returns how far it has come.
  BinlogOffset wait_beyond(const BinlogOffset& place, MysqlSession& target);
  BinlogOffset place_of(const MarkHead& head);

 private:
  Standing standing_at(Mark mark, bool exact);
  const BinlogPosition& located(const std::string& stored);

  const Replication* replication_;
  std::mutex mutex_;
  MysqlServer source_;
  std::chrono::milliseconds patience_;
  std::stop_token stop_;
  /// For a target whose own mark does not tell.
  Standing bound_;
  /// At the target's mark when that was last read whole.
  Standing recent_;
  std::chrono::steady_clock::time_point recent_since_;
  std::pair<std::string, BinlogPosition> last_located_;
};

}  // namespace millrace
