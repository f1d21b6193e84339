#include "node/cluster/hearsay.h"

#include <nlohmann/json.hpp>

namespace millrace {

Json Hearsay::tell(const ClusterView& view, const std::string& node) {
  Json units = Json::array();
  for (const auto& [unit, place] : view.placed) {
    const JobRecord* record = view.job(unit.job);
    const Member* holder = view.holder(unit);
    if ((holder == nullptr ? place.node : holder->id) != node) continue;
    if (record == nullptr || record->wish != JobWish::run) continue;
    units.push_back({{"job", unit.job}, {"part", unit.part}});
  }
  return {{"revision", view.revision}, {"units", units}};
}

std::optional<Hearsay> Hearsay::ask(Peers& peers, const Member& other, const std::string& node) {
  try {
    const HttpRequest request{.method = "GET", .target = std::string(route) + "?node=" + url_escaped(node)};
    const Json reply = Json::parse(peers.forward(other, request, 0).body);
    Hearsay hearsay{.revision = reply.at("revision")};
    for (const Json& unit : reply.at("units")) hearsay.units.insert(UnitName{unit.at("job"), unit.at("part")});
    return hearsay;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace millrace
