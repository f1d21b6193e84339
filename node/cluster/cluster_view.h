#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "node/cluster/etcd/messages.h"
#include "node/cluster/member.h"
#include "node/cluster/placement.h"
#include "node/jobs/job_host.h"
#include "node/jobs/job_record.h"

namespace millrace {

/// The parts that a spread job should run under now.
struct PartList {
  std::string job_id;
  std::vector<std::string> names;
  /// Why they could not be found out.
  std::string trouble;

  bool operator==(const PartList&) const = default;

  [[nodiscard]] std::string encode() const;
};

/// What etcd said of a cluster at one revision. A spread job is one unit for each part, and one with no part, whose
/// holder runs nothing but keeps the list of parts.
struct ClusterView {
  struct Seat {
    std::shared_ptr<const Member> member;
    int64_t lease = 0;
    int64_t joined = 0;
  };
  /// A key whose value is a node's id.
  struct NodeKey {
    std::string node;
    int64_t lease = 0;
    int64_t revision = 0;
  };

  int64_t revision = 0;
  std::map<std::string, std::shared_ptr<const JobRecord>> jobs;
  /// Jobs whose records this release cannot read.
  std::set<std::string> unreadable;
  std::map<std::string, Seat> members;
  /// Where each unit should be.
  std::map<UnitName, NodeKey> placed;
  /// Where it is.
  std::map<UnitName, NodeKey> held;
  std::map<std::string, PartList> parts;

  /// The event's key is without the cluster's prefix. Throws for a value that cannot be read.
  void apply(const etcd::Event& event);

  // Each is null if there is none.
  [[nodiscard]] const JobRecord* job(const std::string& name) const;
  [[nodiscard]] const Member* member(const std::string& id) const;
  [[nodiscard]] const Member* holder(const UnitName& unit) const;
  [[nodiscard]] const PartList* parts_of(const JobRecord& record) const;
  /// The oldest member, which places the units.
  [[nodiscard]] const Member* director() const;

  /// Its job exists, and has that part.
  [[nodiscard]] bool calls_for(const UnitName& unit) const;
  /// The unit that answers for the job: `part` if it has that, or else its first.
  [[nodiscard]] UnitName unit_for(const std::string& name, const std::string& part) const;
  /// The held units of a job.
  [[nodiscard]] std::vector<std::pair<UnitName, NodeKey>> held_of(const std::string& name) const;
  [[nodiscard]] UnitPlacement::Nodes nodes() const;
  [[nodiscard]] std::vector<UnitPlacement::Unit> units() const;
  /// For a person: why no node runs the unit.
  [[nodiscard]] std::string why_unheld(const UnitName& unit) const;
};

}  // namespace millrace
