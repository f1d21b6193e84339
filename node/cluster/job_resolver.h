#pragma once

#include <chrono>
#include <map>
#include <string>

#include "node/cluster/cluster_view.h"

namespace millrace {

class Definitions;

/// Knows which of the cluster's jobs this node can load, with its own variables and files. Not thread-safe.
class JobResolver {
 public:
  /// `definitions` must outlive it.
  JobResolver(const Definitions& definitions, std::string node) : definitions_(&definitions), node_(std::move(node)) {}

  /// Loads what is new, and from time to time what has failed or is held here.
  void follow(const ClusterView& view);

  [[nodiscard]] bool resolves(const std::string& job) const;
  /// As of the last load that succeeded.
  [[nodiscard]] bool is_spread(const std::string& job) const;
  /// Each job that cannot be loaded, and the first of them with the reason.
  [[nodiscard]] std::map<std::string, std::string> refusals() const;

 private:
  using Clock = std::chrono::steady_clock;
  struct Verdict {
    int64_t revision = 0;
    bool spread = false;
    std::string problem;
  };

  void judge(const JobRecord& record, Verdict& verdict) const;

  const Definitions* definitions_;
  std::string node_;
  std::map<std::string, Verdict> verdicts_;
  Clock::time_point next_review_;
};

}  // namespace millrace
