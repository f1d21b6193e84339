#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "connectors/mysql/binlog/transaction_notes.h"
#include "connectors/mysql/binlog/transaction_stream.h"
#include "connectors/mysql/reverse/echo_filter.h"
#include "connectors/mysql/schema/schema_history.h"
#include "connectors/mysql/server.h"
#include "model/source.h"

namespace millrace {

/// Where a bounded run ends, once no table is left to copy.
struct BinlogEnd {
  bool at_once = false;
  std::optional<BinlogOffset> place;
  /// Before the first transaction committed after this time, in milliseconds since 1970.
  std::optional<int64_t> time;
};

/// What a reader starts from: a connected server, a position on it, and the definitions at that position.
struct BinlogStart {
  std::unique_ptr<MysqlServer> server;
  BinlogPosition position;
  std::unique_ptr<SchemaHistory> history;
  CopyMarks copies;
  /// Null unless the lane writes to MySQL.
  std::shared_ptr<const LaneTarget> target;
};

/// Packs a binlog's committed transactions into batches, and puts those of a copy between them.
class BinlogReader final : public SourceReader {
 public:
  BinlogReader(BinlogStart start, BinlogEnd end, std::optional<uint32_t> server_id, const CopySettings& copy,
               const SourceRequest& request);

  void read(Batch& batch) override;

 private:
  void fill(Batch& batch);
  /// Returns whether the batch should leave.
  bool fill_from_copy(Batch& batch);
  bool fill_from_log(Batch& batch);
  /// Reads on, and returns whether the batch should leave without waiting for more.
  bool advance(Batch& batch);
  void begin_transaction();
  /// Returns false if the batch filled up first.
  bool deliver_transaction(Batch& batch);
  void report_progress(Batch& batch) const;
  [[nodiscard]] bool at_end() const;
  [[nodiscard]] bool at_horizon() const;
  bool truncates_come_first();
  [[nodiscard]] bool overdue() const;

  std::unique_ptr<MysqlServer> server_;
  std::unique_ptr<SchemaHistory> history_;
  Copier copier_;
  TransactionStream stream_;
  EchoFilter echoes_;
  TransactionNotes notes_;
  BinlogEnd end_;
  BatchSize batch_bytes_;
  std::optional<uint64_t> end_before_ordinal_;
  /// Up to here the server is known to have more, so there is no need to ask the socket.
  BinlogOffset backlog_end_;

  uint64_t next_ordinal_;
  /// Of the transaction being delivered, or before the first, of the one that the mark names.
  uint64_t delivered_changes_;
  std::string delivered_of_;
  /// Changes taken from that transaction by this reader, the skipped ones too.
  uint64_t taken_changes_ = 0;
  int64_t source_time_ = 0;

  bool started_ = false;
  bool delivering_ = false;
  bool ended_ = false;
  /// The last batch of the copy must not be committed without the next.
  bool inside_copy_ = false;
  uint64_t bytes_at_last_batch_ = 0;
  std::chrono::steady_clock::time_point last_batch_time_;
  std::optional<Failure> failure_;
};

}  // namespace millrace
