#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <utility>

#include "connectors/job.h"
#include "model/failure.h"
#include "state/credit.h"
#include "state/lane_status.h"
#include "state/rate_limit.h"

namespace millrace {

/// What stays the same for a lane through its restarts. All it points to outlives the actors.
struct LaneContext {
  const Job* job;
  size_t index;
  LaneStatus* status;
  const RateLimit* limit;
  std::filesystem::path spill_folder;
  /// Empty for a job without state.
  std::filesystem::path letter_folder;
  /// Called once, when the lane has ended for good.
  std::function<void(std::optional<Failure>)> on_end;

  [[nodiscard]] const Job::Lane& lane() const { return job->lanes()[index]; }
};

/// What the actors of one attempt to run a lane share.
struct LaneAttempt {
  explicit LaneAttempt(LaneContext lane_context)
      : context(std::move(lane_context)),
        credit(context.job->lane_memory(), context.job->file().engine.batch_bytes, context.job->rules().rows_in_flight,
               context.lane().inflation) {}

  LaneContext context;
  Credit credit;
  std::stop_source stop;
  uint64_t held_epoch = 0;
  std::optional<uint64_t> end_before_ordinal;
};

using LaneAttemptPtr = std::shared_ptr<LaneAttempt>;

}  // namespace millrace
