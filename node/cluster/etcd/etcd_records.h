#pragma once

#include <chrono>
#include <mutex>
#include <string>

#include "node/cluster/etcd/client.h"
#include "node/store/records.h"

namespace millrace {

/// A cluster's records.
class EtcdRecords final : public Records {
 public:
  /// The records' keys follow this, which follows the cluster's prefix.
  static constexpr std::string_view folder = "records/";

  /// `client` must outlive it.
  EtcdRecords(etcd::Client& client, const std::string& prefix)
      : client_(&client), records_(prefix + std::string(folder)), receipts_(prefix + "receipts/") {}

  [[nodiscard]] std::optional<StoredRecord> get(const std::string& key) const override;
  [[nodiscard]] std::vector<StoredRecord> list(const std::string& prefix) const override;
  /// Each commit leaves a short-lived receipt, from which a repeat learns the outcome of an attempt whose reply was
  /// lost. If etcd stays away, the Failure says that the outcome is unknown.
  bool commit(const RecordChanges& changes) override;

 private:
  [[nodiscard]] std::vector<StoredRecord> read(etcd::Operation operation, int slowness) const;
  int64_t receipt_lease();

  etcd::Client* client_;
  std::string records_;
  std::string receipts_;
  std::mutex mutex_;
  int64_t lease_ = 0;
  std::chrono::steady_clock::time_point lease_usable_until_;
};

}  // namespace millrace
