#pragma once

#include <filesystem>
#include <string>

#include "node/cluster/cluster_keys.h"
#include "node/cluster/etcd/client.h"
#include "node/store/records.h"

// Moving a lone node's records into a cluster. Its jobs keep their ids, and so their state folders.

namespace millrace {

/// Throws, with nothing changed, if the state folder has records that cannot move.
void check_lone_records(const std::filesystem::path& state_dir, const Records& cluster);

/// Whether every job folder in the state folder is from this cluster, so that one which it does not know is of a
/// deleted job. It is not after a mistyped prefix, or a wiped etcd. The first call notes the cluster in the folder.
bool has_served_only(const std::filesystem::path& state_dir, const std::string& cluster_id);

/// Moves the records, and places the jobs on `node`. After a crash it goes on, and moves no job twice.
void adopt_lone_records(const std::filesystem::path& state_dir, const std::string& node, etcd::Client& client,
                        const ClusterKeys& keys);

}  // namespace millrace
