#include "node/cluster/cluster_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "node/cluster/cluster_keys.h"
#include "node/store/record_format.h"

namespace millrace {
namespace {

/// Takes `folder` off the front of `key`, if it is there.
bool enter(std::string_view& key, std::string_view folder) {
  if (!key.starts_with(folder)) return false;
  key.remove_prefix(folder.size());
  return true;
}

template <typename Map, typename Read>
void update(Map& map, const typename Map::key_type& key, const etcd::Event& event, const Read& read) {
  if (event.erased) {
    map.erase(key);
  } else {
    map.insert_or_assign(key, read());
  }
}

template <typename Map>
const auto* find_in(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

}  // namespace

std::string PartList::encode() const {
  return encode_record({{"job_id", job_id}, {"names", names}, {"trouble", trouble}});
}

void ClusterView::apply(const etcd::Event& event) {
  const etcd::KeyValue& entry = event.entry;
  const auto stored = [&] { return StoredRecord{entry.key, entry.value, entry.modified}; };
  const auto node_key = [&] { return NodeKey{entry.value, entry.lease, entry.modified}; };
  revision = std::max(revision, entry.modified);
  std::string_view key = entry.key;
  if (enter(key, ClusterKeys::jobs)) {
    const std::string name(key);
    unreadable.insert(name);
    update(jobs, name, event, [&] { return std::make_shared<const JobRecord>(JobRecord::decode(stored())); });
    unreadable.erase(name);
  } else if (enter(key, ClusterKeys::members)) {
    update(members, std::string(key), event,
           [&] { return Seat{std::make_shared<const Member>(Member::decode(stored())), entry.lease, entry.created}; });
  } else if (enter(key, ClusterKeys::placed)) {
    update(placed, unit_in_key(key), event, node_key);
  } else if (enter(key, ClusterKeys::held)) {
    update(held, unit_in_key(key), event, node_key);
  } else if (enter(key, ClusterKeys::parts)) {
    update(parts, std::string(key), event, [&] {
      const Json list = decode_record(stored());
      return PartList{list.at("job_id"), list.at("names"), list.at("trouble")};
    });
  }
}

const JobRecord* ClusterView::job(const std::string& name) const {
  const auto* found = find_in(jobs, name);
  return found == nullptr ? nullptr : found->get();
}

const Member* ClusterView::member(const std::string& id) const {
  const Seat* seat = find_in(members, id);
  return seat == nullptr ? nullptr : seat->member.get();
}

const Member* ClusterView::holder(const UnitName& unit) const {
  const NodeKey* claim = find_in(held, unit);
  return claim == nullptr ? nullptr : member(claim->node);
}

const PartList* ClusterView::parts_of(const JobRecord& record) const {
  const PartList* list = find_in(parts, record.name());
  return list != nullptr && list->job_id == record.id ? list : nullptr;
}

const Member* ClusterView::director() const {
  const auto oldest = std::ranges::min_element(members, {}, [](const auto& entry) { return entry.second.joined; });
  return oldest == members.end() ? nullptr : oldest->second.member.get();
}

bool ClusterView::calls_for(const UnitName& unit) const {
  const JobRecord* record = job(unit.job);
  if (record == nullptr) return unreadable.contains(unit.job);
  const PartList* list = parts_of(*record);
  return unit.part.empty() || (list != nullptr && std::ranges::find(list->names, unit.part) != list->names.end());
}

UnitName ClusterView::unit_for(const std::string& name, const std::string& part) const {
  if (!part.empty() && calls_for({name, part})) return {name, part};
  const JobRecord* record = job(name);
  const PartList* list = record == nullptr ? nullptr : parts_of(*record);
  return {name, list == nullptr || list->names.empty() ? "" : list->names.front()};
}

std::vector<std::pair<UnitName, ClusterView::NodeKey>> ClusterView::held_of(const std::string& name) const {
  return {held.lower_bound({name, {}}), held.lower_bound({name + '\0', {}})};
}

UnitPlacement::Nodes ClusterView::nodes() const {
  UnitPlacement::Nodes all;
  for (const auto& [id, seat] : members) all.push_back(seat.member.get());
  return all;
}

std::vector<UnitPlacement::Unit> ClusterView::units() const {
  std::vector<UnitPlacement::Unit> all;
  for (const auto& [name, record] : jobs) {
    const auto add = [&, &home = record->home](UnitName unit, bool runs) {
      const NodeKey* place = find_in(placed, unit);
      all.push_back({std::move(unit), place == nullptr ? "" : place->node, home, runs});
    };
    const PartList* list = parts_of(*record);
    const bool runs = record->wish == JobWish::run;
    add({name, {}}, runs && list == nullptr);
    if (list == nullptr) continue;
    for (const std::string& part : list->names) add({name, part}, runs);
  }
  return all;
}

std::string ClusterView::why_unheld(const UnitName& unit) const {
  const JobRecord* record = job(unit.job);
  if (record == nullptr) return "it is being placed on a node";
  if (const PartList* list = parts_of(*record); list != nullptr && list->names.empty() && !list->trouble.empty()) {
    return "its parts cannot be listed: " + list->trouble;
  }
  if (!record->home.empty() && member(record->home) == nullptr) {
    return fmt::format("it writes on the node {}, which is not running", record->home);
  }
  const NodeKey* place = find_in(placed, unit);
  if (const Member* chosen = place == nullptr ? nullptr : member(place->node);
      chosen != nullptr && !chosen->refused.contains(unit.job)) {
    return "it is moving to the node " + chosen->id;
  }
  constexpr size_t most_reasons = 3;
  std::string reasons;
  size_t count = 0;
  for (const Member* node : nodes()) {
    if (!record->home.empty() && record->home != node->id) continue;
    const std::string* refusal = find_in(node->refused, unit.job);
    if (refusal == nullptr && !node->draining) return "it waits to be placed on a node that has memory to spare";
    const std::string reason = refusal == nullptr ? "it is draining" : *refusal;
    if (count++ < most_reasons) reasons += fmt::format("; {}: {}", node->id, reason.empty() ? "it cannot" : reason);
  }
  return "no node can take it" + reasons;
}

}  // namespace millrace
