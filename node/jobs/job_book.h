#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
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
  struct Terms {
    /// 0 for a job that must be new.
    std::optional<uint64_t> if_version;
    bool paused = false;
  };

  /// Before the id of each job that a lone node has deleted since it started. A crash may leave its state folder.
  static constexpr std::string_view deleted_prefix = "of/deleted/";

  /// All must outlive it.
  JobBook(const NodeFile& node, Cluster& cluster, const Definitions& definitions)
      : node_(&node), cluster_(&cluster), definitions_(&definitions) {}

  /// Throws a 404 HttpRefusal.
  [[nodiscard]] JobRecord get(const std::string& name) const;
  /// The submission as a definition, which may use the secrets of the stored job of its name.
  [[nodiscard]] JobDefinition draft(const Json& submission) const;
  Applied apply(const Json& submission, const Terms& terms);
  /// Changes the job's document as it is now. `change` must keep the name, and may be called again.
  JobRecord edit(const std::string& name, const std::function<void(Json& document)>& change);
  JobRecord ask(const std::string& name, JobWish wish);
  /// Notes that this run of the job has reached its end, unless the job has changed since.
  void finish(const JobRecord& run);
  JobRecord remove(const std::string& name);
  /// Newest first.
  [[nodiscard]] Json history(const JobRecord& job) const;

 private:
  [[nodiscard]] std::optional<JobRecord> find(const std::string& name) const;
  /// These fail if the job has changed since it was read.
  std::optional<Applied> define(const std::optional<JobRecord>& old, const JobDefinition& definition, bool paused);
  bool store(JobRecord& job, const Json& history_entry);

  const NodeFile* node_;
  Cluster* cluster_;
  const Definitions* definitions_;
};

}  // namespace millrace
