#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <span>

#include "connectors/mysql/copy/cascading_runs.h"
#include "connectors/mysql/copy/copy_marks.h"
#include "connectors/mysql/copy/copy_meter.h"
#include "connectors/mysql/copy/table_copy.h"
#include "connectors/mysql/schema/schema_history.h"

namespace millrace {

/// Copies a lane's unfinished tables, one after another, while its binlog is being read. Used by the reader's thread,
/// which alternates: it reads the binlog up to the horizon and shows those batches to `review`, or it calls `step`.
class Copier {
 public:
  Copier(MysqlServer& server, SchemaHistory& history, CopyMarks marks, CopySettings settings,
         const BatchSize& batch_bytes);

  [[nodiscard]] bool active() const { return !marks_.unfinished().empty(); }
  [[nodiscard]] const BinlogOffset& horizon() const { return context_.horizon; }
  /// Whether the sink has rows that no longer follow the source. `step` then removes them, at any position.
  [[nodiscard]] bool has_stale_rows() const { return !to_truncate_.empty(); }

  /// Tries to fill an empty batch with copied rows, leaving their ordinals and time to the caller. `position` must be
  /// between transactions, at the horizon or past it.
  CopyStep step(Batch& batch, const BinlogPosition& position);
  /// Edits a batch of the binlog down to the changes of rows that have been copied, and reacts to its DDL.
  void review(Batch& batch);
  /// A statement on the table came from the sink's own server, which so has what it left.
  void follow_echo(const TableName& name);
  /// Adds the copy's part of the batch's progress.
  void report(Progress& progress);

  /// Whether the table's changes are of no interest yet. The answer changes only when `take_interest_changed` is true.
  [[nodiscard]] bool ignores(const TableName& name) const;
  bool take_interest_changed() { return std::exchange(interest_changed_, false); }
  /// Whether the run is of a table none of which has been delivered. It is read only if that table is being read ahead,
  /// so it must not count towards the part of a transaction that a sink has.
  [[nodiscard]] bool drops_whole(const RunDecoder& run) const;
  /// Whether rows that changed unlogged will be made good by a copy.
  [[nodiscard]] bool will_copy(const TableName& name) const {
    return marks_.automatic() || marks_.unfinished().contains(name);
  }

 private:
  struct Started {
    TableName name;
    std::unique_ptr<TableCopy> copy;
    /// The tables that are read with it at one instant.
    std::vector<TableName> companions;
    bool has_secret_key = false;

    [[nodiscard]] bool covers(const TableName& table) const {
      return table == name || std::ranges::find(companions, table) != companions.end();
    }
  };

  void deliver_truncates(Batch& batch);
  void read_ahead(const BinlogPosition& position);
  bool start_next(const BinlogPosition& position);
  /// Returns false if the key is no longer the one that its mark was made by.
  bool start(const TableName& name, const TableDefinition& definition);
  void note_delivery(const Started& table);
  void sift(Batch& batch, std::span<Run> runs);
  void follow_statement(std::span<const Run> runs);
  void follow_alteration(const TableName& name);
  void copy_again(const TableName& name);
  void abandon(const TableName& name);
  [[nodiscard]] const Started* find(const TableName& name) const;

  void learn_foreign_keys();
  [[nodiscard]] Holding holding(const TableName& name) const;
  /// Where the sink cannot repeat a cascade, keeps it from trying, and has the tables that it reaches copied again.
  void follow_cascades(std::vector<CascadingRuns> cascading, std::span<Run> runs);
  void set_back(const RowEffect& effect, std::span<Run> runs);
  void take_back(const TableName& name, std::span<Run> runs);
  /// Whether cascades have set the table back too often for a copy in parts.
  [[nodiscard]] bool needs_one_piece(const TableName& name) const;
  /// The tables of its cycle that must, and can, be read at the same instant.
  [[nodiscard]] std::vector<TableName> companions_of(const TableName& name) const;

  SchemaHistory* history_;
  CopyMarks marks_;
  CopySettings settings_;
  std::optional<ShardReaders> readers_;
  std::optional<CopySession> whole_session_;
  CopyContext context_;
  /// The first delivers; the others may read ahead.
  std::list<Started> started_;
  /// May also name tables that have been started or finished since.
  std::deque<TableName> waiting_;
  std::set<TableName> to_truncate_;
  /// Empty unless the sink has foreign keys. The catalog may be a statement ahead of the batch under review; this is
  /// not.
  CascadeGraph graph_;
  uint64_t graph_version_ = 0;
  /// How often a cascade has undone the copy of a table that was under way, or is in a cycle.
  std::map<TableName, int> setbacks_;
  bool interest_changed_ = false;
  std::chrono::steady_clock::time_point horizon_moved_;
  CopyMeter meter_;
};

}  // namespace millrace
