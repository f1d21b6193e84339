#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "model/batch.h"
#include "model/change.h"
#include "model/wait_note.h"
#include "state/recent_rate.h"
#include "state/stage_times.h"
#include "state/table_counts.h"

namespace millrace {

/// A lane that was asked to stop is `finished` too.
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

/// A lane at one moment.
struct LaneReading {
  using Clock = std::chrono::steady_clock;

  LanePhase phase = LanePhase::starting;
  /// It has delivered all of a bounded run.
  bool at_end = false;
  /// Why it has failed, or has been retrying since `troubled_since`. An attempt that gets nothing through ends neither.
  std::string trouble;
  std::optional<Clock::time_point> troubled_since;
  Tally committed;
  RecentRate row_rate;
  uint64_t commits = 0;
  uint64_t restarts = 0;
  uint64_t failures = 0;
  size_t bytes_in_flight = 0;
  std::string position;
  std::optional<CopyProgress> copy;
  StageTimes stages;
  std::optional<WaitBoard::Wait> reader_wait;
  std::optional<WaitBoard::Wait> sink_wait;
  /// When the sink last took a batch, which an idle source sends too.
  Clock::time_point last_sign_of_life = Clock::now();
  /// When the sink's mark was last committed, or found to be current.
  std::optional<Clock::time_point> last_checkpoint;
  /// When the lag was last measured, and what it was.
  std::optional<Clock::time_point> last_level;
  Clock::duration lag_when_level{};
  /// The attempt that now runs has committed up to that measurement.
  bool level_is_current = false;
  /// What the source last said of its retention, and when.
  std::optional<double> headroom;
  Clock::time_point headroom_time;

  /// Keeps growing while the lane is stuck or stopped. Empty until the source has been heard from.
  [[nodiscard]] std::optional<double> lag_seconds(Clock::time_point now) const;
  [[nodiscard]] std::optional<double> checkpoint_age_seconds(Clock::time_point now) const;
  [[nodiscard]] std::optional<double> headroom_seconds(Clock::time_point now) const;
  /// Running, but nothing has come through for long.
  [[nodiscard]] bool stalled(Clock::time_point now) const;
  /// What holds the lane back, for a person; empty if nothing does.
  [[nodiscard]] std::string waiting(Clock::time_point now) const;
  /// The part of that which is a call to the sink that has lasted for `least`.
  [[nodiscard]] std::string waiting_for_sink(Clock::time_point now, Clock::duration least) const;
};

/// A lane's state for the live line, the API, the metrics and the probes. Thread-safe.
class LaneStatus {
 public:
  using Clock = LaneReading::Clock;

  /// Counts the time until it is destroyed.
  class Stay {
   public:
    Stay(LaneStatus& status, Stage stage);
    Stay(const Stay&) = delete;
    Stay& operator=(const Stay&) = delete;
    ~Stay();

   private:
    LaneStatus* status_;
    Stage stage_;
    /// The thread's processor time, which tells reading from waiting for the source.
    Clock::duration busy_before_{};
  };

  [[nodiscard]] LaneReading read() const;
  [[nodiscard]] LanePhase phase() const;
  [[nodiscard]] bool copying() const;
  [[nodiscard]] const TableCounts& tables() const { return tables_; }
  TableCounts& tables() { return tables_; }
  [[nodiscard]] const std::shared_ptr<WaitBoard>& reader_waits() const { return reader_waits_; }
  [[nodiscard]] const std::shared_ptr<WaitBoard>& sink_waits() const { return sink_waits_; }

  /// `earlier` no longer runs.
  void continue_from(const LaneStatus& earlier);
  void enter(LanePhase phase, std::string trouble = {});
  void note_end();
  /// The reader has filled a batch.
  void note_read(const Progress& progress, size_t bytes_in_flight);
  void note_in_flight(size_t bytes);
  void note_work(Stage stage, Clock::time_point since);
  /// The sink has taken a batch.
  void note_batch(const Progress& progress);
  /// The sink has committed all that it has taken, the last of it at `taken`. `source_time` is that of Progress.
  void note_level(int64_t source_time, Clock::time_point taken);
  void note_commit(const Tally& tally, std::string position);
  void note_headroom(double seconds);

 private:
  mutable std::mutex mutex_;
  LaneReading reading_;
  TableCounts tables_;
  std::shared_ptr<WaitBoard> reader_waits_ = std::make_shared<WaitBoard>();
  std::shared_ptr<WaitBoard> sink_waits_ = std::make_shared<WaitBoard>();
};

/// The statuses of a job's lanes. They may serve one run after another, so that no count falls back.
struct LaneStatuses {
  /// `earlier` if it has the same lanes; else new ones, which go on from those of the same names.
  static std::shared_ptr<LaneStatuses> of(std::vector<std::string> names, std::shared_ptr<LaneStatuses> earlier = {});

  std::vector<std::string> names;
  std::deque<LaneStatus> lanes;
};

}  // namespace millrace
