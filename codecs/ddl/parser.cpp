#include "codecs/ddl/parser.h"

#include "codecs/ddl/column_parser.h"
#include "codecs/ddl/key_parser.h"
#include "codecs/ddl/table_parser.h"
#include "codecs/ddl/write_parser.h"

namespace millrace {
namespace {

CharsetChoice parse_database_options(Tokens& tokens) {
  CharsetChoice choice;
  while (!tokens.at_end()) {
    if (!parse_charset_clause(tokens, choice)) tokens.take();
  }
  return choice;
}

AlterTable parse_create_index(Tokens& tokens, bool replaces) {
  Index index;
  if (tokens.accept("unique")) index.kind = IndexKind::unique;
  if (tokens.accept("fulltext")) index.kind = IndexKind::fulltext;
  if (tokens.accept("spatial")) index.kind = IndexKind::spatial;
  tokens.expect("index");
  const bool optional = tokens.accept("if not exists");
  index.name = tokens.name();
  parse_index_type(tokens, index);
  tokens.expect("on");
  AlterTable alter{.name = tokens.table_name()};
  if (optional) alter.edit.optional_keys.push_back(index.name);
  if (replaces) alter.edit.dropped_indexes.push_back(index.name);
  try {
    index.parts = parse_index_parts(tokens);
    parse_index_options(tokens, index);
    alter.edit.indexes.push_back(std::move(index));
  } catch (const DdlError& error) {
    alter.edit.unreadable = error.what();
  }
  return alter;
}

/// A trigger is in its table's database, and either name may say which that is.
CreateTrigger parse_create_trigger(Tokens& tokens) {
  tokens.accept("if not exists");
  const TableName trigger = tokens.table_name();
  while (!tokens.at_end() && !tokens.accept("on")) tokens.take();
  const bool qualified = is_any(tokens.peek(1), ".");
  TableName table = tokens.table_name();
  if (!qualified) table.database = trigger.database;
  return {table};
}

Statement parse_create(Tokens& tokens) {
  const bool replaces = tokens.accept("or replace");
  const bool temporary = tokens.accept("temporary");
  if (tokens.accept("table")) {
    CreateTable create = parse_create_table(tokens);
    create.temporary = temporary;
    create.replaces = replaces;
    return create;
  }
  if (tokens.accept_any("database schema")) {
    const bool if_not_exists = tokens.accept("if not exists");
    return CreateDatabase{tokens.database_name(), if_not_exists, replaces, parse_database_options(tokens)};
  }
  if (tokens.at_any("index unique fulltext") || tokens.at("spatial index")) return parse_create_index(tokens, replaces);
  if (tokens.accept("definer =")) {
    while (!tokens.at_end() && !tokens.at_any("trigger procedure function event view package")) tokens.take();
  }
  if (tokens.accept("trigger")) return parse_create_trigger(tokens);
  return OtherStatement{};
}

Statement parse_alter(Tokens& tokens) {
  if (tokens.accept_any("database schema")) {
    const bool unnamed = tokens.at_any("default character char collate read");
    return AlterDatabase{unnamed ? tokens.statement().database : tokens.database_name(),
                         parse_database_options(tokens)};
  }
  tokens.accept("online");
  const bool ignore = tokens.accept("ignore");
  tokens.accept("online");
  if (!tokens.accept("table")) return OtherStatement{};
  AlterTable alter = parse_alter_table(tokens);
  alter.edit.ignores_errors = ignore;
  return alter;
}

Statement parse_drop(Tokens& tokens) {
  const bool temporary = tokens.accept("temporary");
  if (!tokens.at_any("table tables sequence database schema index")) return OtherStatement{};
  const Token object = tokens.take();
  tokens.accept("if exists");
  if (is_any(object, "database schema")) return DropDatabase{tokens.database_name()};
  if (is_any(object, "index")) {
    AlterTable alter;
    alter.edit.dropped_indexes.push_back(tokens.name());
    tokens.expect("on");
    alter.name = tokens.table_name();
    return alter;
  }
  DropTables drop{{tokens.table_name()}, temporary};
  while (tokens.accept(",")) drop.names.push_back(tokens.table_name());
  return drop;
}

RenameTables parse_rename(Tokens& tokens) {
  RenameTables rename;
  tokens.accept("if exists");
  while (rename.steps.empty() || tokens.accept(",")) {
    TableName from = tokens.table_name();
    tokens.skip_lock_wait();
    tokens.expect("to");
    rename.steps.push_back({std::move(from), tokens.table_name()});
  }
  return rename;
}

}  // namespace

Statement parse_sql(const LoggedStatement& statement, const Dialect& dialect) {
  Tokens tokens(statement, dialect);
  return parse_sql(tokens);
}

Statement parse_sql(Tokens& tokens) {
  while (tokens.accept("set statement")) {
    while (!tokens.at_end() && !tokens.accept("for")) tokens.take_group();
  }
  if (tokens.accept("create")) return parse_create(tokens);
  if (tokens.accept("alter")) return parse_alter(tokens);
  if (tokens.accept("drop")) return parse_drop(tokens);
  if (tokens.accept("rename table") || tokens.accept("rename tables")) return parse_rename(tokens);
  if (tokens.accept("truncate table") || tokens.accept("truncate")) return TruncateTable{tokens.table_name()};
  if (at_write(tokens)) return parse_write(tokens);
  return OtherStatement{};
}

std::vector<TableName> tables_defined_by(const Statement& statement) {
  if (const auto* create = std::get_if<CreateTable>(&statement)) return {create->name};
  if (const auto* alter = std::get_if<AlterTable>(&statement)) return {alter->new_name.value_or(alter->name)};
  std::vector<TableName> names;
  if (const auto* rename = std::get_if<RenameTables>(&statement)) {
    for (const auto& step : rename->steps) names.push_back(step.to);
  }
  return names;
}

}  // namespace millrace
