#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "connectors/kafka/source/statement_ledger.h"
#include "connectors/kafka/source/track_heap.h"

namespace millrace {

/// A record that waits for a statement on another partition.
struct Hold {
  int64_t offset = 0;
  /// Records that are this much newer show that none came before them.
  int64_t patience = 0;
  std::chrono::steady_clock::time_point until;
  /// The statements that came before it and did not help.
  std::set<uint64_t> tried;
};

using Holds = std::map<TopicPartition, Hold>;

/// Orders the records that have no sequence number by their times, so that a statement keeps its place among the rows
/// of other partitions. Each partition's own order always holds.
class TimeOrder {
 public:
  TimeOrder(const Backlog& backlog, std::string_view statements, Holds holds);

  /// Takes a track whose front record is new.
  void offer(Track& track);
  /// Call after the ends of partitions have changed.
  void reconsider() { safe_before_ = INT64_MIN; }
  /// Of the oldest record that could be next.
  [[nodiscard]] std::optional<int64_t> oldest_time() const;
  /// The track whose front is due, or else sets `wait`.
  Track* next(std::optional<Wait>& wait);
  /// Whether the record is a statement that was delivered from another partition.
  [[nodiscard]] bool is_copy(const HeldRecord& record) const;
  /// Call before the track's front is popped, and `left` after.
  void take(const Track& track);
  void left(Track& track);

  /// Ends the holds whose time is up and that no statement can precede. Returns their partitions.
  std::vector<TopicPartition> expire_holds();
  /// The state of the ledger, if a statement was taken since the last call.
  std::optional<std::string> take_statements();

 private:
  [[nodiscard]] static int64_t safe_time_of(const SourcePartition& partition);
  /// One that may have a record as old as `time` which is not at hand.
  [[nodiscard]] const SourcePartition* laggard(int64_t time);
  [[nodiscard]] Track* holder_of_copy(const Track& first) const;
  void release(const TopicPartition& partition);

  const Backlog& backlog_;
  StatementLedger ledger_;
  bool ledger_changed_ = false;
  Holds holds_;
  std::map<TopicPartition, Track*> held_;
  /// Those of them for which a statement waits that removes rows.
  std::set<TopicPartition> overdue_;
  TrackHeap heap_;
  /// Every older record is at hand.
  int64_t safe_before_ = INT64_MIN;
};

}  // namespace millrace
