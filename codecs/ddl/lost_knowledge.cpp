#include "codecs/ddl/lost_knowledge.h"

#include <variant>

#include "codecs/ddl/parser.h"
#include "codecs/ddl/tokens.h"

namespace millrace {
namespace {

std::vector<TableName> tables_in(const Catalog& catalog) {
  std::vector<TableName> names;
  for (const auto& [name, table] : catalog.tables()) names.push_back(name);
  return names;
}

/// Both the old and the new names.
std::vector<TableName> tables_redefined_by(const LoggedStatement& statement, const Dialect& dialect,
                                           const Catalog& catalog) {
  try {
    const Statement parsed = parse_sql(statement, dialect);
    std::vector<TableName> names = tables_defined_by(parsed);
    if (const auto* alter = std::get_if<AlterTable>(&parsed)) names.push_back(alter->name);
    if (const auto* rename = std::get_if<RenameTables>(&parsed)) {
      for (const auto& step : rename->steps) names.push_back(step.from);
    }
    return names;
  } catch (const DdlError&) {
    return tables_in(catalog);
  }
}

}  // namespace

TableDefinition distrusted(const TableDefinition& table) {
  return {.foreign_keys = table.foreign_keys, .shadow_of = table.shadow_of};
}

std::vector<TableName> pass_over_statement(const LoggedStatement& statement, const Dialect& dialect, Catalog& catalog) {
  std::vector<TableName> names = tables_redefined_by(statement, dialect, catalog);
  for (const TableName& name : names) {
    const DefinitionPtr old = catalog.find(name);
    catalog.put(name, old ? distrusted(*old) : TableDefinition{});
  }
  return names;
}

void forget_emptiness(Catalog& catalog) {
  std::vector<TableName> empty;
  for (const auto& [name, table] : catalog.tables()) {
    if (table->known_empty) empty.push_back(name);
  }
  for (const TableName& name : empty) catalog.update(name, [](TableDefinition& table) { table.known_empty = false; });
}

}  // namespace millrace
