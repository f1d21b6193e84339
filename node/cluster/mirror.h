#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "node/cluster/cluster_keys.h"
#include "node/cluster/cluster_view.h"
#include "node/cluster/etcd/client.h"

namespace millrace {

/// The random id of the cluster under `keys`, which is founded if there is none. Refuses one of a newer format.
std::string find_or_found_cluster(etcd::Client& client, const ClusterKeys& keys);
/// Throws unless `found` begins with the key that gives that id.
void require_cluster(const std::vector<etcd::KeyValue>& found, const ClusterKeys& keys, const std::string& id);

/// Keeps a view of the cluster in memory. Whenever its watch breaks, it reads all again. Thread-safe.
class ClusterMirror {
 public:
  using View = std::shared_ptr<const ClusterView>;

  /// Reads the first view, or throws. `client` must outlive it. `on_change` must not block.
  ClusterMirror(etcd::Client& client, ClusterKeys keys, std::string cluster_id, std::function<void()> on_change);

  [[nodiscard]] View view() const;
  /// The first view that satisfies `wanted`, or else the one at the end of `patience`.
  View wait_for(const std::function<bool(const ClusterView&)>& wanted, std::chrono::milliseconds patience) const;

  /// etcd answers, but no longer lets the view be kept.
  [[nodiscard]] bool is_refused() const { return refused_; }

 private:
  /// Returns the revision.
  int64_t read_all(int slowness);
  void follow(const std::stop_token& stop, int64_t revision);
  void take_in(ClusterView& view, etcd::Event event) const;
  View snapshot() const;
  void announce();

  etcd::Client* client_;
  ClusterKeys keys_;
  std::string cluster_id_;
  std::function<void()> on_change_;
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  ClusterView current_;
  /// A copy of `current_`, made when it is first asked for.
  mutable View snapshot_;
  std::atomic<bool> refused_ = false;
  std::jthread thread_;
};

}  // namespace millrace
