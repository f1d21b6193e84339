#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "node/operations/catch_up.h"
#include "node/operations/comparison_schedule.h"
#include "node/operations/comparisons.h"

namespace millrace {

/// Starts the comparisons that are due, of the jobs that this node watches over.
class ComparisonClock {
 public:
  /// `comparisons` must outlive it.
  ComparisonClock(const NodeParts& node, Comparisons& comparisons) : node_(node), comparisons_(&comparisons) {}

  /// Call it about once a second, on one thread.
  void tick();
  /// The job's schedule has been written. Thread-safe.
  void note_change(const JobRecord& job);

 private:
  struct Watched {
    ComparisonSchedule schedule;
    /// Another node may have taken a change while this one had the job only in part.
    std::chrono::steady_clock::time_point read_again_at;
    std::optional<CatchUp> catch_up;
  };

  void look_at(const JobRecord& job, Watched& watched);
  bool has_no_delay(const JobRecord& job, const Json& status, Watched& watched) const;
  void start(const JobRecord& job, const ComparisonSchedule& schedule, bool at_zero_delay);

  NodeParts node_;
  Comparisons* comparisons_;
  /// By the jobs' ids.
  std::map<std::string, Watched> watched_;
  std::mutex mutex_;
  std::set<std::string> changed_;
};

}  // namespace millrace
