#pragma once

#include <string>
#include <vector>

#include "node/cluster/cluster_keys.h"
#include "node/cluster/etcd/client.h"

namespace millrace {

/// Gathers changes to the cluster's keys, each under conditions of its own, and makes them for as long as this node is
/// a member. Whether one was made shows in a later view.
class KeyWriter {
 public:
  /// `keys` must outlive it. `lease` is the node's, or 0, with which nothing is written.
  KeyWriter(const ClusterKeys& keys, const std::string& node, int64_t lease)
      : keys_(&keys), member_key_(keys.of(ClusterKeys::members, node)), lease_(lease) {}

  [[nodiscard]] const ClusterKeys& keys() const { return *keys_; }
  [[nodiscard]] int64_t lease() const { return lease_; }

  void add(std::vector<etcd::Condition> conditions, etcd::Operation operation) {
    changes_.push_back(etcd::Transaction{std::move(conditions), {std::move(operation)}}.nested());
  }
  /// No two changes may be of one key.
  void send(etcd::Client& client) const;
  /// For as long as no member has the node's id.
  void send_as_former_member(etcd::Client& client) const;

 private:
  void send_if(etcd::Condition condition, etcd::Client& client) const;

  const ClusterKeys* keys_;
  std::string member_key_;
  int64_t lease_;
  std::vector<etcd::Operation> changes_;
};

}  // namespace millrace
