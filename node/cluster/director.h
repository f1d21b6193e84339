#pragma once

#include <optional>

#include "node/cluster/cluster_view.h"
#include "node/cluster/key_writer.h"
#include "node/cluster/placement.h"

namespace millrace {

/// What the oldest member does for all: it writes down where each unit should be. Not thread-safe.
class Director {
 public:
  /// `is_new` says that this node has only just joined, as may all after an outage: the units of absent nodes then
  /// wait for them.
  void direct(const ClusterView& view, const std::optional<UnitPlacement::Survey>& survey, bool is_new,
              KeyWriter& writer);

 private:
  UnitPlacement placement_;
};

}  // namespace millrace
