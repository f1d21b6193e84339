#include "state/mark_store.h"

#include <fmt/core.h>
#include <rocksdb/db.h>
#include <rocksdb/write_batch.h>

#include <utility>

#include "model/failure.h"
#include "state/mark_format.h"
#include "state/small_database.h"

namespace millrace {
namespace {

// Keys: "format", "job", "lane" NUL name NUL for a head, and the same followed by an entry's key.
constexpr std::string_view lane_keys{"lane\0", 5};

std::string head_key(const std::string& lane) {
  return std::string(lane_keys) + lane + '\0';
}

/// Returns false for a database that has nothing in it yet.
bool check_owner(rocksdb::DB& database, const std::filesystem::path& folder, const std::string& job) {
  if (!has_known_format(database, folder)) return false;
  std::string value;
  require_ok(database.Get({}, "job", &value), folder);
  if (value != job) {
    throw Failure(Fault::blocked,
                  fmt::format("the state in {} belongs to the job {}, not {}", folder.string(), value, job),
                  "give each job its own --state-dir, or set job.name back");
  }
  return true;
}

Marks read_marks(rocksdb::DB& database, const std::filesystem::path& folder) {
  Marks marks;
  const std::unique_ptr<rocksdb::Iterator> entry(database.NewIterator({}));
  for (entry->Seek(lane_keys); entry->Valid() && entry->key().starts_with(lane_keys); entry->Next()) {
    const std::string key = entry->key().ToString().substr(lane_keys.size());
    const size_t name_end = key.find('\0');
    Mark& mark = marks[key.substr(0, name_end)];
    if (name_end + 1 == key.size()) {
      mark.head = decode_mark_head(entry->value().ToStringView());
    } else {
      mark.entries[key.substr(name_end + 1)] = entry->value().ToString();
    }
  }
  require_ok(entry->status(), folder);
  return marks;
}

}  // namespace

MarkStore::MarkStore(std::filesystem::path folder, const std::string& job)
    : folder_(std::move(folder)), database_(open_database(folder_)) {
  if (check_owner(*database_, folder_, job)) return;
  rocksdb::WriteBatch batch;
  put_format(batch);
  batch.Put("job", job);
  write_synced(database_, batch, folder_);
}

MarkStore::~MarkStore() = default;

Marks MarkStore::peek(const std::filesystem::path& folder, const std::string& job) {
  const std::unique_ptr<rocksdb::DB> database = peek_database(folder);
  return database && check_owner(*database, folder, job) ? read_marks(*database, folder) : Marks();
}

Marks MarkStore::read() const {
  return read_marks(database_ ? *database_ : *open_database(folder_), folder_);
}

void MarkStore::write(const MarkUpdates& updates) {
  rocksdb::WriteBatch batch;
  for (const auto& [lane, update] : updates) {
    const std::string prefix = head_key(lane);
    batch.Put(prefix, encode_mark_head(update.head));
    for (const auto& [key, value] : update.entries) {
      if (value) {
        batch.Put(prefix + key, *value);
      } else {
        batch.Delete(prefix + key);
      }
    }
  }
  write_synced(database_, batch, folder_);
}

void MarkStore::erase(const std::string& lane) {
  rocksdb::WriteBatch batch;
  batch.DeleteRange(head_key(lane), std::string(lane_keys) + lane + '\1');
  write_synced(database_, batch, folder_);
}

}  // namespace millrace
