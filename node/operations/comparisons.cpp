#include "node/operations/comparisons.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "model/clock.h"
#include "model/job_log.h"
#include "model/log.h"
#include "model/random_id.h"
#include "model/remedy_text.h"
#include "node/cluster/cluster.h"
#include "node/jobs/hosted_unit.h"
#include "node/node_file.h"
#include "node/operations/node_cutover.h"
#include "state/state_folder.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

constexpr size_t most_recent = 32;
constexpr size_t most_recent_bytes = size_t{16} << 20;

/// Null once the job has left this node.
std::shared_ptr<JobLog> log_of_job(const JobHost& host, const std::string& job) {
  const std::vector<std::shared_ptr<HostedUnit>> units = host.units(job);
  return units.empty() ? nullptr : units.front()->view().log;
}

}  // namespace

struct Comparisons::Run {
  ComparisonRequest request;
  int64_t id = 0;
  std::stop_source stop;
  /// These need the lock.
  Json progress;
  bool ended = false;
  std::jthread thread;
};

Comparisons::Comparisons(const NodeParts& node) : node_(node), self_{node.file->id, random_id(8)} {}

Comparisons::~Comparisons() {
  closing_.request_stop();
  for (const std::shared_ptr<Run>& run : runs_) run->stop.request_stop();
  runs_.clear();
}

ComparisonLog Comparisons::log_of(const JobRecord& job) const {
  return {node_.cluster->records(), job, self_};
}

int64_t Comparisons::start(ComparisonRequest request) {
  const int64_t id = log_of(request.record).begin(request.trigger, request.choice.options.repair, milliseconds_now());
  const auto run = std::make_shared<Run>(std::move(request), id);
  const std::scoped_lock lock(mutex_);
  runs_.push_back(run);
  run->thread = std::jthread([this, &own = *run] { live(own); });
  return id;
}

void Comparisons::tend() {
  std::unique_lock lock(mutex_);
  const std::list<std::shared_ptr<Run>> runs = runs_;
  std::erase_if(runs_, [](const auto& run) { return run->ended; });
  lock.unlock();
  for (const std::shared_ptr<Run>& run : runs) {
    lock.lock();
    const Json progress = run->progress;
    const bool ended = run->ended;
    lock.unlock();
    try {
      if (!ended && !log_of(run->request.record).report(run->id, progress, milliseconds_now()))
        run->stop.request_stop();
    } catch (const Failure& failure) {
      // It goes on while etcd is away.
      if (failure.fault() != Fault::transient) run->stop.request_stop();
    }
  }
}

void Comparisons::live(Run& run) {
  ComparisonOutcome outcome{.job = run.request.record.name()};
  const LogScope scope(log_of_job(*node_.host, outcome.job));
  std::unique_lock lock(mutex_);
  changed_.wait(lock, run.stop.get_token(), [&] { return at_work_ < most_at_work; });
  ++at_work_;
  lock.unlock();
  try {
    work(run, outcome);
  } catch (const std::exception&) {
    outcome.failure = Failure::current();
  }
  lock.lock();
  --at_work_;
  changed_.notify_all();
  lock.unlock();

  const std::string subject = fmt::format("comparison {} of the job {}", run.id, outcome.job);
  if (outcome.failure) {
    log_warning(with_remedy(outcome.failure->at(subject + " has failed")));
  } else {
    log_info(fmt::format("{} has ended: {}", subject, outcome.state()));
  }
  store(run, outcome);
  lock.lock();
  run.ended = true;
}

void Comparisons::work(Run& run, ComparisonOutcome& outcome) {
  const ComparisonRequest& request = run.request;
  ComparisonChoice choice = request.choice;
  choice.options.stop = run.stop.get_token();
  choice.options.require_not_stopped();
  choice.options.show_progress = [&](const VerifyProgress& progress) {
    const std::scoped_lock lock(mutex_);
    run.progress = {
        {"table", progress.table.dotted()}, {"rows", progress.rows}, {"estimated_rows", progress.estimated_rows}};
  };
  const auto compare_now = [&] {
    const Marks stored = StateFolder::peek(node_.host->folder_of(request.record), outcome.job);
    return worst_of(outcome.verdicts.emplace(compare(*request.job, stored, request.origin.get(), choice)));
  };
  if (request.trigger == "cutover") {
    cut_over_on_node(node_, request, compare_now, choice.options.stop, outcome.told);
  } else {
    compare_now();
  }
}

void Comparisons::store(const Run& run, const ComparisonOutcome& outcome) {
  const bool clustered = node_.file->clustered;
  const ComparisonResult result = outcome.for_records(!clustered);
  Json failure;
  if (outcome.failure)
    failure = failure_json(clustered ? without_values(*outcome.failure, self_.node) : *outcome.failure);
  if (result.abridged || outcome.failure) remember({run.request.record.id, run.id, outcome.whole(), outcome.failure});
  do {
    try {
      log_of(run.request.record).end(run.id, outcome.state(), failure, result, milliseconds_now());
      return;
    } catch (const std::exception&) {
      // The job is gone, or the record is damaged. Anything else may pass.
      if (const Fault fault = Failure::current().fault(); fault == Fault::usage || fault == Fault::blocked) return;
    }
  } while (sleep_unless_stopped(1s, closing_.get_token()));
}

void Comparisons::remember(Recent recent) {
  const std::scoped_lock lock(mutex_);
  recent_.push_front(std::move(recent));
  size_t kept = 1;
  for (size_t bytes = 0; kept < std::min(recent_.size(), most_recent); ++kept) {
    bytes += recent_[kept].result.json.size() + recent_[kept].result.text.size();
    if (bytes > most_recent_bytes) break;
  }
  recent_.resize(kept);
}

std::optional<Comparisons::Recent> Comparisons::recent(const JobRecord& job, int64_t id) const {
  const std::scoped_lock lock(mutex_);
  const auto found =
      std::ranges::find_if(recent_, [&](const Recent& each) { return each.job_id == job.id && each.id == id; });
  return found == recent_.end() ? std::nullopt : std::optional(*found);
}

}  // namespace millrace
