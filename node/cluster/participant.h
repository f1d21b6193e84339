#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "node/cluster/director.h"
#include "node/cluster/membership.h"
#include "node/cluster/mirror.h"
#include "node/cluster/part_scout.h"
#include "node/cluster/reach_watch.h"
#include "node/cluster/unit_keeper.h"

namespace millrace {

/// A node's work as a member. One thread acts on each new view of the cluster. Thread-safe.
class Participant {
 public:
  /// The pointers must outlive it.
  struct Setting {
    Member self;
    ClusterKeys keys;
    std::string cluster_id;
    etcd::Client* client;
    const ClusterMirror* mirror;
    /// The mirror rings it.
    std::shared_ptr<AlarmClock> alarm;
    JobHost* host;
    const Definitions* definitions;
    Peers* peers;
    /// Asks every node for its load.
    std::function<UnitPlacement::Survey()> survey;
  };

  /// Joins the cluster, or throws.
  explicit Participant(Setting setting);

  /// Begins to take units.
  void begin();
  /// Stops the units and gives them up. False if some have not ended.
  bool leave();

  /// For UnitHooks.
  [[nodiscard]] bool is_ours(const UnitName& unit) const;
  void note_released(const UnitName& unit);

  /// Whether the alerts and comparisons of the unit's job are this node's. Those of one on no node are the director's.
  [[nodiscard]] bool watches(const ClusterView& view, const UnitName& unit) const;
  /// Waits briefly until it has acted on that revision of etcd.
  void catch_up(int64_t revision) const;
  /// Returns once the units that another node can take have left, or after some seconds. Throws if etcd is away.
  void drain(bool draining);
  [[nodiscard]] const ReachWatch& reach() const { return reach_; }

 private:
  [[nodiscard]] Member describe(const ClusterView& view);
  [[nodiscard]] bool directs(const ClusterView& view) const;
  [[nodiscard]] bool has_units_to_give(const ClusterView& view) const;
  void act();
  void write(const Member& self, const ClusterView& view, const KeyWriter& writer);
  void ask_around(const std::stop_token& stop);
  void survey_loads();
  void erase_own_placements() const;

  Setting setting_;
  std::atomic<bool> draining_ = false;
  JobResolver resolver_;
  UnitKeeper keeper_;
  PartScout scout_;
  Director director_;
  ReachWatch reach_;
  Membership membership_;
  mutable std::mutex mutex_;
  mutable std::condition_variable acted_;
  int64_t acted_on_ = 0;
  std::optional<UnitPlacement::Survey> survey_;
  Hearsay hearsay_;
  std::jthread asker_;
  std::jthread actor_;
};

}  // namespace millrace
