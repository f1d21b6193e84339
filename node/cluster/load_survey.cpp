#include "node/cluster/load_survey.h"

#include <nlohmann/json.hpp>

#include "actors/running_job.h"
#include "node/jobs/hosted_unit.h"

namespace millrace {

Json load_reports_of(const std::string& node, const JobHost& host) {
  Json units = Json::array();
  double total = 0;
  for (const auto& hosted : host.units()) {
    const UnitView unit = hosted->view();
    if (!unit.running) continue;
    double load = 0;
    bool stalled = false;
    for (const LaneStatus& status : unit.running->statuses()) {
      const LaneReading lane = status.read();
      // The other stages wait for a server.
      for (const Stage stage : {Stage::read, Stage::decode, Stage::map})
        load += lane.stages.recent_share(stage, StageTimes::Clock::now());
      stalled = stalled || lane.stalled(LaneReading::Clock::now());
    }
    total += load;
    units.push_back({{"job", unit.name.job}, {"part", unit.name.part}, {"load", load}, {"stalled", stalled}});
  }
  return Json::array({{{"node", node}, {"load", total}, {"units", units}}});
}

UnitPlacement::Survey survey_of(const Json& reports) {
  UnitPlacement::Survey survey;
  for (const Json& report : reports) {
    survey.nodes.insert(report.at("node").get<std::string>());
    for (const Json& unit : report.at("units")) {
      const UnitName name{unit.at("job"), unit.at("part")};
      survey.loads[name] = unit.at("load");
      if (unit.at("stalled") == true) survey.occupied.insert(name);
    }
  }
  return survey;
}

Json nodes_json(const ClusterView& view, const Json& reports, const std::string& self) {
  std::map<std::string, Json> loads;
  for (const Json& report : reports) loads[report.at("node")] = report.at("load");
  std::map<std::string, Json::array_t> units;
  for (const auto& [unit, claim] : view.held) {
    const JobRecord* record = view.job(unit.job);
    if (record == nullptr || (unit.part.empty() && view.parts_of(*record) != nullptr)) continue;
    units[claim.node].push_back({{"job", unit.job}, {"part", unit.part}});
  }
  Json nodes = Json::array();
  for (const Member* node : view.nodes()) {
    const Json& load = loads[node->id];
    const char* const state = node->draining ? "draining" : "ready";
    nodes.push_back({{"id", node->id},
                     {"url", node->url},
                     {"state", load.is_null() ? "unreachable" : state},
                     {"self", node->id == self},
                     {"version", node->version},
                     {"load", load},
                     {"units", units[node->id]}});
  }
  return nodes;
}

}  // namespace millrace
