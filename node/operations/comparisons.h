#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>

#include "node/operations/comparison_log.h"
#include "node/operations/comparison_request.h"

namespace millrace {

/// The comparisons and cutovers that run on this node, each on a thread of its own. Thread-safe.
class Comparisons {
 public:
  /// More wait for their turn.
  static constexpr size_t most_at_work = 4;

  explicit Comparisons(const NodeParts& node);
  /// Stops those that run.
  ~Comparisons();

  [[nodiscard]] ComparisonLog log_of(const JobRecord& job) const;
  /// Returns its id.
  int64_t start(ComparisonRequest request);
  /// Stores their progress, and stops those that were asked to or whose job is gone. Call it about once a second.
  void tend();

  /// What the records may not hold, or have no room for.
  struct Recent {
    std::string job_id;
    int64_t id = 0;
    ComparisonResult result;
    std::optional<Failure> failure;
  };
  /// Only the newest that ran here are remembered.
  [[nodiscard]] std::optional<Recent> recent(const JobRecord& job, int64_t id) const;

 private:
  struct Run;

  void live(Run& run);
  void work(Run& run, ComparisonOutcome& outcome);
  void store(const Run& run, const ComparisonOutcome& outcome);
  void remember(Recent recent);

  NodeParts node_;
  ComparisonLog::Runner self_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  size_t at_work_ = 0;
  std::deque<Recent> recent_;
  std::stop_source closing_;
  std::list<std::shared_ptr<Run>> runs_;
};

}  // namespace millrace
