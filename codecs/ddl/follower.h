#pragma once

#include <string>
#include <utility>
#include <vector>

#include "codecs/binlog/logged_statement.h"
#include "codecs/ddl/catalog.h"
#include "codecs/ddl/dialect.h"
#include "codecs/ddl/schema_change.h"
#include "model/failure.h"

namespace millrace {

/// A statement cannot be followed, and may touch a captured table.
class Unfollowable final : public Failure {
 public:
  Unfollowable(std::string cause, std::string remedy, TableName table = {})
      : Failure(Fault::blocked, std::move(cause), std::move(remedy)), table_(std::move(table)) {}

  /// Empty if it is not known.
  [[nodiscard]] const TableName& table() const { return table_; }

 private:
  TableName table_;
};

/// Does to `catalog` what a logged statement did to the server, and returns the records for captured tables.
/// Throws Unfollowable, perhaps halfway.
std::vector<SchemaChange> follow_statement(const LoggedStatement& statement, const Dialect& dialect, Catalog& catalog);

}  // namespace millrace
