#include "node/cluster/director.h"

namespace millrace {

void Director::direct(const ClusterView& view, const std::optional<UnitPlacement::Survey>& survey, bool is_new,
                      KeyWriter& writer) {
  std::vector<UnitPlacement::Unit> units = view.units();
  if (is_new) {
    std::erase_if(units, [&](const auto& unit) { return !unit.node.empty() && view.member(unit.node) == nullptr; });
  }
  std::vector<UnitPlacement::Move> moves = placement_.rescue(view.nodes(), units);
  if (moves.empty() && survey) {
    moves = placement_.balance(view.nodes(), units, *survey, std::chrono::steady_clock::now());
  }
  for (const UnitPlacement::Move& move : moves) {
    const std::string key = writer.keys().of(ClusterKeys::placed, move.unit);
    writer.add({etcd::modified_at(key, move.from.empty() ? 0 : view.placed.at(move.unit).revision)},
               etcd::put(key, move.to));
  }
  for (const auto& [unit, place] : view.placed) {
    if (view.calls_for(unit)) continue;
    const std::string key = writer.keys().of(ClusterKeys::placed, unit);
    writer.add({etcd::modified_at(key, place.revision)}, etcd::erase(key));
  }
  for (const auto& [name, list] : view.parts) {
    if (view.calls_for({name, {}})) continue;
    writer.add({etcd::modified_at(writer.keys().of(ClusterKeys::jobs, name), 0)},
               etcd::erase(writer.keys().of(ClusterKeys::parts, name)));
  }
}

}  // namespace millrace
