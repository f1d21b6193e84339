// DDL, through the catalog to its stored form and to the statements for a target.
// Input: the server, the session, then a piece for each statement.

#include <array>

#include "codecs/ddl/adoption.h"
#include "codecs/ddl/cascades.h"
#include "codecs/ddl/ddl_text.h"
#include "codecs/ddl/follower.h"
#include "codecs/ddl/lost_knowledge.h"
#include "codecs/ddl/parser.h"
#include "codecs/ddl/portability.h"
#include "codecs/ddl/printer.h"
#include "codecs/ddl/rewriter.h"
#include "codecs/ddl/stored_catalog.h"
#include "codecs/ddl/tokens.h"
#include "tests/fuzz/support/fuzzing.h"
#include "tests/fuzz/support/rows.h"
#include "tests/fuzz/support/server.h"

namespace millrace {
namespace {

constexpr auto target_mode = static_cast<uint64_t>(SqlMode::pipes_as_concat);

Dialect chosen_dialect(FuzzCharsets& charsets, uint8_t bits) {
  constexpr std::array<unsigned long, 4> versions{80402, 50720, 90600, 101100};
  Dialect dialect = dialect_of(charsets, bits % 4 == 3, versions.at(bits % 4));
  dialect.lower_case_names = (bits & 4) != 0;
  return dialect;
}

LoggedStatement chosen_session(uint8_t bits) {
  using enum SqlMode;
  constexpr std::array modes{strict, ansi_quotes, no_backslash_escapes, real_as_float};
  constexpr std::array<uint32_t, 4> collations{255, 8, 13, 63};
  return {.database = "d",
          .sql_mode = static_cast<uint64_t>(modes.at(bits % 4)),
          .client_collation = collations.at(bits / 4 % 4),
          .server_collation = 8,
          .explicit_defaults_for_timestamp = (bits & 16) == 0,
          .uses_temporary_table = (bits & 32) != 0,
          .inside_transaction = (bits & 64) != 0,
          .time_zone = (bits & 128) != 0 ? "+01:00" : ""};
}

std::vector<std::string> target_statements(const SchemaChange& change) {
  if (change.table->columns.empty()) return {};
  std::vector<std::string> statements;
  if (change.before) statements = alter_statements(*change.before, *change.table, change.origins);
  statements.push_back(create_statement(*change.table));
  return statements;
}

/// As a target reads the text in a record that anyone may have written.
void read_from_queue(const std::string& sql, const Dialect& dialect, const Catalog& catalog) {
  const TableName name{"d", "t"};
  const SchemaChange record{.operation = Operation::ddl, .table = catalog.table(name), .sql = sql};
  const ReadDdl read = read_ddl_text(record, catalog.find(name), dialect, false);
  if (read.change.effect == TableEffect::none) return;
  for (const std::string& statement : target_statements(read.change)) {
    const std::string_view reach = what_reaches_out({.sql = statement, .sql_mode = target_mode}, dialect);
    require(reach.empty(), "what a queue's DDL makes a target run stays in its table", statement);
  }
}

void deliver(const SchemaChange& change, const Dialect& target, uint8_t way) {
  const SchemaChange routed =
      with_names(change, [](const TableName& name) { return TableName{"to", name.table + "`2"}; });
  target_statements(routed);
  const ExactCopy sql(change.sql, simd_padding);
  write_change({.table = change.table.get(), .sql = sql.view(), .operation = change.operation, .statement = &change},
               way);
  if (change.table->columns.empty()) return;
  TableDefinition adapted = definition_of(*change.table);
  adapt_to(target, change.table->name, adapted);
  for (const ColumnDefinition& column : adapted.columns) what_is_lacking(target, column);
}

void require_stored_whole(Catalog& catalog) {
  Entries entries;
  for (const auto& [key, value] : take_catalog_changes(catalog)) {
    if (value) entries[key] = *value;
  }
  Catalog restored(catalog.scope());
  unrefused("a stored catalog reads back", {}, [&] { restore_catalog(entries, restored); });
  for (const auto& [name, definition] : restored.tables()) {
    const DefinitionPtr original = catalog.find(name);
    require(original && *original == *definition, "a stored table reads back the same", name.dotted());
  }
}

const Catalog& first_catalog() {
  static const Catalog made = [] {
    Catalog catalog = empty_catalog();
    const TablePtr table = table_with("id INT PRIMARY KEY, a INT, b VARCHAR(9), c ENUM('x','y'), v TEXT, KEY k (a)");
    TableDefinition definition = *table->definition;
    definition.database_collation.clear();
    catalog.put(table->name, std::move(definition));
    catalog.take_touched();
    return catalog;
  }();
  return made;
}

}  // namespace

void fuzz(FuzzInput& input) {
  FuzzCharsets charsets;
  const uint8_t servers = input.byte();
  const Dialect dialect = chosen_dialect(charsets, servers);
  LoggedStatement statement = chosen_session(input.byte());
  Catalog catalog = first_catalog();
  Catalog earlier = first_catalog();
  Adoption adoption(earlier, true);
  while (!input.at_end()) {
    statement.sql = input.piece();
    if ((servers & 8) != 0) {
      succeeds([&] { read_from_queue(statement.sql, dialect, catalog); });
      try {
        adoption.note(parse_sql(statement, dialect), true);
      } catch (const DdlError&) {
        adoption.withdraw_all();
      }
    }
    std::vector<SchemaChange> changes;
    try {
      catalog.atomically([&] { changes = follow_statement(statement, dialect, catalog); });
    } catch (const Unfollowable&) {
      pass_over_statement(statement, dialect, catalog);
    }
    for (const SchemaChange& change : changes) deliver(change, chosen_dialect(charsets, servers / 16), servers / 32);
  }
  find_cascades(catalog, (servers & 16) != 0);
  require_stored_whole(catalog);
}

}  // namespace millrace
