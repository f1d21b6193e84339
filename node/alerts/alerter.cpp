#include "node/alerts/alerter.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "model/job_log.h"
#include "model/log.h"
#include "node/alerts/signs.h"
#include "node/cluster/cluster.h"
#include "node/jobs/hosted_unit.h"
#include "node/jobs/job_status.h"
#include "node/node_file.h"
#include "node/watch/repeater.h"
#include "node/watch/scrape.h"

namespace millrace {

using namespace std::chrono_literals;

Alerter::Alerter(const NodeParts& node) : node_(node), settings_(read_alert_settings(node.file->options)) {
  for (const Contact& contact : settings_.contacts) rounds_.push_back({{contact, settings_.times, node.file->id}});
  thread_ = repeat([this](const std::stop_token& stop) { return tick(stop); });
}

std::chrono::milliseconds Alerter::tick(const std::stop_token& stop) {
  // Jobs take turns, so that neither this thread nor etcd has more to do when there are many.
  constexpr size_t jobs_a_second = 20;
  records_are_away_ = false;
  for (Round& round : rounds_) collect(round);
  save_all();
  if (std::chrono::steady_clock::now() >= next_look_) {
    next_look_ = std::chrono::steady_clock::now() + 1s;
    follow_jobs();
    for (size_t i = 0; i < std::min(watched_.size(), jobs_a_second) && !stop.stop_requested(); ++i) {
      const auto later = watched_.upper_bound(last_examined_);
      auto& [id, watched] = *(later == watched_.end() ? watched_.begin() : later);
      last_examined_ = id;
      if (!watched.deleted) examine(watched);
    }
    save_all();
  }
  for (Round& round : rounds_) dispatch(round, stop);
  // A message that has been taken is noted soon, since a crash before that repeats it.
  return std::ranges::any_of(rounds_, [](const Round& round) { return round.courier.busy(); }) ? 20ms : 1000ms;
}

void Alerter::follow_jobs() {
  std::map<std::string, bool> is_ours;
  for (JobRecord& job : node_.cluster->jobs()) {
    is_ours[job.id] = node_.cluster->watches(job.name());
    if (!is_ours[job.id]) continue;
    const std::scoped_lock lock(mutex_);
    Watched& watched = watched_[job.id];
    watched.job = std::move(job);
    watched.deleted = false;
  }
  for (auto& [id, watched] : watched_) {
    if (is_ours.contains(id)) continue;
    watched.deleted = true;
    Signs signs;
    signs.fill({Sign::Kind::moot});
    observe(watched, signs);
  }
  const std::scoped_lock lock(mutex_);
  std::erase_if(watched_, [&](const auto& entry) {
    const Watched& watched = entry.second;
    if (!watched.deleted) return !is_ours[entry.first];
    return std::ranges::all_of(rounds_, [&](const Round& round) {
      return !round.courier.busy() && watched.stored.alerts.owed({}, round.courier.name(), false).empty();
    });
  });
}

template <typename Use>
bool Alerter::with_records(Use use) {
  try {
    if (!records_are_away_) use(node_.cluster->records());
  } catch (const Failure& failure) {
    if (failure.fault() == Fault::blocked) throw;
    // The alerts go on from memory.
    records_are_away_ = true;
  }
  return !records_are_away_;
}

void Alerter::examine(Watched& watched) try {
  Json comparison;
  with_records([&](const Records& records) {
    StoredAlerts stored = read_alerts(records, watched.job, settings_.rules);
    comparison = read_last_comparison(records, watched.job);
    const std::scoped_lock lock(mutex_);
    watched.stored.rules = stored.rules;
    if (std::exchange(watched.loaded, true) && stored.revision == watched.stored.revision) return;
    // Another node has watched the job.
    watched.stored = std::move(stored);
    watched.unsaved = false;
  });
  if (!watched.loaded) return;
  const std::string missing = node_.cluster->why_missing(watched.job.name());
  observe(watched, signs_of(job_status(node_, watched.job), missing, comparison, watched.stored.rules));
} catch (const std::exception&) {
  std::string cause = Failure::current().cause();
  if (cause != watched.complaint) log_warning(fmt::format("cannot watch {}: {}", watched.job.name(), cause));
  watched.complaint = std::move(cause);
}

void Alerter::observe(Watched& watched, const Signs& signs) {
  std::unique_lock lock(mutex_);
  const std::vector<Notice> changes =
      watched.stored.alerts.observe(watched.job.name(), signs, settings_.times, milliseconds_now());
  lock.unlock();
  for (const Notice& change : changes) {
    watched.unsaved = true;
    const auto units = node_.host->units(change.job);
    const LogScope scope(units.empty() ? std::make_shared<JobLog>(change.job) : units.front()->view().log);
    if (change.firing) {
      log_warning(fmt::format("the {} alert fires: {}", change.kind, change.detail));
    } else {
      log_info(fmt::format("the {} alert is resolved", change.kind));
    }
  }
}

void Alerter::save_all() {
  for (auto& entry : watched_) {
    Watched& watched = entry.second;
    if (!watched.unsaved || watched.deleted) continue;
    with_records([&](Records& records) {
      StoredAlerts stored = watched.stored;
      if (node_.file->clustered) stored.alerts = stored.alerts.without_causes();
      if (!write_alerts(records, watched.job, stored)) return;
      watched.unsaved = false;
      watched.stored.revision = read_alerts(records, watched.job, settings_.rules).revision;
    });
  }
}

void Alerter::collect(Round& round) {
  const std::optional<bool> taken = round.courier.outcome(milliseconds_now());
  if (!taken) return;
  const std::scoped_lock lock(mutex_);
  ++(*taken ? round.sent : round.failed);
  for (const auto& [id, notice] : round.carried) {
    const auto found = watched_.find(id);
    if (!*taken || found == watched_.end()) continue;
    found->second.stored.alerts.note_told(round.courier.name(), notice);
    found->second.unsaved = true;
  }
}

void Alerter::dispatch(Round& round, const std::stop_token& stop) {
  if (round.courier.busy()) return;
  round.carried.clear();
  std::vector<Notice> owed;
  for (const auto& [id, watched] : watched_) {
    const bool subscribed = std::ranges::count(watched.stored.rules.contacts, round.courier.name()) > 0;
    for (const Notice& notice : watched.stored.alerts.owed(watched.job.name(), round.courier.name(), subscribed)) {
      round.carried.emplace_back(id, notice);
      owed.push_back(notice);
    }
  }
  round.courier.offer(std::move(owed), milliseconds_now(), stop);
}

Json Alerter::firing() const {
  Json firing = Json::array();
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, watched] : watched_) {
    for (Json& alert : watched.stored.alerts.firing_json()) {
      alert["job"] = watched.job.name();
      firing.push_back(std::move(alert));
    }
  }
  return firing;
}

void Alerter::add_metrics(Scrape& scrape) const {
  const std::scoped_lock lock(mutex_);
  for (const AlertKind kind : alert_kinds) {
    scrape.add(
        metrics::alerts_firing, {{"kind", std::string(name_of(kind))}},
        std::ranges::count_if(watched_, [&](const auto& each) { return each.second.stored.alerts.fires(kind); }));
  }
  for (const Round& round : rounds_) {
    scrape.add(metrics::alert_messages, {{"contact", round.courier.name()}, {"outcome", "sent"}}, round.sent);
    scrape.add(metrics::alert_messages, {{"contact", round.courier.name()}, {"outcome", "failed"}}, round.failed);
  }
}

}  // namespace millrace
