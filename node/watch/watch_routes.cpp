#include "node/watch/watch_routes.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "model/job_log.h"
#include "node/jobs/hosted_unit.h"
#include "node/jobs/job_book.h"
#include "node/watch/table_report.h"
#include "node/watch/throughput.h"

namespace millrace {
namespace {

/// Gives an array about this node's units of the request's `job`.
using UnitsAnswer = std::function<Json(const HttpRequest&)>;
/// Joins the arrays that all of the job's nodes give for these parameters.
using AskUnits = std::function<Json(HttpFields)>;

/// Adds `/jobs/{name}/TOPIC`, and `/units/TOPIC`, by which the nodes ask each other.
void add_topic(Router& router, const NodeParts& node, const std::string& topic, const UnitsAnswer& units,
               Json (*join)(const HttpRequest&, const AskUnits&)) {
  const std::string path = "/api/v1/units/" + topic;
  const HttpHandler here = [units](const HttpRequest& request) { return json_response(units(request)); };
  router.add("GET", path, here);
  router.add("GET", "/api/v1/jobs/{name}/" + topic, [=](const HttpRequest& request) {
    const std::string job = node.book->get(request.parameter("name")).name();
    return json_response(join(request, [&](HttpFields parameters) {
      parameters["job"] = job;
      std::string target = path;
      for (const auto& [name, value] : parameters)
        target += (target == path ? '?' : '&') + name + '=' + url_escaped(value);
      return node.cluster->from_owners(job, {.method = "GET", .target = target, .parameters = parameters}, here);
    }));
  });
}

std::vector<UnitView> units_for(const NodeParts& node, const HttpRequest& request) {
  const JobRecord job = node.book->get(request.parameter("job"));
  std::vector<UnitView> units;
  for (const auto& hosted : node.host->units(job.name())) {
    if (UnitView unit = hosted->view(); unit.record.id == job.id) units.push_back(std::move(unit));
  }
  return units;
}

Json own_tables(const NodeParts& node, const HttpRequest& request) {
  TableReport report;
  for (const UnitView& unit : units_for(node, request)) report.add(*unit.statuses, request.parameter("filter"));
  return Json::array({report.page(request.number("offset", 0), request.number("limit", SIZE_MAX))});
}

Json all_tables(const HttpRequest& request, const AskUnits& ask) {
  const uint64_t offset = request.number("offset", 0);
  const uint64_t limit = request.number("limit", 100, TableCounts::most_tables);
  const std::string filter = request.parameter("filter");
  Json pages = ask({{"filter", filter}, {"offset", std::to_string(offset)}, {"limit", std::to_string(limit)}});
  if (pages.size() == 1) return std::move(pages.front());
  // The parts of a spread job may each have other tables.
  TableReport report;
  for (const Json& page : ask({{"filter", filter}})) report.add(page);
  return report.page(offset, limit);
}

Json all_throughput(const HttpRequest& /*request*/, const AskUnits& ask) {
  std::map<int64_t, Json> points;
  for (Json& point : ask({})) {
    const auto [place, is_new] = points.try_emplace(point.at("at").get<int64_t>(), point);
    if (is_new) continue;
    Json& sum = place->second;
    for (const char* rate : {"rows_per_second", "bytes_per_second"}) {
      sum[rate] = sum[rate].get<double>() + point[rate].get<double>();
    }
    // Null is less than any number.
    sum["lag_seconds"] = std::max(sum["lag_seconds"], point["lag_seconds"]);
  }
  Json joined = Json::array();
  for (auto& [at, point] : points) joined.push_back(std::move(point));
  return joined;
}

Json own_lines(const NodeParts& node, const HttpRequest& request) {
  const auto after = static_cast<int64_t>(request.number("after", 0, INT64_MAX));
  Json lines = Json::array();
  for (const UnitView& unit : units_for(node, request)) {
    for (LogLine& line : unit.log->lines_after(after)) {
      Json& json = lines.emplace_back();
      json["sequence"] = line.time;
      json["at"] = line.time / 1000;
      json["level"] = name_of(line.level);
      json["message"] = std::move(line.message);
      json["node"] = node.file->id;
      json["part"] = unit.name.part;
    }
  }
  return lines;
}

/// Whoever follows a log wants the lines that come next, and anyone else the newest.
Json all_lines(const HttpRequest& request, const AskUnits& ask) {
  const uint64_t after = request.number("after", 0, INT64_MAX);
  auto lines = ask({{"after", std::to_string(after)}}).get<Json::array_t>();
  std::ranges::sort(lines, {}, [](const Json& line) { return line.at("sequence").get<int64_t>(); });
  const size_t count = std::min<size_t>(request.number("limit", JobLog::most_lines), lines.size());
  if (after == 0) lines.erase(lines.begin(), lines.end() - count);
  lines.resize(count);
  return lines;
}

}  // namespace

void add_watch_routes(Router& router, const NodeParts& node, const Throughput& throughput) {
  add_topic(router, node, "tables", std::bind_front(own_tables, node), all_tables);
  add_topic(router, node, "logs", std::bind_front(own_lines, node), all_lines);
  const auto own_points = [node, &throughput](const HttpRequest& request) {
    return throughput.points(node.book->get(request.parameter("job")));
  };
  add_topic(router, node, "throughput", own_points, all_throughput);
}

}  // namespace millrace
