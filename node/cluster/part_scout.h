#pragma once

#include <chrono>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "node/cluster/alarm_clock.h"
#include "node/cluster/cluster_view.h"
#include "node/cluster/job_resolver.h"
#include "node/cluster/key_writer.h"

namespace millrace {

/// Keeps the list of parts of each spread job whose first unit this node holds. Not thread-safe.
class PartScout {
 public:
  /// Both must outlive it. `alarm` rings when there is news for `follow`.
  PartScout(const Definitions& definitions, const JobResolver& resolver, std::shared_ptr<AlarmClock> alarm)
      : definitions_(&definitions), resolver_(&resolver), alarm_(std::move(alarm)) {}

  void follow(const ClusterView& view, KeyWriter& writer);
  /// The jobs whose servers do not answer.
  [[nodiscard]] std::set<std::string> troubled() const;

 private:
  using Clock = std::chrono::steady_clock;
  struct Search {
    int64_t revision = 0;
    std::future<std::vector<std::string>> errand;
    Clock::time_point began;
    std::optional<std::vector<std::string>> found;
    std::string trouble;
  };

  void advance(Search& search, const JobRecord& record, bool has_parts);

  const Definitions* definitions_;
  const JobResolver* resolver_;
  std::shared_ptr<AlarmClock> alarm_;
  std::map<std::string, Search> searches_;
};

}  // namespace millrace
