#include "connectors/vitess/options/table_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "config/declaring.h"
#include "config/pattern.h"
#include "connectors/debezium_options.h"
#include "connectors/vitess/schema/declared_tables.h"
#include "model/text.h"

namespace millrace::vitess {
namespace {

Option described_by_vitess(std::string_view name) {
  return foreign_option(name, "The table's own definition says that.");
}

std::vector<Option> schema_options() {
  return {
      {.name = "schema.table", .help = "The table that the block declares, as `keyspace.table`."},
      {.name = "schema.columns",
       .type = OptionType::blocks,
       .help = "The columns to capture. The table must have each, with a type of the same kind.",
       .members = {{.name = "name", .help = "The column.", .required = true},
                   {.name = "type", .help = "A SeaTunnel type. `string` suits every column.", .required = true},
                   described_by_vitess("columnLength"),
                   described_by_vitess("columnScale"),
                   described_by_vitess("nullable"),
                   described_by_vitess("defaultValue"),
                   described_by_vitess("comment")}},
      {.name = "schema.fields", .type = OptionType::map, .help = "Instead of `columns`: each column with its type."},
      {.name = "schema.metadata_table_id",
       .help = "Instead of `columns`: the table in Gravitino that has them, as `catalog.schema.table`."},
      {.name = "schema.primaryKey.columnNames",
       .type = OptionType::list,
       .help = "The columns of the records' key, in place of the table's own. They must tell its rows apart."},
      {.name = "schema.primaryKey.name", .help = "Any name: MySQL calls every primary key `PRIMARY`."},
      described_by_vitess("schema.constraintKeys"),
      described_by_vitess("schema.comment"),
  };
}

std::string table_in(const std::string& keyspace, const Settings& settings, std::string_view option,
                     const std::string& name) {
  if (name.starts_with(keyspace + '.')) return name.substr(keyspace.size() + 1);
  if (name.empty() || name.find('.') != std::string::npos) {
    settings.reject(option, fmt::format("'{}' is not a table of keyspace {}", name, keyspace),
                    fmt::format("write {}.TABLE", keyspace));
  }
  return name;
}

DeclaredColumn read_column(const Settings& settings, std::string_view option, std::string name, std::string type) {
  if (!is_known_type(type)) {
    settings.reject(option, fmt::format("'{}' is not a type for the column {}", type, name),
                    "use a SeaTunnel type such as int, bigint, string, bytes, decimal(10,2) or timestamp");
  }
  return {std::move(name), std::move(type)};
}

bool has_schema(const Settings& settings) {
  return std::ranges::any_of(schema_options(), [&](const Option& option) {
    return option.support == Support::implemented && settings.has(option.name);
  });
}

void add_declared(const Settings& block, Selection& selection) {
  if (!block.has("schema.table"))
    block.reject("schema.table", "a schema block has no table", "add table = \"KEYSPACE.TABLE\"");
  DeclaredTable declared{.key = block.list("schema.primaryKey.columnNames"),
                         .metadata_id = block.text("schema.metadata_table_id")};
  for (const Settings& column : block.blocks("schema.columns")) {
    declared.columns.push_back(read_column(column, "type", column.text("name"), column.text("type")));
  }
  for (const MapEntry& field : block.map("schema.fields")) {
    declared.columns.push_back(read_column(block, "schema.fields", field.key, field.value));
  }
  if (declared.columns.empty() == declared.metadata_id.empty() ||
      (block.has("schema.columns") && block.has("schema.fields"))) {
    block.reject("schema.table", "a schema block needs exactly one of columns, fields and metadata_table_id",
                 "to capture all columns, remove the block and list the table in table-names");
  }
  if (!declared.metadata_id.empty() && split(declared.metadata_id, '.').size() != 3) {
    block.reject("schema.metadata_table_id", "metadata_table_id is malformed", "write CATALOG.SCHEMA.TABLE");
  }
  const std::string table = table_in(selection.keyspace, block, "schema.table", block.text("schema.table"));
  if (!selection.declared.emplace(table, std::move(declared)).second) {
    block.reject("schema.table", fmt::format("{} is declared twice", table), "keep one schema block for it");
  }
}

}  // namespace

std::vector<Option> table_options() {
  return joined(
      {{{.name = "table-names",
         .type = OptionType::list,
         .help = "Tables to capture, as `keyspace.table`. Unset: the declared tables, or else all of the keyspace."},
        {.name = "table-pattern", .help = "Instead of `table-names`: an RE2 expression for a whole `keyspace.table`."}},
       schema_options(),
       {{.name = "tables_configs",
         .type = OptionType::blocks,
         .help = "Instead of `schema`: one such block for each table.",
         .members = schema_options()}}});
}

Selection read_selection(const Settings& settings, const std::string& keyspace) {
  Selection selection{.keyspace = keyspace, .filter = read_debezium_filter(settings, "table")};
  if (has_schema(settings) && settings.has("tables_configs")) {
    settings.reject("tables_configs", "schema and tables_configs are both set", "keep one");
  }
  if (has_schema(settings)) add_declared(settings, selection);
  for (const Settings& block : settings.blocks("tables_configs")) add_declared(block, selection);

  for (const std::string& name : settings.list("table-names")) {
    const std::string& table = *selection.tables.insert(table_in(keyspace, settings, "table-names", name)).first;
    if (!selection.declared.empty() && !selection.declared.contains(table)) {
      settings.reject("table-names", fmt::format("{} is not among the declared tables", name),
                      "add a schema block for it");
    }
  }
  if (settings.has("table-names") && selection.tables.empty()) settings.reject("table-names", "table-names is empty");
  if (!settings.has("table-pattern")) return selection;
  if (settings.has("table-names"))
    settings.reject("table-pattern", "table-names and table-pattern are both set", "keep one");
  selection.pattern.include = read_pattern(settings, "table-pattern");
  return selection;
}

}  // namespace millrace::vitess
