#include "connectors/mysql/binlog/binlog_dump.h"

#include <fmt/core.h>
#include <mysql/mysql.h>
#include <mysql/mysqld_error.h>

#include <limits>
#include <map>
#include <mutex>
#include <random>
#include <utility>

namespace millrace {
namespace {

/// While a job changes hands, the process that is about to leave may still ask for the log once.
bool is_passing_eviction(uint32_t server_id, std::chrono::steady_clock::time_point opened) {
  using namespace std::chrono_literals;
  static std::mutex mutex;
  static std::map<uint32_t, std::chrono::steady_clock::time_point> forgiven_until;
  const auto now = std::chrono::steady_clock::now();
  const std::scoped_lock lock(mutex);
  return std::exchange(forgiven_until[server_id], now + 1min) < now && now - opened < 10s;
}

uint32_t random_server_id() {
  std::random_device random;
  return std::uniform_int_distribution<uint32_t>(1U << 30, std::numeric_limits<int32_t>::max())(random);
}

bool mentions(const Failure& failure, std::string_view words) {
  return failure.cause().find(words) != std::string::npos;
}

}  // namespace

BinlogDump::BinlogDump(const MysqlServer& server, std::optional<uint32_t> server_id)
    : connection_(server.endpoint()), request_(std::make_unique<MYSQL_RPL>()) {
  request_->server_id = server_id ? *server_id : random_server_id();
  // Says that we understand checksums, which only the made-up first event lacks, and MariaDB's GTID events.
  connection_.query("SET @master_binlog_checksum = 'NONE', @mariadb_slave_capability = 4");
  // The long write timeout outlasts a stalled sink. A server tells readers apart by UUID where they give one.
  connection_.query(fmt::format("SET @master_heartbeat_period = 1000000000, net_write_timeout = 3600{}",
                                server_id ? "" : ", @slave_uuid = UUID()"));
}

BinlogDump::BinlogDump(const MysqlServer& server, const BinlogOffset& start, std::optional<uint32_t> server_id)
    : BinlogDump(server, server_id) {
  // The request has 32 bits for the offset, so one beyond them is reached from the start of its file.
  const bool fits = start.offset <= std::numeric_limits<uint32_t>::max();
  place_ = {start.file, fits ? start.offset : BinlogOffset::file_start};
  request_->file_name = start.file.c_str();
  request_->start_position = place_.offset;
  request();
  while (place_ < start) fetch();
}

BinlogDump::BinlogDump(const MysqlServer& server, const GtidSet& seen) : BinlogDump(server, std::nullopt) {
  std::string encoded = seen.encode();
  request_->flags = MYSQL_RPL_GTID;
  request_->start_position = BinlogOffset::file_start;
  request_->gtid_set_arg = encoded.data();
  request_->gtid_set_encoded_size = encoded.size();
  request();
}

BinlogDump::~BinlogDump() = default;

void BinlogDump::request() {
  if (mysql_binlog_open(connection_.handle(), request_.get()) != 0) throw explain_failure();
}

Event BinlogDump::fetch() {
  if (mysql_binlog_fetch(connection_.handle(), request_.get()) != 0) throw explain_failure();
  if (request_->size == 0) {
    throw Failure(Fault::transient, fmt::format("MySQL at {} ended the binlog stream", connection_.address()));
  }
  // Each packet starts with a status byte.
  const Event event = framing_.unwrap({reinterpret_cast<const char*>(request_->buffer) + 1, request_->size - 1});
  place_.move_past(event);
  return event;
}

Failure BinlogDump::explain_failure() const {
  const MysqlFailure failure = connection_.last_failure();
  if (mentions(failure, "same server_uuid/server_id")) {
    return {is_passing_eviction(request_->server_id, opened_) ? Fault::transient : Fault::blocked,
            fmt::format("another reader of MySQL at {} uses server-id {}, and the server serves only one of them",
                        connection_.address(), request_->server_id),
            "remove server-id from the job file, or give it a number that no replica or other job uses"};
  }
  if (failure.code() == ER_ACCESS_DENIED_ERROR) {
    return {Fault::blocked, failure.cause(), "GRANT REPLICATION SLAVE ON *.* TO the job's user"};
  }
  if (failure.code() != ER_SOURCE_FATAL_ERROR_READING_BINLOG)
    return {failure.fault(), failure.cause(), failure.remedy()};
  return {Fault::blocked, failure.cause(),
          "the binlog is damaged or gone at this position: read from a server with a sound copy, or copy the tables "
          "again with `millrace resnapshot`"};
}

}  // namespace millrace
