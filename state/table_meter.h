#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <string>
#include <vector>

#include "model/batch.h"
#include "model/source.h"
#include "state/lane_status.h"

namespace millrace {

/// Counts what a sink is given, by table, and adds that to the lane's status when the sink has committed it.
class TableMeter {
 public:
  /// `source` may be null. The copy is followed from `start`, which must outlive the first commit.
  TableMeter(TableCounts& counts, const Source* source, const Entries& start)
      : counts_(&counts), source_(source), start_(&start) {}

  /// Also adds the changes to `tally`.
  void count(const Batch& batch, Tally& tally);
  /// A counted change that the sink then refused.
  void take_back(const Change& change) { --pending_for(id_of(*change.table)).tally.rows; }
  /// One that stops the lane counts at once, since no commit follows.
  void note_error(const Batch& batch, const Rejection& rejection, bool stops);
  void commit(const EntryChanges& entries);

 private:
  using Id = TableCounts::Id;
  struct Version {
    /// Keeps another table from getting the same address.
    std::weak_ptr<const Table> table;
    Id id = 0;
  };

  Id id_of(const Table& table);
  Id id_of(const TableName& name);
  TableCounts::Addition& pending_for(Id table);
  void follow_copy(const EntryChanges& entries);
  void follow_entry(const std::string& key, const std::optional<std::string>& value);

  TableCounts* counts_;
  const Source* source_;
  /// Null after the first commit.
  const Entries* start_;
  absl::flat_hash_map<const Table*, Version> versions_;
  std::vector<TableCounts::Addition> pending_;
  /// By table, one more than its place in `pending_`, or 0.
  std::vector<uint32_t> places_;
  /// The tables that the source has announced since the last commit.
  std::vector<Id> announced_;
  /// By their entries' keys.
  absl::flat_hash_map<std::string, Id> unfinished_;
  bool copying_ = false;
  bool copies_all_ = false;
};

}  // namespace millrace
