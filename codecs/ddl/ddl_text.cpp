#include "codecs/ddl/ddl_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "codecs/ddl/follower.h"
#include "codecs/ddl/parser.h"
#include "codecs/text/sql_text.h"
#include "model/text.h"

namespace millrace {
namespace {

[[noreturn]] void refuse(const SchemaChange& record, std::string_view why) {
  throw Failure(Fault::blocked,
                fmt::format("the DDL in a record of {} is not run: {}", record.table->name.dotted(), why),
                "make the change in the target yourself if it is wanted");
}

/// The server reads 1e0REFERENCES as two tokens.
bool hides_a_reference(const Token& token) {
  return token.kind == TokenKind::word && token.text.front() >= '0' && token.text.front() <= '9' &&
         lower_case(token.text).ends_with("references");
}

/// The table may be called by the name that it had before a transform.
TableName own_name_in(const SchemaChange& record, const Statement& parsed, const std::vector<Mention>& mentions) {
  const auto* database = std::get_if<DropDatabase>(&parsed);
  for (const Table* table = record.table.get(); table != nullptr; table = table->origin.get()) {
    if (database != nullptr && database->name == table->name.database) return table->name;
    // A DROP TABLE has a record for each of its tables.
    const size_t subjects = std::holds_alternative<DropTables>(parsed) ? mentions.size() : 1;
    for (size_t i = 0; i < std::min(subjects, mentions.size()); ++i) {
      const Mention& mention = mentions[i];
      if (mention.name.table.empty()) continue;
      if (mention.name == table->name || (!mention.qualified && mention.name.table == table->name.table)) {
        return mention.name;
      }
    }
  }
  refuse(record, "it is no DDL on that table");
}

void require_confined(const SchemaChange& record, const Statement& parsed, Tokens& tokens, const TableName& name) {
  if (const std::string_view why = what_reaches_out(tokens.statement(), tokens.dialect()); !why.empty()) {
    refuse(record, why);
  }
  if (const auto* create = std::get_if<CreateTable>(&parsed); create != nullptr && create->from_query) {
    refuse(record, "it holds a query");
  }
  if (std::holds_alternative<DropTables>(parsed)) return;
  for (const Mention& mention : tokens.mentions()) {
    if (mention.name != name) refuse(record, "it also names the table " + mention.name.dotted());
  }
}

std::string clearing_clause(const Statement& parsed) {
  const auto* alter = std::get_if<AlterTable>(&parsed);
  if (alter == nullptr || alter->edit.moves_rows.empty() || alter->partner) return "";
  const PartitionEdit& edit = alter->edit.partitions;
  std::vector<std::string> names;
  for (const std::string& name : edit.removed.empty() ? edit.emptied : edit.removed) {
    names.push_back(name == "all" || name == "ALL" ? name : quote_name(name));
  }
  return names.empty() ? "" : fmt::format("TRUNCATE PARTITION {}", fmt::join(names, ", "));
}

/// With the names and the origin of the record's table.
TablePtr as_table_of(const SchemaChange& record, const TablePtr& followed) {
  if (!followed) return nullptr;
  auto table = std::make_shared<Table>(*followed);
  table->name = record.table->name;
  table->origin = record.table->origin;
  return table;
}

/// Producers also pass on statements about accounts, views and routines, with no table, and those of upkeep.
bool leaves_tables_alone(const SchemaChange& record, const Statement& parsed, const Token& first) {
  if (std::holds_alternative<CreateDatabase>(parsed) || std::holds_alternative<AlterDatabase>(parsed)) return true;
  if (is_any(first, "analyze optimize flush")) return true;
  const bool other = std::holds_alternative<OtherStatement>(parsed) || std::holds_alternative<CreateTrigger>(parsed);
  return other && record.table->name.table.empty() && is_any(first, "create alter drop rename grant revoke set");
}

ReadDdl follow(const SchemaChange& record, const DefinitionPtr& present, const Dialect& dialect, bool vouched) {
  const LoggedStatement statement = logged_statement_of(record);
  Tokens tokens(statement, dialect);
  const Token first = tokens.peek();
  const Statement parsed = parse_sql(tokens);
  ReadDdl read{{.operation = Operation::ddl, .table = record.table, .sql = record.sql, .effect = TableEffect::none}};
  if (leaves_tables_alone(record, parsed, first)) return read;
  if (std::holds_alternative<StatementWrite>(parsed) || std::holds_alternative<CreateTrigger>(parsed)) {
    refuse(record, "it is no DDL on that table");
  }
  const TableName name = own_name_in(record, parsed, tokens.mentions());
  if (!vouched) require_confined(record, parsed, tokens, name);
  if (name.table.empty()) {
    read.drops_database = true;
    return read;
  }
  // A missing table is made by its first rows, which may also have overtaken its CREATE.
  const auto* create = std::get_if<CreateTable>(&parsed);
  if (present ? create != nullptr && !create->replaces : create == nullptr) return read;

  const auto is_own = [&](const TableName& other) { return other == name; };
  Catalog catalog({is_own, is_own, [](const std::string&) { return true; }});
  catalog.put_database(name.database, present ? present->collation : "utf8mb4_bin");
  if (present) catalog.put(name, present);
  const std::vector<SchemaChange> changes = follow_statement(statement, dialect, catalog);
  if (changes.empty()) return read;
  read.change = changes.front();
  read.change.table = as_table_of(record, read.change.table);
  read.change.before = as_table_of(record, read.change.before);
  read.change.rows_changed.clear();
  read.clearing = clearing_clause(parsed);
  return read;
}

}  // namespace

LoggedStatement logged_statement_of(const SchemaChange& change) {
  const std::string& database = change.session.database;
  return {.sql = change.sql,
          .database = database.empty() ? change.table->name.database : database,
          .sql_mode = change.session.sql_mode};
}

std::string_view what_reaches_out(const LoggedStatement& statement, const Dialect& dialect) {
  Tokens tokens(statement, dialect);
  for (; !tokens.at_end(); tokens.take()) {
    if (tokens.at("select")) return "it holds a query";
    if (hides_a_reference(tokens.peek())) return "it names another table";
    const bool called = is_any(tokens.peek(1), "(");
    const Token name{TokenKind::word, tokens.at_name() ? tokens.peek().text : ""};
    if ((called && is_any(name, "load_file nextval lastval setval")) || tokens.at("value for")) {
      return "it reads a file or a sequence";
    }
    if (tokens.at("data directory") || tokens.at("index directory") || tokens.at("connection =") ||
        tokens.at("union =") || tokens.at("union (") || tokens.at("discard") || tokens.at("import tablespace")) {
      return "it names where rows are stored";
    }
  }
  tokens.accept(";");
  return tokens.peek().kind == TokenKind::end ? "" : "it holds several statements";
}

ReadDdl read_ddl_text(const SchemaChange& record, const DefinitionPtr& present, const Dialect& dialect, bool vouched) {
  // The names are the source's, whatever the server makes of its own.
  Dialect as_written = dialect;
  as_written.lower_case_names = false;
  try {
    return follow(record, present, as_written, vouched);
  } catch (const DdlError& error) {
    refuse(record, error.what());
  } catch (const Unfollowable& failure) {
    refuse(record, failure.cause());
  }
}

}  // namespace millrace
