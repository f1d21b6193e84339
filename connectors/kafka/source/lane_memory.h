#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "connectors/kafka/source/time_order.h"

namespace millrace {

/// Which offsets the lane's uncommitted ordinals stand for. Partitions interleave differently on each attempt, so the
/// attempt that is to end before an ordinal can tell where only by this. For one reader at a time.
class OrdinalJournal {
 public:
  /// Starts an attempt. Returns where its partitions end, if it is to end before an ordinal of the one before; those
  /// that are not named deliver nothing.
  std::optional<Offsets> restart(std::optional<uint64_t> end_before_ordinal);
  void add_partition(TopicPartition name) { partitions_.push_back({std::move(name)}); }
  /// `transaction` is the first ordinal of the record's transaction.
  void add(uint64_t transaction, size_t slot, int64_t offset);
  /// May be called from any thread.
  void note_commit(uint64_t next_ordinal) { committed_ = next_ordinal; }
  [[nodiscard]] uint64_t committed() const { return committed_; }
  void forget_committed();

 private:
  struct Step {
    uint64_t transaction;
    size_t slot;
    int64_t next;
  };
  struct Followed {
    TopicPartition name;
    /// Counts all steps from 1.
    uint64_t last_step = 0;
  };

  std::vector<Followed> partitions_;
  std::deque<Step> steps_;
  uint64_t forgotten_ = 0;
  std::atomic<uint64_t> committed_ = 0;
  std::optional<uint64_t> cut_before_;
  Offsets cut_;
};

/// The rows that a sink lacks the table, column or width for, which a statement on another partition may yet bring.
/// Thread-safe.
class EarlyRows {
 public:
  /// False if a row of this table and these columns has waited in vain since the last statement.
  bool hold(const TopicPartition& partition, Hold hold, uint64_t ordinal, const std::string& shape);
  /// Starts an attempt.
  Holds restart();
  void note_expiry(const TopicPartition& partition);
  void note_statement(uint64_t id, uint64_t ordinal);

 private:
  std::mutex mutex_;
  Holds holds_;
  std::map<TopicPartition, std::string> shapes_;
  /// By shape, the ordinal of the first statement since. The reader passes that before the sink meets earlier rows.
  std::map<std::string, uint64_t> in_vain_;
  /// The ids of this attempt's latest statements, by their ordinals.
  std::map<uint64_t, uint64_t> statements_;
};

/// What a lane's readers leave to each other within one process.
struct LaneMemory {
  OrdinalJournal journal;
  EarlyRows early_rows;
  /// Of a bounded run.
  std::optional<Offsets> ends;
  std::atomic<size_t> partitions = 0;
};

}  // namespace millrace
