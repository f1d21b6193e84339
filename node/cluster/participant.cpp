#include "node/cluster/participant.h"

#include <algorithm>
#include <utility>

#include "model/clock.h"
#include "model/log.h"
#include "node/cluster/trouble_note.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

constexpr size_t seconds_between_surveys = 5;

}  // namespace

Participant::Participant(Setting setting)
    : setting_(std::move(setting)),
      resolver_(*setting_.definitions, setting_.self.id),
      keeper_(*setting_.host, resolver_, setting_.self.id, setting_.self.instance),
      scout_(*setting_.definitions, resolver_, setting_.alarm),
      reach_({setting_.self.id, std::chrono::seconds(std::min<int64_t>(setting_.self.lease_seconds, 10)), setting_.host,
              setting_.definitions, setting_.mirror, setting_.peers, [this] { setting_.alarm->ring(); }}),
      membership_(*setting_.client, setting_.keys, setting_.cluster_id, describe(*setting_.mirror->view()),
                  [this] { setting_.alarm->ring(); }) {}

void Participant::begin() {
  asker_ = std::jthread([this](const std::stop_token& stop) { ask_around(stop); });
  actor_ = std::jthread([this](const std::stop_token& stop) {
    TroubleNote trouble;
    do {
      try {
        act();
        trouble.passed();
      } catch (const std::exception&) {
        const Failure failure = Failure::current();
        // The mirror logs an outage.
        if (failure.fault() != Fault::transient) trouble.failed("jobs cannot be placed", failure);
      }
      // A pass goes through all units, so it is repeated for no reason less often the more there are.
    } while (setting_.alarm->sleep(500ms + setting_.mirror->view()->placed.size() / 4 * 1ms, stop));
  });
}

bool Participant::leave() {
  asker_.request_stop();
  reach_.stop();
  actor_ = {};
  setting_.host->release_all(UnitKeeper::handover_patience);
  try {
    membership_.resign();
    erase_own_placements();
  } catch (const Failure& failure) {
    log_warning("the other nodes will take this one's jobs when its lease runs out: " + failure.cause());
  }
  return setting_.host->release_all(8s);
}

bool Participant::is_ours(const UnitName& unit) const {
  const int64_t lease = keeper_.lease_of(unit);
  return lease != 0 && lease == membership_.sure_lease();
}

void Participant::note_released(const UnitName& unit) {
  keeper_.note_released(unit);
  setting_.alarm->ring();
}

bool Participant::watches(const ClusterView& view, const UnitName& unit) const {
  if (view.holder(unit) != nullptr) return keeper_.lease_of(unit) != 0 && view.holder(unit)->id == setting_.self.id;
  return directs(view) && membership_.sure_lease() != 0;
}

void Participant::catch_up(int64_t revision) const {
  std::unique_lock lock(mutex_);
  acted_.wait_for(lock, 1s, [&] { return acted_on_ >= revision; });
}

void Participant::drain(bool draining) {
  const auto is_shown = [&](const ClusterView& view) {
    const Member* self = view.member(setting_.self.id);
    return self != nullptr && self->draining == draining;
  };
  const bool was_draining = draining_.exchange(draining);
  setting_.alarm->ring();
  if (!is_shown(*setting_.mirror->wait_for(is_shown, 4s))) {
    draining_ = was_draining;
    throw Failure(Fault::transient, "etcd does not answer, so no job can move", "try again once it does");
  }
  if (draining) setting_.mirror->wait_for([&](const ClusterView& view) { return !has_units_to_give(view); }, 15s);
}

Member Participant::describe(const ClusterView& view) {
  resolver_.follow(view);
  Member self = setting_.self;
  self.capacity = setting_.host->capacity();
  self.draining = draining_;
  self.refused = resolver_.refusals();
  self.refused.merge(reach_.cut_off());
  return self;
}

bool Participant::directs(const ClusterView& view) const {
  return view.director() != nullptr && view.director()->instance == setting_.self.instance;
}

bool Participant::has_units_to_give(const ClusterView& view) const {
  const std::string& id = setting_.self.id;
  const auto is_on_its_way = [&](const auto& entry) {
    const auto& [unit, place] = entry;
    const Member* holder = view.holder(unit);
    return place.node != id && (holder == nullptr ? view.member(place.node) != nullptr : holder->id == id);
  };
  const std::vector<UnitPlacement::Move> moves = UnitPlacement().rescue(view.nodes(), view.units());
  return std::ranges::any_of(view.placed, is_on_its_way) ||
         std::ranges::find(moves, id, &UnitPlacement::Move::from) != moves.end();
}

void Participant::act() {
  const ClusterMirror::View view = setting_.mirror->view();
  const Member self = describe(*view);
  KeyWriter writer(setting_.keys, self.id, membership_.sure_lease());
  std::unique_lock lock(mutex_);
  const std::optional<UnitPlacement::Survey> survey = std::exchange(survey_, std::nullopt);
  const Hearsay hearsay = std::exchange(hearsay_, {});
  lock.unlock();
  keeper_.follow(*view, hearsay, writer);
  lock.lock();
  acted_on_ = view->revision;
  acted_.notify_all();
  lock.unlock();

  setting_.peers->tend(*view);
  scout_.follow(*view, writer);
  reach_.suspect(scout_.troubled());
  if (directs(*view)) {
    director_.direct(*view, survey, membership_.standing() < std::chrono::seconds(self.lease_seconds), writer);
  }
  write(self, *view, writer);
}

void Participant::write(const Member& self, const ClusterView& view, const KeyWriter& writer) {
  // etcd renews a lease without a login. A member that cannot work must not stay one, least of all the director.
  if (setting_.mirror->is_refused()) membership_.lapse();
  try {
    membership_.announce(self, view);
    writer.send(*setting_.client);
  } catch (const Failure& failure) {
    if (failure.fault() != Fault::transient) membership_.lapse();
    throw;
  }
}

void Participant::ask_around(const std::stop_token& stop) {
  for (size_t seconds = 1; sleep_unless_stopped(1s, stop); ++seconds) {
    const ClusterMirror::View view = setting_.mirror->view();
    if (membership_.sure_lease() != 0) {
      if (seconds % seconds_between_surveys == 0 && directs(*view)) survey_loads();
      continue;
    }
    UnitPlacement::Nodes others = view->nodes();
    std::erase(others, view->member(setting_.self.id));
    if (others.empty()) continue;
    if (auto heard = Hearsay::ask(*setting_.peers, *others[seconds % others.size()], setting_.self.id)) {
      const std::scoped_lock lock(mutex_);
      hearsay_ = std::move(*heard);
      setting_.alarm->ring();
    }
  }
}

void Participant::survey_loads() {
  try {
    UnitPlacement::Survey survey = setting_.survey();
    const std::scoped_lock lock(mutex_);
    survey_ = std::move(survey);
    setting_.alarm->ring();
  } catch (const std::exception&) {
    log_warning("the nodes' loads cannot be compared: " + Failure::current().cause());
  }
}

void Participant::erase_own_placements() const {
  // So that a director that has only just joined does not wait for this node to come back.
  const ClusterMirror::View view = setting_.mirror->view();
  KeyWriter writer(setting_.keys, setting_.self.id, 0);
  for (const auto& [unit, place] : view->placed) {
    if (place.node != setting_.self.id) continue;
    const std::string key = setting_.keys.of(ClusterKeys::placed, unit);
    writer.add({etcd::modified_at(key, place.revision)}, etcd::erase(key));
  }
  writer.send_as_former_member(*setting_.client);
}

}  // namespace millrace
