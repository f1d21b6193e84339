#include "connectors/mysql/target_schema/table_design.h"

#include <fmt/core.h>

#include <algorithm>

#include "codecs/ddl/key_editor.h"
#include "codecs/ddl/names.h"
#include "codecs/ddl/portability.h"
#include "codecs/ddl/printer.h"
#include "codecs/ddl/rewriter.h"
#include "codecs/text/short_digest.h"
#include "model/text.h"

namespace millrace {
namespace {

bool starts_with_column(const Index& index, std::string_view column) {
  return same_name(index.parts.front().column, column);
}

/// InnoDB wants an index that starts with it.
void index_the_counter(TableDefinition& table) {
  for (const ColumnDefinition& column : table.columns) {
    const auto serves = [&](const Index& index) { return starts_with_column(index, column.name); };
    if (column.auto_increment && std::ranges::none_of(table.indexes, serves)) {
      table.indexes.push_back({.name = column.name + "_counter", .parts = {{column.name}}});
    }
  }
}

void set_primary_key(TableDefinition& table, const std::vector<std::string>& columns) {
  Index key{.name = "PRIMARY", .kind = IndexKind::primary};
  for (const std::string& column : columns) key.parts.push_back({column});
  std::erase_if(table.indexes, [](const Index& index) { return index.kind == IndexKind::primary; });
  table.indexes.insert(table.indexes.begin(), std::move(key));
}

std::vector<std::string> columns_of(const Index* index) {
  std::vector<std::string> columns;
  if (index == nullptr) return columns;
  for (const IndexPart& part : index->parts) columns.push_back(part.column);
  return columns;
}

}  // namespace

TableName source_name_of(const Table& incoming) {
  TableName name = incoming.origin ? incoming.origin->name : incoming.name;
  // A Route may part one table's rows among several, and each of those needs a note of its own.
  if (name != incoming.name) name.table += " (as " + incoming.name.dotted() + ')';
  return name;
}

bool is_declared(const Table& incoming) {
  return incoming.definition && incoming.definition->trusted;
}

TableName TableDesigner::name_of(const TableName& incoming) const {
  return server_->folded(config_->names.of(incoming));
}

TableDesign TableDesigner::design(const Table& incoming) const {
  TableDesign design{name_of(incoming.name), definition_of(incoming), config_->key_of(incoming.name)};
  for (const char* own : {"marks", "mark_entries", "dead_letters"}) {
    if (design.name != server_->folded({config_->own_database, own})) continue;
    throw Failure(Fault::blocked, "the job keeps its position in " + design.name.dotted() + ", so no rows can go there",
                  "choose another marks_database, or give the table another name with a Route transform");
  }
  if (design.key.empty()) {
    for (const uint32_t place : incoming.key) design.key.push_back(incoming.columns[place].name);
  }
  rename(design, incoming.name);
  for (ColumnDefinition& column : design.definition.columns) {
    if (contains_name(design.key, column.name)) column.nullable = false;
  }
  apply_options(design.definition);
  design.omissions = adapt_to(server_->dialect(), design.name, design.definition);
  return design;
}

void TableDesigner::rename(TableDesign& design, const TableName& incoming) const {
  TableDefinition& table = design.definition;
  const auto recase = [&](std::string& column) { column = config_->names.of_column(column); };
  std::ranges::for_each(design.key, recase);
  for (ColumnDefinition& column : table.columns) recase(column.name);
  for (Index& index : table.indexes) {
    for (IndexPart& part : index.parts) recase(part.column);
  }
  // Where all tables go into one, a parent is not there to refer to.
  std::erase_if(table.foreign_keys,
                [&](const ForeignKey& key) { return key.parent != incoming && name_of(key.parent) == design.name; });
  for (ForeignKey& key : table.foreign_keys) {
    key.parent = name_of(key.parent);
    std::ranges::for_each(key.columns, recase);
    std::ranges::for_each(key.parent_columns, recase);
  }
  rename_constraints(table, incoming.table, design.name.table);
}

std::string TableDesigner::chosen_collation() const {
  const auto& options = config_->table_options;
  CharsetCatalog& charsets = *server_->dialect().charsets;
  const auto spelled = [](const std::string& name) { return without_utf8_alias(lower_case(name)); };
  if (options.contains("collate")) return charsets.collation(spelled(options.at("collate"))).name;
  return options.contains("charset") ? charsets.default_collation(spelled(options.at("charset"))).name : "";
}

void TableDesigner::apply_options(TableDefinition& table) const {
  const auto chosen_engine = config_->table_options.find("engine");
  std::string engine = chosen_engine == config_->table_options.end() ? "" : lower_case(chosen_engine->second);
  if (engine == "innodb") engine.clear();
  if (engine != table.engine) {
    for (const char* option : {"row_format", "key_block_size"}) table.options.erase(option);
  }
  table.engine = engine;

  const std::string collation = chosen_collation();
  if (collation.empty()) return;
  table.collation = table.database_collation = collation;
  for (ColumnDefinition& column : table.columns) {
    if (column.collation.empty() || (column.wording.own_collation && server_->has_collation(column.collation)))
      continue;
    column.collation = collation;
    column.charset = server_->dialect().charsets->collation(collation).charset;
  }
}

TableDefinition TableDesigner::to_create(const TableDesign& design) const {
  TableDefinition table = design.definition;
  if (!design.key.empty() && !std::ranges::equal(design.key, columns_of(table.key()), same_name)) {
    set_primary_key(table, design.key);
  }
  if (!config_->create_index) {
    const Index* key = table.key();
    table.indexes = key == nullptr ? std::vector<Index>() : std::vector{*key};
  }
  index_the_counter(table);
  return table;
}

void TableDesigner::require_creatable(const TableDesign& design) const {
  const auto refuse = [&](const std::string& why, const std::string& remedy) {
    throw Failure(Fault::blocked, fmt::format("cannot create {} in the target: {}", design.name.dotted(), why), remedy);
  };
  const auto require_collation = [&](const std::string& collation) {
    if (collation.empty() || server_->has_collation(collation)) return;
    refuse("the server lacks the collation " + collation,
           "name one that it has in table_options.collate, such as utf8mb4_bin, or create the table yourself");
  };
  for (const std::string& column : design.key) {
    if (design.definition.column(column) != nullptr) continue;
    refuse("it has no column " + column + " for its key",
           "correct primary_keys, which holds for every table, or use multi_table_config.primary_keys");
  }
  require_collation(design.definition.collation);
  for (const ColumnDefinition& column : design.definition.columns) {
    // A declared table may have columns that a path fills, and text holds whatever those find.
    if (column.untyped && !design.definition.trusted) {
      refuse("its records do not tell the type, size or labels of the column " + column.name,
             "create the table yourself");
    }
    require_collation(column.collation);
    if (const std::string lack = what_is_lacking(server_->dialect(), column); !lack.empty()) {
      refuse(fmt::format("the server lacks {}, which column {} has", lack, column.name), "create the table yourself");
    }
  }
}

std::string TableDesigner::database_statement(const TableDesign& design) const {
  const std::string& collation = design.definition.database_collation;
  const bool usable = !collation.empty() && server_->has_collation(collation);
  return "CREATE DATABASE IF NOT EXISTS " + quote_name(design.name.database) +
         (usable ? ' ' + collation_text(collation) : "");
}

std::vector<Index> take_late_indexes(TableDefinition& table, const std::vector<std::string>& referenced) {
  // Without a key, the writer needs them to find rows.
  if (table.key() == nullptr) return {};
  std::vector<std::string> needed = referenced;
  for (const ForeignKey& key : table.foreign_keys) needed.push_back(key.columns.front());
  for (const ColumnDefinition& column : table.columns) {
    if (column.auto_increment && !starts_with_column(*table.key(), column.name)) needed.push_back(column.name);
  }
  std::vector<Index> late;
  for (size_t i = table.indexes.size(); i-- > 0;) {
    const Index& index = table.indexes[i];
    // The server sorts these to the end whenever they are made.
    if (index.kind == IndexKind::fulltext) continue;
    if (index.kind != IndexKind::plain || contains_name(needed, index.parts.front().column)) break;
    late.insert(late.begin(), index);
    table.indexes.erase(table.indexes.begin() + static_cast<ptrdiff_t>(i));
  }
  return late;
}

std::string shape_of(const Table& incoming) {
  TableDefinition table = definition_of(incoming);
  table.options.erase("auto_increment");
  for (ColumnDefinition& column : table.columns) {
    column.wording.own_collation = false;
    column.wording.width.clear();
  }
  // These change with DDL on other tables too.
  for (ForeignKey& key : table.foreign_keys) key = {key.name, key.columns, {}, {}, key.on_delete, key.on_update};
  std::ranges::sort(table.checks, {}, &Check::name);
  std::string text = lower_case(create_text({}, table));
  std::erase_if(text, [](char c) { return std::string_view(" '`()").find(c) != std::string_view::npos; });
  return short_digest(text);
}

}  // namespace millrace
