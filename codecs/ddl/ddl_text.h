#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "codecs/ddl/definition.h"
#include "codecs/ddl/dialect.h"
#include "codecs/ddl/schema_change.h"

namespace millrace {

/// Its text, in its session and its default database.
LoggedStatement logged_statement_of(const SchemaChange& change);

struct ReadDdl {
  /// Its `rows_changed` is empty, since no copy will follow.
  SchemaChange change;
  /// The clause of ALTER TABLE that removes the rows which it does; normally empty.
  std::string clearing;
  /// The record names no table, and drops its database.
  bool drops_database = false;
};

/// What the text of a `ddl` record does to its own table, whose definition is `present` (null if there is no such
/// table). Throws a blocked Failure unless it is table DDL on that table. Text that is not `vouched` for must also
/// name no other table, and hold no query and no place on a disk.
ReadDdl read_ddl_text(const SchemaChange& record, const DefinitionPtr& present, const Dialect& dialect, bool vouched);

/// What in the statement goes beyond defining tables, such as "it holds a query". Empty if there is nothing of the
/// kind.
std::string_view what_reaches_out(const LoggedStatement& statement, const Dialect& dialect);

}  // namespace millrace
