#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "model/failure.h"
#include "node/cluster/cluster_keys.h"
#include "node/cluster/cluster_view.h"
#include "node/cluster/etcd/client.h"
#include "node/cluster/member.h"

namespace millrace {

struct NodeFile;

/// This process as a member, but for its capacity and what it refuses. It must hold its state folder's lock.
Member describe_self(const NodeFile& node, const std::string& cluster_id);

/// Keeps this node in the cluster: renews its lease, and joins again when that has run out. Thread-safe.
class Membership {
 public:
  /// Joins, or throws. `client` must outlive it. `on_join` must not block.
  Membership(etcd::Client& client, ClusterKeys keys, std::string cluster_id, Member self,
             std::function<void()> on_join);

  /// The lease, if it surely has not run out; else 0.
  [[nodiscard]] int64_t sure_lease() const;
  /// For how long it has been a member without a break.
  [[nodiscard]] std::chrono::nanoseconds standing() const;
  /// Has etcd say `self` of this node, unless the view shows that it does.
  void announce(const Member& self, const ClusterView& view);
  /// Lets the lease run out, and tries to join again. For a node that etcd no longer lets do its work.
  void lapse();
  /// Gives the lease up, and with it all units.
  void resign();

 private:
  /// Says what prevents it, if something does that may pass with another's lease.
  std::optional<Failure> join(bool is_first);
  void keep(const std::stop_token& stop);
  /// False if it has run out.
  bool renew(int64_t lease);
  /// `asked_at` is when the request was sent that etcd has answered with this lease.
  void trust(const etcd::Lease& lease, std::chrono::nanoseconds asked_at);

  etcd::Client* client_;
  ClusterKeys keys_;
  std::string cluster_id_;
  std::string key_;
  std::chrono::seconds length_;
  std::function<void()> on_join_;
  /// The longest lease of a member that has kept this one from joining.
  std::chrono::seconds rival_lease_{};
  mutable std::mutex mutex_;
  Member self_;
  int64_t lease_ = 0;
  std::chrono::nanoseconds sure_until_{};
  std::chrono::nanoseconds joined_at_{};

  std::jthread thread_;
};

}  // namespace millrace
