#include "node/alerts/job_alerts.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "model/log_format.h"

namespace millrace {

JobAlerts::JobAlerts(const Json& stored) {
  for (const AlertKind kind : alert_kinds) {
    const Json& alert = stored.at(name_of(kind));
    alerts_[static_cast<size_t>(kind)] = {alert.at("firing"), alert.at("since_at"), alert.at("resolved_at"),
                                          alert.at("detail"), alert.at("relapses"), alert.at("told")};
  }
  for (const Json& event : stored.at("recent")) {
    recent_.push_back({event.at("kind"), event.at("status") == "firing", event.at("at"), event.at("detail")});
  }
}

bool JobAlerts::Alert::observe(const Sign& sign, const AlertTimes& times, int64_t now) {
  constexpr int most_relapses = 5;
  constexpr size_t longest_detail = 1000;
  using enum Sign::Kind;
  if (sign.kind == unknown) {
    well_at.reset();
    return false;
  }
  if (sign.kind == well || sign.kind == moot) {
    ailing_at.reset();
    well_at = well_at.value_or(now);
    // Each relapse doubles the calm that is asked for, which ends flapping of any period up to the longest.
    if (!firing || (sign.kind == well && now - *well_at < times.calm_for << relapses)) return false;
    firing = false;
    resolved_at = now;
    return true;
  }
  well_at.reset();
  ailing_at = ailing_at.value_or(now);
  if (firing || (sign.kind == ailing && now - *ailing_at < times.failing_for)) return false;
  const bool relapse = resolved_at != 0 && now - resolved_at < times.calm_for << (most_relapses + 1);
  relapses = relapse ? std::min(relapses + 1, most_relapses) : 0;
  firing = true;
  since_at = now;
  detail = printable(sign.detail, longest_detail);
  return true;
}

std::vector<Notice> JobAlerts::observe(const std::string& job, const Signs& signs, const AlertTimes& times,
                                       int64_t now) {
  constexpr size_t most_recent = 20;
  std::vector<Notice> changes;
  for (const AlertKind kind : alert_kinds) {
    Alert& alert = alerts_[static_cast<size_t>(kind)];
    // A job that has failed falls behind too, which is no second incident.
    if (kind == AlertKind::lag && !alert.firing && fires(AlertKind::failure)) continue;
    if (!alert.observe(signs[static_cast<size_t>(kind)], times, now)) continue;
    changes.push_back({job, std::string(name_of(kind)), alert.firing, alert.since_at, alert.detail});
    recent_.push_front({std::string(name_of(kind)), alert.firing, now, alert.detail});
    if (recent_.size() > most_recent) recent_.pop_back();
  }
  return changes;
}

std::vector<Notice> JobAlerts::owed(const std::string& job, const std::string& contact, bool subscribed) const {
  std::vector<Notice> notices;
  for (const AlertKind kind : alert_kinds) {
    const Alert& alert = alerts_[static_cast<size_t>(kind)];
    const auto told = alert.told.find(contact);
    const bool has_heard = told != alert.told.end();
    if (alert.firing ? has_heard || !subscribed : !has_heard) continue;
    notices.push_back(
        {job, std::string(name_of(kind)), alert.firing, has_heard ? told->second : alert.since_at, alert.detail});
  }
  return notices;
}

void JobAlerts::note_told(const std::string& contact, const Notice& notice) {
  for (const AlertKind kind : alert_kinds) {
    if (name_of(kind) != notice.kind) continue;
    auto& told = alerts_[static_cast<size_t>(kind)].told;
    told[contact] = notice.since_at;
    if (!notice.firing) told.erase(contact);
  }
}

Json JobAlerts::firing_json() const {
  Json firing = Json::array();
  for (const AlertKind kind : alert_kinds) {
    const Alert& alert = alerts_[static_cast<size_t>(kind)];
    if (!alert.firing) continue;
    firing.push_back({{"kind", name_of(kind)}, {"since_at", alert.since_at}, {"detail", alert.detail}});
  }
  return firing;
}

Json JobAlerts::recent_json() const {
  Json recent = Json::array();
  for (const auto& [kind, firing, at, detail] : recent_) {
    recent.push_back({{"kind", kind}, {"status", firing ? "firing" : "resolved"}, {"at", at}, {"detail", detail}});
  }
  return recent;
}

JobAlerts JobAlerts::without_causes() const {
  constexpr std::string_view withheld = "the job's status and log tell why";
  JobAlerts bare = *this;
  for (const AlertKind kind : {AlertKind::failure, AlertKind::lag}) {
    bare.alerts_[static_cast<size_t>(kind)].detail = withheld;
    for (Event& event : bare.recent_) {
      if (event.kind == name_of(kind)) event.detail = withheld;
    }
  }
  return bare;
}

Json JobAlerts::json() const {
  Json stored;
  for (const AlertKind kind : alert_kinds) {
    const Alert& alert = alerts_[static_cast<size_t>(kind)];
    stored[name_of(kind)] = {{"firing", alert.firing}, {"since_at", alert.since_at}, {"resolved_at", alert.resolved_at},
                             {"detail", alert.detail}, {"relapses", alert.relapses}, {"told", alert.told}};
  }
  stored["recent"] = recent_json();
  return stored;
}

}  // namespace millrace
