#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "node/cluster/cluster_view.h"
#include "node/cluster/hearsay.h"
#include "node/cluster/job_resolver.h"
#include "node/cluster/key_writer.h"
#include "node/jobs/job_host.h"

namespace millrace {

/// Has the host run what is placed on this node. A unit is claimed once its last holder has let go of it, and is let
/// go of only when it is known to belong elsewhere: a lease that has run out stops nothing.
class UnitKeeper {
 public:
  /// How long a unit may take over its last commit before the next holder starts, and fences it.
  static constexpr std::chrono::seconds handover_patience{2};

  /// Both must outlive it.
  UnitKeeper(JobHost& host, const JobResolver& resolver, std::string node, std::string instance)
      : host_(&host), resolver_(&resolver), node_(std::move(node)), instance_(std::move(instance)) {}

  /// From one thread. `hearsay` counts only while it is newer than the view.
  void follow(const ClusterView& view, const Hearsay& hearsay, KeyWriter& writer);

  // From any thread.
  /// The lease under which this node has claimed the unit; 0 if it has not.
  [[nodiscard]] int64_t lease_of(const UnitName& unit) const;
  void note_released(const UnitName& unit);

 private:
  using Clock = std::chrono::steady_clock;
  struct Holding {
    int64_t lease = 0;
    /// Of the record that the host follows; 0 if the host does not have the unit.
    int64_t revision = 0;
  };

  [[nodiscard]] bool belongs_here(const ClusterView& view, const UnitName& unit) const;
  [[nodiscard]] bool is_for_host(const ClusterView& view, const UnitName& unit) const;
  [[nodiscard]] std::set<UnitName> displaced_units() const;
  void claim_and_yield(const ClusterView& view, KeyWriter& writer);
  void release(const UnitName& unit, Holding& holding);
  void remove_folders_of_deleted(const ClusterView& view);

  JobHost* host_;
  const JobResolver* resolver_;
  std::string node_;
  std::string instance_;
  /// Of the jobs that the host has had, by id: the name and the folder.
  std::map<std::string, std::pair<std::string, std::filesystem::path>> folders_;
  std::map<UnitName, Holding> holdings_;
  mutable std::mutex mutex_;
  std::map<UnitName, int64_t> leases_;
  /// Since when.
  std::map<UnitName, Clock::time_point> leaving_;
};

}  // namespace millrace
