#include "codecs/ddl/rewriter.h"

#include <algorithm>
#include <array>

#include "codecs/ddl/alteration.h"
#include "codecs/ddl/ddl_text.h"
#include "codecs/ddl/key_editor.h"
#include "codecs/ddl/parser.h"
#include "codecs/ddl/printer.h"
#include "codecs/text/sql_text.h"

namespace millrace {
namespace {

using enum ColumnType;

std::string renamed_text(const SchemaChange& change, const TableNaming& naming) {
  const LoggedStatement statement = logged_statement_of(change);
  const Dialect any;
  Tokens tokens(statement, any);
  try {
    const Statement parsed = parse_sql(tokens);
    const bool renamed = naming(change.table->name) != change.table->name;
    // Other tables may share the database that this one is routed to.
    if (renamed && std::holds_alternative<DropDatabase>(parsed))
      return "DROP TABLE " + quoted(naming(change.table->name));
  } catch (const DdlError&) {
    return change.sql;
  }
  if (std::ranges::all_of(tokens.mentions(), [&](const Mention& at) { return naming(at.name) == at.name; })) {
    return change.sql;
  }
  std::string text;
  size_t copied = 0;
  for (const Mention& mention : tokens.mentions()) {
    text.append(change.sql, copied, mention.begin - copied).append(quoted(naming(mention.name)));
    copied = mention.end;
  }
  return text.append(change.sql, copied);
}

std::string size_of_long(uint32_t bytes) {
  if (bytes == 0 || bytes > 0xFFFFFF) return "long";
  if (bytes > 0xFFFF) return "medium";
  return bytes > 0xFF ? "" : "tiny";
}

/// Gives a column that was never declared a type that holds whatever it may bring.
void declare(ColumnDefinition& column, bool in_key) {
  static constexpr std::array names{"tinyint",   "smallint", "mediumint", "int",      "bigint",  "year", "bit",
                                    "decimal",   "float",    "double",    "char",     "varchar", "text", "binary",
                                    "varbinary", "blob",     "geometry",  "vector",   "enum",    "set",  "json",
                                    "date",      "time",     "datetime",  "timestamp"};
  constexpr uint32_t key_characters = 255;
  if (has_labels(column.type) && column.labels.empty()) column.type = long_text;
  if ((is_text(column.type) || is_bytes(column.type)) && (column.length == 0 || column.untyped)) {
    column.type = is_text(column.type) ? long_text : long_bytes;
  }
  if (in_key && (column.type == long_text || column.type == long_bytes)) {
    column.type = column.type == long_text ? varying_text : varying_bytes;
    column.length = key_characters;
  }
  if (column.type == bit && column.length == 0) column.length = 64;
  if (column.type == decimal && column.length == 0) {
    column.length = 65;
    if (column.scale == 0) column.scale = 30;
  }
  const bool is_long = column.type == long_text || column.type == long_bytes;
  column.type_name = (is_long ? size_of_long(column.length) : "") + names.at(static_cast<size_t>(column.type));
  if (column.type == year || column.type == bit) column.is_unsigned = false;
  if (!is_text(column.type) && !has_labels(column.type)) column.collation.clear();
}

}  // namespace

TablePtr with_names(const Table& table, const TableNaming& naming) {
  auto renamed = std::make_shared<Table>(table);
  renamed->name = naming(table.name);
  if (!renamed->origin) renamed->origin = table.weak_from_this().lock();
  if (!table.definition) return renamed;
  TableDefinition definition = *table.definition;
  rename_constraints(definition, table.name.table, renamed->name.table);
  for (ForeignKey& key : definition.foreign_keys) key.parent = naming(key.parent);
  renamed->definition = std::make_shared<const TableDefinition>(std::move(definition));
  return renamed;
}

SchemaChange with_names(const SchemaChange& change, const TableNaming& naming) {
  SchemaChange renamed = change;
  renamed.table = with_names(*change.table, naming);
  if (change.before) renamed.before = with_names(*change.before, naming);
  if (!change.successor.table.empty()) renamed.successor = naming(change.successor);
  renamed.sql = renamed_text(change, naming);
  return renamed;
}

TableDefinition definition_of(const Table& table) {
  TableDefinition definition = table.definition ? *table.definition : sketch_of(table);
  const bool keyed =
      std::ranges::any_of(definition.indexes, [](const Index& index) { return index.kind <= IndexKind::unique; });
  Index key{.name = "PRIMARY", .kind = IndexKind::primary};
  for (uint32_t i = 0; i < definition.columns.size(); ++i) {
    ColumnDefinition& column = definition.columns[i];
    const bool in_key = std::ranges::find(table.key, i) != table.key.end();
    if (column.type_name.empty()) declare(column, in_key);
    if (in_key && !keyed) column.nullable = false;
  }
  for (const uint32_t place : table.key) key.parts.push_back({definition.columns.at(place).name});
  if (!keyed && !key.parts.empty()) definition.indexes.insert(definition.indexes.begin(), std::move(key));
  // Under any other, keys that differ at the source could be equal here.
  if (definition.collation.empty()) definition.collation = "utf8mb4_bin";
  return definition;
}

std::string create_statement(const Table& table) {
  return create_text(table.name, definition_of(table));
}

std::vector<std::string> alter_statements(const Table& before, const Table& after,
                                          const std::vector<std::string>& origins) {
  if (origins.size() != after.columns.size()) return {};
  const Alteration alteration{definition_of(before), definition_of(after), origins};
  std::vector<std::string> statements = alter_clauses(alteration, alteration.before);
  for (std::string& statement : statements) statement.insert(0, "ALTER TABLE " + quoted(after.name) + ' ');
  return statements;
}

}  // namespace millrace
