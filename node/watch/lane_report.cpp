#include "node/watch/lane_report.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "actors/running_job.h"

namespace millrace {
namespace {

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

}  // namespace

Json lanes_json(const Job& job, const RunningJob& running) {
  Json lanes = Json::array();
  for (size_t i = 0; i < job.lanes().size(); ++i) {
    const LaneReading lane = running.statuses()[i].read();
    lanes.push_back({{"sink", job.lanes()[i].name},
                     {"phase", name_of(lane.phase)},
                     {"waiting", lane.phase == LanePhase::retrying ? lane.trouble : ""},
                     {"lag_seconds", lane.lag_seconds(LaneReading::Clock::now())},
                     {"rows", lane.committed.total_changes()},
                     {"rows_per_second", lane.row_rate.per_second(RecentRate::Clock::now())},
                     {"bytes", lane.committed.bytes},
                     {"dead_letters", lane.committed.dead_letters},
                     {"restarts", lane.restarts},
                     {"position", lane.position.empty() ? "" : job.source().describe(lane.position).brief},
                     {"checkpoint_age_seconds", nullptr},
                     {"headroom_seconds", or_null(running.headroom().seconds_left(i))},
                     {"stage_seconds", Json::object()},
                     {"copy", lane.copy ? copy_json(*lane.copy) : Json()}});
  }
  return lanes;
}

std::string_view running_state(const RunningJob& running) {
  std::vector<LaneReading> lanes;
  for (const LaneStatus& status : running.statuses()) lanes.push_back(status.read());
  const auto count = [&](LanePhase phase) {
    return static_cast<size_t>(std::ranges::count(lanes, phase, &LaneReading::phase));
  };
  if (count(LanePhase::failed) > 0) return "failed";
  if (count(LanePhase::finished) == lanes.size()) return "finished";
  if (count(LanePhase::starting) > 0) return "starting";
  return std::ranges::any_of(lanes, [](const LaneReading& lane) { return lane.copy.has_value(); }) ? "copying"
                                                                                                   : "running";
}

}  // namespace millrace
