#pragma once

#include <memory>
#include <utility>

#include "codecs/binlog/row_plan.h"
#include "codecs/binlog/table_map.h"
#include "codecs/ddl/schema_change.h"
#include "connectors/mysql/copy/stored_text.h"
#include "model/batch.h"

// The decoders of the runs that a binlog yields.

namespace millrace {

/// The rows events that follow one table map.
class LoggedRows final : public RunDecoder {
 public:
  LoggedRows(TablePtr table, TableMap map, CharsetCatalog& charsets)
      : map_(std::move(map)), plan_(std::move(table), map_, charsets) {}

  void decode(const Run& run, std::string_view bytes, ChangeList& out) const override { plan_.decode(run, bytes, out); }
  [[nodiscard]] std::vector<std::string> split(const Run& run, std::string_view bytes) const override {
    return plan_.split(run, bytes);
  }
  [[nodiscard]] TableName table_name() const override { return plan_.table_name(); }

  [[nodiscard]] const RowPlan& plan() const { return plan_; }
  /// A plan that gives keys as they are stored. For the reader's thread only.
  const RowPlan& key_plan(CharsetCatalog& charsets) const {
    StoredText stored(charsets);
    if (!key_plan_) key_plan_ = std::make_unique<const RowPlan>(for_keys_only(*plan_.table()), map_, stored);
    return *key_plan_;
  }

 private:
  TableMap map_;
  RowPlan plan_;
  mutable std::unique_ptr<const RowPlan> key_plan_;
};

/// The one change of a `ddl` or `truncate` run, whose bytes are the statement.
class SchemaRecord final : public RunDecoder {
 public:
  SchemaRecord(SchemaChange change, bool leaves_it_empty)
      : change_(std::move(change)), leaves_it_empty_(leaves_it_empty) {}

  static size_t weight_of(std::string_view sql) { return 512 + 3 * sql.size(); }

  void decode(const Run& run, std::string_view bytes, ChangeList& out) const override {
    out.changes.push_back({.table = change_.table.get(),
                           .sql = bytes,
                           .commit_time = run.commit_time,
                           .ordinal = run.first_ordinal,
                           .operation = run.operation,
                           .statement = &change_});
  }

  [[nodiscard]] const SchemaChange& change() const { return change_; }
  [[nodiscard]] bool leaves_it_empty() const { return leaves_it_empty_; }

 private:
  SchemaChange change_;
  bool leaves_it_empty_;
};

}  // namespace millrace
