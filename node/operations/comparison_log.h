#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "node/jobs/job_record.h"
#include "node/operations/comparison_result.h"
#include "node/store/record_format.h"

namespace millrace {

/// Commits what `plan` gives, and plans anew while an expectation fails. Throws a 404 HttpRefusal once the job has been
/// deleted, so that nothing is left behind of it.
void commit_for_job(Records& records, const JobRecord& job, const std::function<RecordChanges()>& plan);

/// One job's comparisons in the service's records, as the API gives them. Any node may read and write them.
class ComparisonLog {
 public:
  static constexpr size_t most_kept = 20;
  static constexpr size_t most_running = 4;
  /// A running one whose node has been silent for this long has failed.
  static constexpr int64_t most_silent_milliseconds = 30'000;

  /// The process that runs one.
  struct Runner {
    std::string node;
    /// Tells it from the node's earlier processes.
    std::string instance;
  };

  /// `records` must outlive it.
  ComparisonLog(Records& records, JobRecord job, Runner self)
      : records_(&records), job_(std::move(job)), self_(std::move(self)) {}

  /// Newest first.
  [[nodiscard]] Json list(int64_t now) const;
  /// Throws a 404 HttpRefusal.
  [[nodiscard]] Json find(int64_t id, int64_t now) const;
  [[nodiscard]] ComparisonResult result(int64_t id) const;

  /// Returns its id. Throws a 409 HttpRefusal if too many are running.
  int64_t begin(const std::string& trigger, bool repair, int64_t now);
  /// Shows that it still runs. False if it is to stop.
  bool report(int64_t id, const Json& progress, int64_t now);
  void ask_to_stop(int64_t id, int64_t now);
  /// `failure` may be null.
  void end(int64_t id, const std::string& state, const Json& failure, const ComparisonResult& result, int64_t now);

 private:
  /// With those that were lost marked so.
  [[nodiscard]] Json items_in(const std::optional<StoredRecord>& stored, int64_t now) const;
  void edit(int64_t now, const std::function<void(Json& items, RecordChanges& more)>& change);
  [[nodiscard]] std::string result_key(int64_t id) const;

  Records* records_;
  JobRecord job_;
  Runner self_;
};

}  // namespace millrace
