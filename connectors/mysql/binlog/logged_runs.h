#pragma once

#include <memory>
#include <utility>

#include "codecs/binlog/row_plan.h"
#include "codecs/binlog/table_map.h"
#include "codecs/ddl/schema_change.h"
#include "codecs/ddl/statement_run.h"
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

class SchemaRecord final : public StatementRun<> {
 public:
  SchemaRecord(SchemaChange change, bool leaves_it_empty)
      : StatementRun(std::move(change)), leaves_it_empty_(leaves_it_empty) {}

  [[nodiscard]] bool leaves_it_empty() const { return leaves_it_empty_; }

 private:
  bool leaves_it_empty_;
};

}  // namespace millrace
