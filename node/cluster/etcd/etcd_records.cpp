#include "node/cluster/etcd/etcd_records.h"

#include "model/failure.h"
#include "model/random_id.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

/// An attempt that reaches etcd later than this is refused, since its receipt's lease is gone.
constexpr auto receipt_life = 60s;
constexpr std::string_view stored = "stored";

}  // namespace

std::optional<StoredRecord> EtcdRecords::get(const std::string& key) const {
  std::vector<StoredRecord> found = read(etcd::get(records_ + key), 1);
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::vector<StoredRecord> EtcdRecords::list(const std::string& prefix) const {
  return read(etcd::get_prefix(records_ + prefix), 2);
}

bool EtcdRecords::commit(const RecordChanges& changes) {
  const int64_t lease = receipt_lease();
  const std::string receipt = receipts_ + random_id(16);
  etcd::Transaction wanted{.then = {etcd::put(receipt, stored, lease)},
                           .otherwise = {etcd::put(receipt, "refused", lease)}};
  for (const auto& [key, revision] : changes.expected)
    wanted.conditions.push_back(etcd::modified_at(records_ + key, revision));
  for (const auto& [key, value] : changes.writes)
    wanted.then.push_back(value ? etcd::put(records_ + key, *value) : etcd::erase(records_ + key));
  for (const std::string& prefix : changes.erased_prefixes)
    wanted.then.push_back(etcd::erase_prefix(records_ + prefix));
  try {
    const etcd::Outcome outcome = client_->transact({.conditions = {etcd::modified_at(receipt, 0)},
                                                     .then = {wanted.nested(), etcd::get(receipt)},
                                                     .otherwise = {etcd::get(receipt)}});
    return outcome.found.at(0).value == stored;
  } catch (const Failure& failure) {
    if (failure.fault() != Fault::transient) throw;
    const std::scoped_lock lock(mutex_);
    lease_usable_until_ = {};
    throw Failure(Fault::transient, "the change may or may not have been stored, since " + failure.cause(),
                  "once etcd is back, look whether it was, or make it again");
  }
}

std::vector<StoredRecord> EtcdRecords::read(etcd::Operation operation, int slowness) const {
  std::vector<StoredRecord> records;
  for (etcd::KeyValue& entry : client_->transact({.then = {std::move(operation)}}, slowness).found)
    records.push_back({entry.key.substr(records_.size()), std::move(entry.value), entry.modified});
  return records;
}

int64_t EtcdRecords::receipt_lease() {
  const auto now = std::chrono::steady_clock::now();
  if (const std::scoped_lock lock(mutex_); now < lease_usable_until_) return lease_;
  const int64_t granted = client_->grant(receipt_life).id;
  const std::scoped_lock lock(mutex_);
  lease_usable_until_ = now + receipt_life / 2;
  return lease_ = granted;
}

}  // namespace millrace
