#include "node/operations/comparison_clock.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "node/cluster/cluster.h"
#include "node/jobs/job_status.h"

namespace millrace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

void ComparisonClock::note_change(const JobRecord& job) {
  const std::scoped_lock lock(mutex_);
  changed_.insert(job.id);
}

void ComparisonClock::tick() {
  std::map<std::string, Watched> before = std::exchange(watched_, {});
  {
    const std::scoped_lock lock(mutex_);
    for (const std::string& id : std::exchange(changed_, {})) before.erase(id);
  }
  for (const JobRecord& job : node_.cluster->jobs()) {
    if (job.wish == JobWish::pause || job.wish == JobWish::terminate || !node_.cluster->watches(job.name())) continue;
    Watched& watched = watched_[job.id] = std::move(before[job.id]);
    try {
      look_at(job, watched);
    } catch (const std::exception&) {
      // The records are away, which is reported elsewhere.
      watched = {.read_again_at = Clock::now() + 5s};
    }
  }
}

void ComparisonClock::look_at(const JobRecord& job, Watched& watched) {
  if (Clock::now() >= watched.read_again_at) {
    watched.schedule = ComparisonSchedule::read(node_.cluster->records(), job);
    watched.read_again_at = Clock::now() + 1min;
  }
  const bool awaits_zero_delay = watched.schedule.awaits_zero_delay();
  const bool is_due = watched.schedule.is_due(milliseconds_now());
  if (!awaits_zero_delay && !is_due) return;
  const Json status = job_status(node_, job);
  const bool at_zero_delay = awaits_zero_delay && has_no_delay(job, status, watched);
  if (!at_zero_delay && !(is_due && status.at("state") == "running")) return;
  const Json earlier = comparisons_->log_of(job).list(milliseconds_now());
  if (std::ranges::any_of(earlier, [](const Json& each) { return each.at("state") == "running"; })) return;
  start(job, std::exchange(watched, {}).schedule, at_zero_delay);
}

bool ComparisonClock::has_no_delay(const JobRecord& job, const Json& status, Watched& watched) const {
  if (job.wish == JobWish::finished) return true;
  if (status.at("state") != "running" || status.at("lag_seconds").is_null() || status.at("lag_seconds") >= 1)
    return false;
  // The lag alone is also 0 before the first change has been read.
  if (!watched.catch_up) watched.catch_up.emplace(node_, "");
  return watched.catch_up->is_reached(job);
}

void ComparisonClock::start(const JobRecord& job, const ComparisonSchedule& schedule, bool at_zero_delay) {
  ComparisonSchedule next = schedule;
  next.counted_from = milliseconds_now();
  if (at_zero_delay) next.had_zero_delay = true;
  // Of two nodes that both think they watch, one wins.
  if (!node_.cluster->records().commit(next.write(job))) return;
  const std::string trigger = at_zero_delay ? "zero_delay" : "schedule";
  try {
    comparisons_->start(read_comparison(node_, job, schedule.comparison(), trigger));
  } catch (const Failure& failure) {
    // The job or its origin has changed since the schedule was set.
    ComparisonLog log = comparisons_->log_of(job);
    log.end(log.begin(trigger, false, next.counted_from), "failed", failure_json(failure), {}, next.counted_from);
  }
}

}  // namespace millrace
