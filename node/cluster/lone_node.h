#pragma once

#include <memory>

#include "node/cluster/cluster.h"
#include "node/node_file.h"

namespace millrace {

/// A service of this node alone, with its records in `state_dir/records`. `node` must outlive it.
std::unique_ptr<Cluster> make_lone_node(const NodeFile& node);

}  // namespace millrace
