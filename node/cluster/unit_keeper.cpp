#include "node/cluster/unit_keeper.h"

#include <utility>

#include "model/crash_point.h"
#include "node/jobs/hosted_unit.h"

namespace millrace {

void UnitKeeper::follow(const ClusterView& view, const Hearsay& hearsay, KeyWriter& writer) {
  // Cut off from etcd, only the sinks and the other nodes can tell that a unit should not run here.
  const bool has_hearsay = writer.lease() == 0 && hearsay.revision > view.revision;
  const std::set<UnitName> displaced = writer.lease() == 0 ? displaced_units() : std::set<UnitName>();
  for (auto each = holdings_.begin(); each != holdings_.end();) {
    const bool stays = belongs_here(view, each->first) && !displaced.contains(each->first) &&
                       (!has_hearsay || hearsay.units.contains(each->first));
    if (!stays) release(each->first, each->second);
    each = stays ? std::next(each) : holdings_.erase(each);
  }
  if (writer.lease() != 0) claim_and_yield(view, writer);
  {
    const std::scoped_lock lock(mutex_);
    leases_.clear();
    for (const auto& [unit, holding] : holdings_) leases_.emplace(unit, holding.lease);
  }
  for (auto& [unit, holding] : holdings_) {
    const JobRecord* record = view.job(unit.job);
    if (record == nullptr) continue;
    if (!is_for_host(view, unit)) {
      release(unit, holding);
    } else if (holding.revision != record->revision) {
      crash_point("cluster.after_claim");
      host_->place(*record, unit.part);
      holding.revision = record->revision;
      folders_[record->id] = {unit.job, host_->folder_of(*record)};
    }
  }
  remove_folders_of_deleted(view);
}

int64_t UnitKeeper::lease_of(const UnitName& unit) const {
  const std::scoped_lock lock(mutex_);
  const auto found = leases_.find(unit);
  return found == leases_.end() ? 0 : found->second;
}

void UnitKeeper::note_released(const UnitName& unit) {
  const std::scoped_lock lock(mutex_);
  leaving_.erase(unit);
}

bool UnitKeeper::belongs_here(const ClusterView& view, const UnitName& unit) const {
  if (const Member* self = view.member(node_); self != nullptr && self->instance != instance_) return false;
  const auto place = view.placed.find(unit);
  if (place == view.placed.end() || place->second.node != node_ || !view.calls_for(unit)) return false;
  // An edit may have tied the job to another node's disk, and the director has yet to move it.
  if (const JobRecord* job = view.job(unit.job); job != nullptr && !job->home.empty() && job->home != node_)
    return false;
  const auto claim = view.held.find(unit);
  return claim == view.held.end() || claim->second.node == node_;
}

bool UnitKeeper::is_for_host(const ClusterView& view, const UnitName& unit) const {
  if (resolver_->is_spread(unit.job)) return !unit.part.empty();
  // It may have been spread until now.
  const auto next = view.held.upper_bound(unit);
  return unit.part.empty() && (next == view.held.end() || next->first.job != unit.job);
}

std::set<UnitName> UnitKeeper::displaced_units() const {
  std::set<UnitName> displaced;
  for (const auto& unit : host_->units()) {
    const UnitView seen = unit->view();
    if (seen.failure && seen.failure->fault() == Fault::displaced) displaced.insert(seen.name);
  }
  return displaced;
}

void UnitKeeper::claim_and_yield(const ClusterView& view, KeyWriter& writer) {
  const auto still_placed_so = [&](const UnitName& unit) {
    const auto place = view.placed.find(unit);
    return etcd::modified_at(writer.keys().of(ClusterKeys::placed, unit),
                             place == view.placed.end() ? 0 : place->second.revision);
  };
  for (const auto& [unit, place] : view.placed) {
    if (place.node != node_ || view.held.contains(unit) || !belongs_here(view, unit)) continue;
    if (!resolver_->resolves(unit.job) && !holdings_.contains(unit)) continue;
    const std::string key = writer.keys().of(ClusterKeys::held, unit);
    crash_point("cluster.before_claim");
    writer.add({etcd::modified_at(key, 0), still_placed_so(unit)}, etcd::put(key, node_, writer.lease()));
  }
  const std::scoped_lock lock(mutex_);
  for (const auto& [unit, claim] : view.held) {
    if (claim.lease != writer.lease()) continue;
    if (belongs_here(view, unit)) {
      holdings_[unit].lease = claim.lease;
    } else if (!leaving_.contains(unit) || Clock::now() - leaving_.at(unit) > handover_patience) {
      const std::string key = writer.keys().of(ClusterKeys::held, unit);
      crash_point("cluster.before_release");
      writer.add({etcd::modified_at(key, claim.revision), still_placed_so(unit)}, etcd::erase(key));
    }
  }
}

void UnitKeeper::release(const UnitName& unit, Holding& holding) {
  if (std::exchange(holding.revision, 0) == 0) return;
  {
    const std::scoped_lock lock(mutex_);
    leaving_[unit] = Clock::now();
  }
  host_->release(unit);
}

void UnitKeeper::remove_folders_of_deleted(const ClusterView& view) {
  std::erase_if(folders_, [&](const auto& entry) {
    const auto& [name, folder] = entry.second;
    if (const JobRecord* record = view.job(name); record != nullptr && record->id == entry.first) return false;
    if (const std::scoped_lock lock(mutex_);
        leaving_.lower_bound({name, {}}) != leaving_.lower_bound({name + '\0', {}})) {
      return false;
    }
    std::error_code error;
    std::filesystem::remove_all(folder, error);
    return true;
  });
}

}  // namespace millrace
