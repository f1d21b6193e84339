#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "node/cluster/cluster.h"
#include "node/definitions/definitions.h"
#include "node/jobs/job_record.h"

namespace millrace {

/// Creates, changes and deletes jobs in the records, and tells the cluster. Thread-safe, also among nodes.
class JobBook {
 public:
  enum class Outcome : uint8_t { created, updated, unchanged };
  struct Applied {
    JobRecord record;
    Outcome outcome;
  };

  /// All must outlive it.
  JobBook(const NodeFile& node, Cluster& cluster, const Definitions& definitions)
      : node_(&node), cluster_(&cluster), definitions_(&definitions) {}

  /// Throws a 404 HttpRefusal.
  [[nodiscard]] JobRecord get(const std::string& name) const;
  /// The submission as a definition, which may use the secrets of the stored job of its name.
  [[nodiscard]] JobDefinition draft(const Json& submission) const;
  /// `submission` may also have `if_version`, which is 0 for a job that must be new, and `paused`.
  Applied apply(const Json& submission);
  JobRecord ask(const std::string& name, JobWish wish);
  /// Notes that this run of the job has reached its end, unless the job has changed since.
  void finish(const JobRecord& run);
  JobRecord remove(const std::string& name);
  /// Newest first.
  [[nodiscard]] Json history(const JobRecord& job) const;

 private:
  [[nodiscard]] std::optional<JobRecord> find(const std::string& name) const;
  /// Fails if the job has changed since it was read.
  bool store(JobRecord& job, const Json& history_entry);

  const NodeFile* node_;
  Cluster* cluster_;
  const Definitions* definitions_;
};

}  // namespace millrace
