#pragma once

#include <filesystem>
#include <memory>

namespace rocksdb {
class DB;
class Status;
class WriteBatch;
}  // namespace rocksdb

// RocksDB for a few kilobytes that must outlast a power cut. Every call throws a Failure that names the folder.

namespace millrace {

/// Creates it if need be.
std::unique_ptr<rocksdb::DB> open_database(const std::filesystem::path& folder);
/// Null if there is none. It may be in use; nothing is written.
std::unique_ptr<rocksdb::DB> peek_database(const std::filesystem::path& folder);

/// False for a database that has nothing in it yet. Throws for a newer format.
bool has_known_format(rocksdb::DB& database, const std::filesystem::path& folder);
void put_format(rocksdb::WriteBatch& batch);

void require_ok(const rocksdb::Status& status, const std::filesystem::path& folder);
/// A failure closes the database, and the next call opens it again: RocksDB aborts if a log that has failed is used.
void write_synced(std::unique_ptr<rocksdb::DB>& database, rocksdb::WriteBatch& batch,
                  const std::filesystem::path& folder);

}  // namespace millrace
