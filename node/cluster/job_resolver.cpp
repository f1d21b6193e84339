#include "node/cluster/job_resolver.h"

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
  std::erase_if(verdicts_, [&](const auto& entry) { return !view.jobs.contains(entry.first); });
  std::set<std::string> placed_here;
  for (const auto& [unit, place] : view.placed) {
    if (place.node == node_) placed_here.insert(unit.job);
  }
  const Clock::time_point now = Clock::now();
  const auto shelf_life = 5s + view.jobs.size() * 50ms;
  for (const auto& [name, record] : view.jobs) {
    if (!record->home.empty() && record->home != node_) continue;
    Verdict& verdict = verdicts_[name];
    const bool matters = !verdict.problem.empty() || placed_here.contains(name);
    if (verdict.revision == record->revision && (!matters || now - verdict.reached_at < shelf_life)) continue;
    verdict.revision = record->revision;
    verdict.reached_at = now;
    try {
      verdict.spread = Job(definitions_->load(record->definition)).file().spread;
      verdict.problem.clear();
    } catch (const std::exception&) {
      const Failure failure = Failure::current();
      verdict.problem = failure.cause() + (failure.remedy().empty() ? "" : " (" + failure.remedy() + ')');
    }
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
