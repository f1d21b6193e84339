#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "config/option.h"
#include "config/settings.h"
#include "node/cluster/etcd/client.h"

namespace millrace {

struct ClusterOptions {
  etcd::Access etcd;
  /// Ends in a slash.
  std::string prefix;
  std::chrono::seconds lease{};
  /// A URL, or empty.
  std::string advertise;
  /// Who may sign the other nodes' certificates.
  std::filesystem::path ca_file;
};

/// Those of the `node` block.
std::vector<Option> cluster_options();

/// Whether the block makes the node one of a cluster. Throws a usage Failure for any mistake in these options.
bool is_clustered(const Settings& node);
ClusterOptions read_cluster_options(const Settings& node);

}  // namespace millrace
