#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "codecs/result/result_plan.h"
#include "connectors/mysql/copy/copy_key.h"
#include "connectors/mysql/copy/copy_session.h"
#include "connectors/mysql/copy/shard_readers.h"
#include "model/source.h"

namespace millrace {

/// When the rows read so far make a batch.
struct PieceLimit {
  BatchSize weight;
  uint64_t rows;
};

/// Rows for one batch.
struct Piece {
  Buffer rows;
  uint32_t count = 0;

  /// Adds rows of the session's result until it is full; returns false if the result ended first.
  bool fill(CopySession& session, const ResultPlan& plan, const PieceLimit& limit);
  /// Makes its rows the batch's first run, and takes the batch's empty buffer in exchange.
  void move_into(Batch& batch, const std::shared_ptr<const ResultPlan>& plan);
};

/// The server's own rough count.
uint64_t estimate_rows(MysqlConnection& connection, const TableName& name);

struct ChunkRequest {
  /// The rows after `low` and up to `high`; an empty bound is no bound.
  KeyValue low;
  KeyValue high;
  /// The read must see every transaction before this.
  BinlogPosition since;
  uint64_t most_rows;
  size_t most_weight;
  PieceLimit piece;
  /// Keeps writers from the range until the binlog's end is noted, so that the rows are exactly as they are there.
  bool locks = false;
};

struct ChunkRows {
  /// In key order.
  std::deque<Piece> pieces;
  uint64_t count = 0;
  size_t weight = 0;
  /// A limit was reached, so the range may have more rows.
  bool cut_short = false;
  /// The read saw no transaction after this. Without a file, the caller must look it up.
  BinlogOffset log_end;
};

/// The queries on one version of a keyed table. Immutable, so that all shard readers can use it at once.
class KeyedReads {
 public:
  KeyedReads(const TablePtr& table, CopyKey key, CharsetCatalog& charsets);

  ChunkRows read(CopySession& session, const ChunkRequest& request, ShardReaders& buffers) const;
  /// The key of the `count`th row after `low`; empty if there are fewer.
  KeyValue key_after(CopySession& session, const KeyValue& low, uint64_t count) const;
  KeyValue last_key(CopySession& session) const;

  [[nodiscard]] std::vector<KeyValue> keys_in(const Piece& piece) const;
  [[nodiscard]] KeyValue last_key_in(const Piece& piece) const;

  [[nodiscard]] const CopyKey& key() const { return key_; }
  [[nodiscard]] const std::shared_ptr<const ResultPlan>& plan() const { return plan_; }

 private:
  ChunkRows select_rows(CopySession& session, const ChunkRequest& request, std::string_view ending,
                        ShardReaders& buffers) const;
  ChunkRows read_locked(CopySession& session, const ChunkRequest& request, ShardReaders& buffers) const;
  KeyValue select_key(CopySession& session, const std::string& conditions) const;
  [[nodiscard]] std::vector<KeyValue> keys_in(std::string_view rows, uint32_t count) const;

  CopyKey key_;
  std::string from_;
  std::shared_ptr<const ResultPlan> plan_;
  /// These leave text as it is stored: one for whole rows, one for the key's columns alone.
  std::unique_ptr<const ResultPlan> stored_plan_;
  std::unique_ptr<const ResultPlan> key_plan_;
};

}  // namespace millrace
