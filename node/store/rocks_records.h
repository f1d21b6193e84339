#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

#include "node/store/records.h"

namespace rocksdb {
class DB;
}

namespace millrace {

/// A lone node's records. Reads come from a copy in memory, and so never wait for the disk.
class RocksRecords final : public Records {
 public:
  /// Opens or creates the database in `folder`. Refuses one of a newer release.
  explicit RocksRecords(std::filesystem::path folder);
  ~RocksRecords() override;

  [[nodiscard]] std::optional<StoredRecord> get(const std::string& key) const override;
  [[nodiscard]] std::vector<StoredRecord> list(const std::string& prefix) const override;
  bool commit(const RecordChanges& changes) override;

 private:
  std::filesystem::path folder_;
  std::unique_ptr<rocksdb::DB> database_;
  std::mutex writing_;
  mutable std::mutex mutex_;
  std::map<std::string, StoredRecord> records_;
  int64_t revision_ = 1;
};

}  // namespace millrace
