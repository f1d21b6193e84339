#pragma once

#include <optional>

#include "codecs/ddl/schema_change.h"
#include "codecs/ddl/statement.h"

namespace millrace {

/// All that is known of a `ddl` or a `truncate`, also of one without a `statement`.
SchemaChange schema_change_of(const Change& change);

/// Empty if it cannot be read.
std::optional<Statement> parsed_statement_of(const SchemaChange& change);

/// Whether it gives some table a new name.
bool renames_tables(const Statement& statement);
bool drops_tables(const Statement& statement);
/// Whether a `ddl` or a `truncate` may take rows from under a table's name, so that older rows must not follow it.
bool removes_rows(const Change& change);

}  // namespace millrace
