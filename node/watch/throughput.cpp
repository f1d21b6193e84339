#include "node/watch/throughput.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "node/jobs/hosted_unit.h"
#include "node/watch/lane_report.h"
#include "node/watch/repeater.h"
#include "state/lane_status.h"

namespace millrace {
namespace {

constexpr int64_t step_milliseconds = 2000;
constexpr size_t most_points = 900;

}  // namespace

Throughput::Throughput(const JobHost& host)
    : host_(&host), thread_(repeat([this](const std::stop_token&) { return sample(); })) {}

std::chrono::milliseconds Throughput::sample() {
  const auto now = std::chrono::steady_clock::now();
  const int64_t at = milliseconds_now() / step_milliseconds * step_milliseconds;
  const float seconds = std::max(std::chrono::duration<float>(now - std::exchange(sampled_, now)).count(), 1.0F);
  std::map<std::string, Totals> earlier = std::exchange(totals_, {});
  std::map<std::string, Point> newest;
  for (const auto& hosted : host_->units()) {
    const UnitView unit = hosted->view();
    Point& point = newest[unit.record.id];
    point.at = at;
    for (size_t i = 0; i < unit.statuses->lanes.size(); ++i) {
      const LaneReading lane = unit.statuses->lanes[i].read();
      const std::string key = unit.record.id + '\0' + unit.name.part + '\0' + unit.statuses->names[i];
      const Totals& totals = totals_[key] = {lane.committed.total_changes(), lane.committed.bytes};
      point.rows_per_second += static_cast<float>(totals.rows - std::min(earlier[key].rows, totals.rows)) / seconds;
      point.bytes_per_second += static_cast<float>(totals.bytes - std::min(earlier[key].bytes, totals.bytes)) / seconds;
      if (!follows_its_source(unit.state)) continue;
      point.lag_seconds = std::max(point.lag_seconds, std::optional<float>(lane.lag_seconds(now)));
    }
  }
  const std::scoped_lock lock(mutex_);
  std::erase_if(points_, [&](const auto& job) { return !newest.contains(job.first); });
  for (const auto& [job, point] : newest) {
    std::deque<Point>& points = points_[job];
    // The clock may have been set back.
    while (!points.empty() && points.back().at >= at) points.pop_back();
    points.push_back(point);
    if (points.size() > most_points) points.pop_front();
  }
  return std::chrono::milliseconds(step_milliseconds + 1 - milliseconds_now() % step_milliseconds);
}

Json Throughput::points(const JobRecord& job) const {
  Json points = Json::array();
  const std::scoped_lock lock(mutex_);
  const auto found = points_.find(job.id);
  if (found == points_.end()) return points;
  for (const Point& point : found->second) {
    Json& json = points.emplace_back();
    json["at"] = point.at;
    json["rows_per_second"] = point.rows_per_second;
    json["bytes_per_second"] = point.bytes_per_second;
    json["lag_seconds"] = point.lag_seconds ? Json(*point.lag_seconds) : Json();
  }
  return points;
}

}  // namespace millrace
