#pragma once

#include <string_view>
#include <utility>

#include "codecs/ddl/schema_change.h"
#include "model/batch.h"

namespace millrace {

/// Decodes the one change of a `ddl` or `truncate` run, whose bytes are the statement. `Base` is a RunDecoder.
template <typename Base = RunDecoder>
class StatementRun : public Base {
 public:
  explicit StatementRun(SchemaChange change, auto... for_base)
      : Base(std::move(for_base)...), change_(std::move(change)) {}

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

 private:
  SchemaChange change_;
};

}  // namespace millrace
