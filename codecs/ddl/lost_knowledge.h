#pragma once

#include <vector>

#include "codecs/binlog/logged_statement.h"
#include "codecs/ddl/catalog.h"
#include "codecs/ddl/dialect.h"

namespace millrace {

// What a catalog must give up when the log does not tell all.

/// All that stays of a definition once an unknown change has been made to it. Its cascades err towards stopping.
TableDefinition distrusted(const TableDefinition& table);

/// Ends the trust in each definition that an unfollowable statement may have changed, and returns those tables.
std::vector<TableName> pass_over_statement(const LoggedStatement& statement, const Dialect& dialect, Catalog& catalog);

/// For when rows may have been written to any table without being logged.
void forget_emptiness(Catalog& catalog);

}  // namespace millrace
