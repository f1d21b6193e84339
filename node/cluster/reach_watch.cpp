#include "node/cluster/reach_watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "actors/running_job.h"
#include "connectors/job.h"
#include "model/clock.h"
#include "model/log.h"
#include "node/definitions/definitions.h"
#include "node/errand.h"
#include "node/jobs/hosted_unit.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

/// An idle source gives a sign of life every second.
constexpr auto long_silence = 2s;
constexpr auto first_probe_after = 2s;
constexpr auto rest_after_pass = 15s;
/// Of one round, since each takes a thread and connections.
constexpr size_t most_probes = 100;

bool is_troubled(const UnitView& unit) {
  if (unit.record.wish != JobWish::run || !unit.record.home.empty() || unit.state == "finished") return false;
  if (!unit.running) return !unit.failure || unit.retry_at != 0;
  return std::ranges::any_of(unit.running->statuses(), [](const LaneStatus& status) {
    const LaneReading lane = status.read();
    if (lane.phase == LanePhase::running) return LaneReading::Clock::now() - lane.last_sign_of_life > long_silence;
    return lane.phase == LanePhase::starting || lane.phase == LanePhase::retrying;
  });
}

/// Reads a little from the source and from each sink, on new connections.
void touch_servers(const JobFile& file, const std::stop_token& stop) {
  const Job job(file);
  for (const Job::Lane& lane : job.lanes()) {
    SinkRequest request = job.sink_request(lane, {});
    request.stop = stop;
    std::ignore = lane.sink->peek_mark(request);
  }
  if (!stop.stop_requested()) std::ignore = job.source().headroom({});
}

}  // namespace

ReachWatch::ReachWatch(Setting setting)
    : setting_(std::move(setting)), thread_([this](const std::stop_token& stop) {
        while (sleep_unless_stopped(500ms, stop)) look();
      }) {}

std::map<std::string, std::string> ReachWatch::cut_off() const {
  const std::scoped_lock lock(mutex_);
  return cut_off_;
}

void ReachWatch::suspect(std::set<std::string> jobs) {
  const std::scoped_lock lock(mutex_);
  suspects_ = std::move(jobs);
}

HttpResponse ReachWatch::answer(const HttpRequest& request) const {
  const auto jobs = request.json().at("jobs").get<Jobs>();
  if (jobs.size() > most_probes) {
    throw Failure(Fault::usage, fmt::format("there are over {} jobs to try", most_probes), "ask for fewer at once");
  }
  return json_response({{"reached", probe(jobs).reached}});
}

void ReachWatch::look() {
  const Jobs watched = troubled();
  std::erase_if(due_, [&](const auto& entry) { return !watched.contains(entry.first); });
  for (const std::string& job : watched) due_.try_emplace(job, Clock::now() + first_probe_after);
  std::multimap<Clock::time_point, std::string> queue;
  for (const auto& [job, time] : due_) queue.emplace(time, job);
  Jobs due;
  for (const auto& [time, job] : queue) {
    if (time <= Clock::now() && due.size() < most_probes) due.insert(job);
  }
  if (due.empty()) return;

  const Findings first = probe(due);
  std::map<std::string, std::string> cut_off = this->cut_off();
  Jobs doubtful;
  for (const std::string& job : due) {
    const bool failed = first.unreached.contains(job);
    due_[job] = Clock::now() + (failed ? first_probe_after : rest_after_pass);
    if (!failed) cut_off.erase(job);
    if (failed && !cut_off.contains(job)) doubtful.insert(job);
  }
  // The servers may have come back for all between the first two probes.
  for (const auto& [job, cause] : probe(reached_by_another(doubtful)).unreached) {
    log_warning(fmt::format("this node gives the job {} up, since another can reach its servers: {}", job, cause));
    cut_off[job] = "it cannot reach the job's servers: " + cause;
  }
  const std::scoped_lock lock(mutex_);
  cut_off_ = std::move(cut_off);
  setting_.on_change();
}

ReachWatch::Jobs ReachWatch::troubled() const {
  Jobs jobs;
  if (setting_.mirror->view()->members.size() > 1) {
    for (const auto& unit : setting_.host->units()) {
      if (is_troubled(unit->view())) jobs.insert(unit->name().job);
    }
  }
  const std::scoped_lock lock(mutex_);
  jobs.insert(suspects_.begin(), suspects_.end());
  for (const auto& [job, reason] : cut_off_) jobs.insert(job);
  return jobs;
}

ReachWatch::Findings ReachWatch::probe(const Jobs& jobs) const {
  const ClusterMirror::View view = setting_.mirror->view();
  const std::stop_source give_up;
  std::map<std::string, std::future<void>> errands;
  for (const std::string& name : jobs) {
    try {
      if (const JobRecord* record = view->job(name); record != nullptr && record->home.empty()) {
        errands[name] = start_errand([file = setting_.definitions->load(record->definition),
                                      stop = give_up.get_token()] { touch_servers(file, stop); });
      }
    } catch (const std::exception&) {
      continue;
    }
  }
  Findings findings;
  const Clock::time_point deadline = Clock::now() + setting_.patience;
  for (auto& [name, errand] : errands) {
    try {
      if (errand.wait_until(deadline) != std::future_status::ready) {
        throw Failure(Fault::transient, fmt::format("no answer within {} s", setting_.patience.count()));
      }
      errand.get();
      findings.reached.insert(name);
    } catch (const std::exception&) {
      if (const Failure failure = Failure::current(); failure.fault() == Fault::transient) {
        findings.unreached[name] = failure.cause();
      }
    }
  }
  give_up.request_stop();
  return findings;
}

ReachWatch::Jobs ReachWatch::reached_by_another(const Jobs& jobs) {
  const ClusterMirror::View view = setting_.mirror->view();
  UnitPlacement::Nodes others = view->nodes();
  std::erase_if(others, [&](const Member* node) { return node->id == setting_.node || node->draining; });
  if (jobs.empty() || others.empty()) return {};
  try {
    const HttpRequest request{.method = "POST", .target = std::string(route), .body = json_text({{"jobs", jobs}})};
    const HttpResponse reply = setting_.peers->forward(*others[next_peer_++ % others.size()], request, 0);
    return Json::parse(reply.body).at("reached").get<Jobs>();
  } catch (const std::exception&) {
    return {};
  }
}

}  // namespace millrace
