#include "state/small_database.h"

#include <fmt/core.h>
#include <rocksdb/db.h>
#include <rocksdb/listener.h>
#include <rocksdb/write_batch.h>

#include <set>

#include "model/failure.h"
#include "state/other_format.h"

namespace millrace {
namespace {

constexpr std::string_view format_version = "1";

/// Keeps RocksDB's chatter out of the state folder; errors come back as statuses.
class SilentLogger final : public rocksdb::Logger {
 public:
  SilentLogger() : Logger(rocksdb::InfoLogLevel::NUM_INFO_LOG_LEVELS) {}
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
  void Logv(rocksdb::InfoLogLevel /*level*/, const char* /*format*/, va_list /*arguments*/) override {}
};

/// Its own recovery from a full disk goes on with the log that failed.
class NoRecovery final : public rocksdb::EventListener {
 public:
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*error*/,
                            bool* recovers) override {
    *recovers = false;
  }
};

rocksdb::Options small_database() {
  rocksdb::Options options;
  options.info_log = std::make_shared<SilentLogger>();
  options.listeners.push_back(std::make_shared<NoRecovery>());
  options.write_buffer_size = size_t{1} << 20;
  options.max_manifest_file_size = size_t{1} << 20;
  options.compression = rocksdb::kNoCompression;
  options.allow_fallocate = false;
  options.max_file_opening_threads = 1;
  options.stats_dump_period_sec = options.stats_persist_period_sec = 0;
  // Damage inside the log is an error, never a silent return to an older mark.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  return options;
}

/// Those that hold data, or say where it is.
std::set<std::filesystem::path> database_files(const std::filesystem::path& folder) {
  std::set<std::filesystem::path> files;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder, unreadable)) {
    const std::filesystem::path& file = entry.path();
    if (file.filename() == "CURRENT" || file.extension() == ".log" || file.extension() == ".sst") files.insert(file);
  }
  return files;
}

}  // namespace

std::unique_ptr<rocksdb::DB> open_database(const std::filesystem::path& folder) {
  // Opening for writing rewrites the log and the manifest, which would alter one that must be refused.
  if (const std::unique_ptr<rocksdb::DB> found = peek_database(folder)) has_known_format(*found, folder);
  rocksdb::Options options = small_database();
  options.create_if_missing = true;
  rocksdb::DB* opened = nullptr;
  require_ok(rocksdb::DB::Open(options, folder, &opened), folder);
  return std::unique_ptr<rocksdb::DB>(opened);
}

std::unique_ptr<rocksdb::DB> peek_database(const std::filesystem::path& folder) {
  // RocksDB promises nothing to a reader beside a writer. If that replaces a log meanwhile, opening fails, or succeeds
  // without the log's marks. So it counts only if the files were the same throughout.
  constexpr int attempts = 10;
  for (int attempt = 1;; ++attempt) {
    const std::set<std::filesystem::path> files = database_files(folder);
    if (files.empty()) return {};
    rocksdb::DB* opened = nullptr;
    const rocksdb::Status status = rocksdb::DB::OpenForReadOnly(small_database(), folder, &opened);
    std::unique_ptr<rocksdb::DB> database(opened);
    if (attempt < attempts && (!status.ok() || database_files(folder) != files)) continue;
    require_ok(status, folder);
    return database;
  }
}

bool has_known_format(rocksdb::DB& database, const std::filesystem::path& folder) {
  std::string value;
  const rocksdb::Status status = database.Get({}, "format", &value);
  if (status.IsNotFound()) return false;
  require_ok(status, folder);
  if (value != format_version) throw other_format("the state in " + folder.string(), value, format_version);
  return true;
}

void put_format(rocksdb::WriteBatch& batch) {
  batch.Put("format", format_version);
}

void require_ok(const rocksdb::Status& status, const std::filesystem::path& folder) {
  if (status.ok()) return;
  const std::string cause = fmt::format("the state in {}: {}", folder.string(), status.ToString());
  if (status.IsCorruption() || status.IsPathNotFound()) {
    throw Failure(Fault::blocked, cause,
                  "restore the folder, or remove it and give a position with `millrace state set`");
  }
  throw Failure(Fault::environment, cause, "free some space there or mend its permissions, then run the job again");
}

void write_synced(std::unique_ptr<rocksdb::DB>& database, rocksdb::WriteBatch& batch,
                  const std::filesystem::path& folder) {
  if (!database) database = open_database(folder);
  rocksdb::WriteOptions options;
  options.sync = true;
  const rocksdb::Status status = database->Write(options, &batch);
  if (!status.ok()) database.reset();
  require_ok(status, folder);
}

}  // namespace millrace
