#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>

#include "model/batch.h"
#include "model/change.h"
#include "state/recent_rate.h"

namespace millrace {

enum class LanePhase : uint8_t { starting, running, retrying, finished, failed };

std::string_view name_of(LanePhase phase);

/// What a sink has committed.
struct Tally {
  static constexpr size_t operation_count = static_cast<size_t>(Operation::ddl) + 1;

  /// By Operation.
  std::array<uint64_t, operation_count> changes{};
  uint64_t bytes = 0;
  /// Not among `changes`.
  uint64_t dead_letters = 0;

  void add(const Tally& more);
  [[nodiscard]] uint64_t total_changes() const;
};

struct LaneReading {
  using Clock = std::chrono::system_clock;

  LanePhase phase = LanePhase::starting;
  /// Why it is retrying or has failed.
  std::string trouble;
  Tally committed;
  RecentRate row_rate;
  uint64_t commits = 0;
  uint64_t restarts = 0;
  size_t bytes_in_flight = 0;
  std::string position;
  std::optional<CopyProgress> copy;
  /// When the sink last took a batch, which an idle source sends too.
  Clock::time_point last_sign_of_life = Clock::now();
  /// When the sink was last level with all it had been sent, and how far behind the source that was.
  Clock::time_point last_level = Clock::now();
  Clock::duration lag_when_level{};

  /// Keeps growing while the lane is stuck.
  [[nodiscard]] double lag_seconds(Clock::time_point now) const;
  /// Running, but nothing has come through for long.
  [[nodiscard]] bool stalled(Clock::time_point now) const;
};

/// A lane's state for the live line, the metrics and the probes. Thread-safe.
class LaneStatus {
 public:
  [[nodiscard]] LaneReading read() const;

  void enter(LanePhase phase, std::string trouble = {});
  void note_in_flight(size_t bytes);
  /// The sink has taken a batch.
  void note_batch(const Progress& progress);
  /// `source_time` is that of Progress.
  void note_level(int64_t source_time);
  void note_commit(const Tally& tally, std::string position);

 private:
  mutable std::mutex mutex_;
  LaneReading reading_;
};

}  // namespace millrace
