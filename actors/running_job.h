#pragma once

#include <chrono>
#include <deque>
#include <filesystem>
#include <memory>
#include <optional>

#include "connectors/headroom_watch.h"
#include "connectors/job.h"
#include "model/failure.h"
#include "state/checkpoints.h"
#include "state/lane_status.h"
#include "state/rate_limit.h"

namespace millrace {

/// Statuses for the job's lanes, which go on from `earlier`.
std::shared_ptr<LaneStatuses> statuses_for(const Job& job, std::shared_ptr<LaneStatuses> earlier);

/// A job whose lanes run on actors. Thread-safe. Destroying it stops them and waits.
class RunningJob {
 public:
  /// `job` and `checkpoints` must outlive it. Without `letter_folder`, no change is ever set aside. With
  /// `statuses`, it counts on from an earlier run. Its log lines belong where this thread's do.
  RunningJob(const Job& job, Checkpoints& checkpoints, const std::filesystem::path& spill_folder,
             const std::filesystem::path& letter_folder = {}, std::shared_ptr<LaneStatuses> statuses = {});
  ~RunningJob();

  /// Asks every lane to finish the commit in hand and end.
  void stop();
  /// Takes the place of the job's `read_limit` at once.
  void limit(Rates rates) { limit_.set(rates); }
  /// Stops it and waits. From then on it leaves `checkpoints` alone, and can still be read.
  void close();
  /// Whether every lane has ended, after waiting at most that long.
  bool wait_for(std::chrono::milliseconds time);
  /// The first failure that ended a lane.
  [[nodiscard]] std::optional<Failure> failure() const;
  /// In the order of the job's lanes.
  [[nodiscard]] const std::deque<LaneStatus>& statuses() const { return statuses_->lanes; }
  [[nodiscard]] const LaneStatuses& named_statuses() const { return *statuses_; }

 private:
  class Actors;

  std::shared_ptr<LaneStatuses> statuses_;
  RateLimit limit_;
  HeadroomWatch headroom_;
  std::unique_ptr<Actors> actors_;
};

}  // namespace millrace
