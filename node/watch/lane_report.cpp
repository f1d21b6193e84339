#include "node/watch/lane_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "actors/running_job.h"
#include "node/jobs/hosted_unit.h"

namespace millrace {
namespace {

using Clock = LaneReading::Clock;

Json or_null(std::optional<double> seconds) {
  return seconds && std::isfinite(*seconds) ? Json(*seconds) : Json();
}

Json copy_json(const CopyProgress& copy) {
  return {{"table", copy.table},
          {"rows", copy.rows},
          {"estimated_rows", copy.estimated_rows},
          {"seconds_left", or_null(copy.seconds_left)},
          {"tables_left", copy.tables_left}};
}

std::string brief_position(const Job* job, const std::string& position) try {
  return job == nullptr || position.empty() ? "" : job->source().describe(position).brief;
} catch (const std::exception&) {
  // The job has been given another kind of source since.
  return {};
}

Json lane_json(const UnitView& unit, size_t index) {
  const LaneReading lane = unit.statuses->lanes[index].read();
  const Clock::time_point now = Clock::now();
  const auto while_following = [&](std::optional<double> seconds) {
    return follows_its_source(unit.state) ? or_null(seconds) : Json();
  };
  Json json;
  json["sink"] = unit.statuses->names[index];
  json["phase"] = unit.running ? name_of(lane.phase) : "stopped";
  json["waiting"] = unit.running ? lane.waiting(now) : "";
  json["retrying"] = lane.troubled_since.has_value();
  json["lag_seconds"] = while_following(lane.lag_seconds(now));
  json["rows"] = lane.committed.total_changes();
  json["rows_per_second"] = unit.running ? lane.row_rate.per_second(now) : 0.0;
  json["bytes"] = lane.committed.bytes;
  json["dead_letters"] = lane.committed.dead_letters;
  json["restarts"] = lane.restarts;
  json["position"] = brief_position(unit.job.get(), lane.position);
  json["checkpoint_age_seconds"] = while_following(lane.checkpoint_age_seconds(now));
  json["headroom_seconds"] = while_following(lane.headroom_seconds(now));
  json["headroom_known"] = lane.headroom.has_value();
  for (size_t i = 0; i < StageTimes::stage_count; ++i) {
    json["stage_seconds"][name_of(static_cast<Stage>(i))] = lane.stages.seconds(static_cast<Stage>(i));
  }
  json["copy"] = lane.copy ? copy_json(*lane.copy) : Json();
  return json;
}

}  // namespace

Json lanes_json(const UnitView& unit) {
  Json lanes = Json::array();
  for (size_t i = 0; i < unit.statuses->lanes.size(); ++i) lanes.push_back(lane_json(unit, i));
  return lanes;
}

std::string_view running_state(const RunningJob& running) {
  const std::deque<LaneStatus>& lanes = running.statuses();
  const auto count = [&](LanePhase phase) {
    return static_cast<size_t>(std::ranges::count(lanes, phase, &LaneStatus::phase));
  };
  if (count(LanePhase::failed) > 0) return "failed";
  if (count(LanePhase::finished) == lanes.size()) return "finished";
  if (count(LanePhase::starting) > 0) return "starting";
  return std::ranges::any_of(lanes, &LaneStatus::copying) ? "copying" : "running";
}

bool follows_its_source(std::string_view state) {
  return state != "finished" && state != "terminated";
}

std::string obstacles(const Job& job, const RunningJob& running) {
  std::string lines;
  for (size_t i = 0; i < job.lanes().size(); ++i) {
    const LaneReading lane = running.statuses()[i].read();
    const Clock::time_point now = Clock::now();
    const bool flows = lane.phase == LanePhase::running || lane.phase == LanePhase::finished;
    if (flows && !lane.stalled(now)) continue;
    const bool ended_badly = lane.phase == LanePhase::retrying || lane.phase == LanePhase::failed;
    const std::string reason = ended_badly ? lane.trouble : lane.waiting(now);
    lines += fmt::format("{}: {}{}{}\n", job.lanes()[i].name, flows ? "stalled" : name_of(lane.phase),
                         reason.empty() ? "" : ": ", reason);
  }
  return lines;
}

}  // namespace millrace
