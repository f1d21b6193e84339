#include "transforms/statements/statement_view.h"

#include "codecs/ddl/ddl_text.h"
#include "codecs/ddl/parser.h"
#include "codecs/ddl/tokens.h"

namespace millrace {

SchemaChange schema_change_of(const Change& change) {
  SchemaChange known = change.statement != nullptr ? *change.statement : SchemaChange{change.operation};
  known.table = change.table->shared_from_this();
  known.sql = change.sql;
  return known;
}

std::optional<Statement> parsed_statement_of(const SchemaChange& change) {
  try {
    return parse_sql(logged_statement_of(change), {});
  } catch (const DdlError&) {
    return std::nullopt;
  }
}

bool renames_tables(const Statement& statement) {
  const auto* alter = std::get_if<AlterTable>(&statement);
  return std::holds_alternative<RenameTables>(statement) || (alter != nullptr && alter->new_name);
}

bool drops_tables(const Statement& statement) {
  return std::holds_alternative<DropTables>(statement) || std::holds_alternative<DropDatabase>(statement);
}

bool removes_rows(const Change& change) {
  if (change.operation == Operation::truncate) return true;
  const std::optional<Statement> statement = parsed_statement_of(schema_change_of(change));
  if (!statement) return true;
  const auto* alter = std::get_if<AlterTable>(&*statement);
  const auto* create = std::get_if<CreateTable>(&*statement);
  return drops_tables(*statement) || renames_tables(*statement) || std::holds_alternative<TruncateTable>(*statement) ||
         (alter != nullptr && !alter->edit.moves_rows.empty()) || (create != nullptr && create->replaces);
}

}  // namespace millrace
