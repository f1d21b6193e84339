#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "node/cluster/cluster_view.h"
#include "node/cluster/peers.h"

namespace millrace {

/// What another node says that this one should be running. A node that has lost etcd asks, since no one fences it off
/// a job that has been paused or deleted meanwhile.
struct Hearsay {
  static constexpr std::string_view route = "/api/v1/placement";

  /// Of the other node's view.
  int64_t revision = 0;
  std::set<UnitName> units;

  /// The reply at `route`.
  static Json tell(const ClusterView& view, const std::string& node);
  /// Empty if `other` does not answer.
  static std::optional<Hearsay> ask(Peers& peers, const Member& other, const std::string& node);
};

}  // namespace millrace
