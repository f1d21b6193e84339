#pragma once

#include <memory>

#include "node/cluster/cluster.h"
#include "node/node_file.h"

namespace millrace {

/// A service of all the nodes that share this one's etcd and prefix. Waits a while for etcd, and else throws. `node`
/// must outlive it.
std::unique_ptr<Cluster> make_etcd_cluster(const NodeFile& node);

}  // namespace millrace
