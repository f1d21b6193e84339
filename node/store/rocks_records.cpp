#include "node/store/rocks_records.h"

#include <rocksdb/db.h>
#include <rocksdb/write_batch.h>

#include <utility>

#include "state/small_database.h"

namespace millrace {
namespace {

constexpr std::string_view record_keys = "record/";

}  // namespace

RocksRecords::RocksRecords(std::filesystem::path folder)
    : folder_(std::move(folder)), database_(open_database(folder_)) {
  if (!has_known_format(*database_, folder_)) {
    rocksdb::WriteBatch batch;
    put_format(batch);
    write_synced(database_, batch, folder_);
  }
  const std::unique_ptr<rocksdb::Iterator> entry(database_->NewIterator({}));
  for (entry->Seek(record_keys); entry->Valid() && entry->key().starts_with(record_keys); entry->Next()) {
    const std::string key = entry->key().ToString().substr(record_keys.size());
    records_[key] = {key, entry->value().ToString(), revision_};
  }
  require_ok(entry->status(), folder_);
}

RocksRecords::~RocksRecords() = default;

std::optional<StoredRecord> RocksRecords::get(const std::string& key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = records_.find(key);
  return found == records_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<StoredRecord> RocksRecords::list(const std::string& prefix) const {
  const std::scoped_lock lock(mutex_);
  std::vector<StoredRecord> all;
  for (auto each = records_.lower_bound(prefix); each != records_.end() && each->first.starts_with(prefix); ++each)
    all.push_back(each->second);
  return all;
}

bool RocksRecords::commit(const RecordChanges& changes) {
  const std::scoped_lock one_writer(writing_);
  for (const auto& [key, revision] : changes.expected) {
    if (get(key).value_or(StoredRecord()).revision != revision) return false;
  }
  std::vector<RecordChanges::Write> writes;
  for (const std::string& prefix : changes.erased_prefixes) {
    for (StoredRecord& record : list(prefix)) writes.push_back({std::move(record.key), std::nullopt});
  }
  writes.insert(writes.end(), changes.writes.begin(), changes.writes.end());

  rocksdb::WriteBatch batch;
  for (const auto& [key, value] : writes) {
    const std::string stored_key = std::string(record_keys) + key;
    require_ok(value ? batch.Put(stored_key, *value) : batch.Delete(stored_key), folder_);
  }
  write_synced(database_, batch, folder_);

  const std::scoped_lock lock(mutex_);
  ++revision_;
  for (auto& [key, value] : writes) {
    if (value) {
      records_[key] = {key, std::move(*value), revision_};
    } else {
      records_.erase(key);
    }
  }
  return true;
}

}  // namespace millrace
