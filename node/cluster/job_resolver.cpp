#include "node/cluster/job_resolver.h"

#include <algorithm>

#include "connectors/job.h"
#include "model/failure.h"
#include "node/definitions/definitions.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

/// Keeps a member's record well under etcd's limit.
constexpr size_t most_reasons = 100;
constexpr size_t most_reason_bytes = 1000;

}  // namespace

void JobResolver::follow(const ClusterView& view) {
  if (const Clock::time_point now = Clock::now(); now >= next_review_) {
    next_review_ = now + 5s + view.jobs.size() * 50ms;
    for (auto& [name, verdict] : verdicts_) {
      const auto held = view.held_of(name);
      const bool is_here = std::ranges::any_of(held, [&](const auto& each) { return each.second.node == node_; });
      if (is_here || !verdict.problem.empty()) verdict.revision = 0;
    }
  }
  // Both are in the order of their names.
  auto known = verdicts_.begin();
  for (const auto& [name, record] : view.jobs) {
    while (known != verdicts_.end() && known->first < name) known = verdicts_.erase(known);
    if (!record->home.empty() && record->home != node_) continue;
    known = verdicts_.try_emplace(known, name);
    if (known->second.revision != record->revision) judge(*record, known->second);
    ++known;
  }
  verdicts_.erase(known, verdicts_.end());
}

void JobResolver::judge(const JobRecord& record, Verdict& verdict) const {
  verdict.revision = record.revision;
  try {
    verdict.spread = Job(definitions_->load(record.definition)).file().spread;
    verdict.problem.clear();
  } catch (const std::exception&) {
    const Failure failure = Failure::current();
    verdict.problem = failure.cause() + (failure.remedy().empty() ? "" : " (" + failure.remedy() + ')');
  }
}

bool JobResolver::resolves(const std::string& job) const {
  const auto found = verdicts_.find(job);
  return found != verdicts_.end() && found->second.problem.empty();
}

bool JobResolver::is_spread(const std::string& job) const {
  const auto found = verdicts_.find(job);
  return found != verdicts_.end() && found->second.spread;
}

std::map<std::string, std::string> JobResolver::refusals() const {
  std::map<std::string, std::string> refused;
  for (const auto& [name, verdict] : verdicts_) {
    if (verdict.problem.empty()) continue;
    refused.emplace(name, verdict.problem.substr(0, refused.size() < most_reasons ? most_reason_bytes : 0));
  }
  return refused;
}

}  // namespace millrace
