#include "transforms/columns/column_rules.h"

#include <fmt/core.h>

#include <algorithm>

#include "codecs/ddl/expressions.h"
#include "codecs/ddl/names.h"
#include "transforms/layout.h"

namespace millrace {
namespace {

std::string remedy_for(const std::string& name, const std::string& nearest) {
  return fmt::format(R"({}; if the column may be missing, add optional = ["{}"])",
                     nearest.empty() ? "correct the name" : "write " + nearest + " if that is meant", name);
}

void report_unless_sure(bool sure, const std::string& detail, const std::string& remedy, Report& report) {
  if (sure) {
    report.fail("Columns", detail, remedy);
  } else {
    report.warn("Columns", detail, remedy);
  }
}

/// Null unless the patterns match some tables, and none has the column. Else the likeliest to have been meant.
const Table* table_lacking(const std::string& column, const TablePatterns& patterns, std::span<const TablePtr> tables) {
  const Table* lacking = nullptr;
  for (const TablePtr& table : tables) {
    if (table->columns.empty() || !patterns.matches(table->name)) continue;
    if (find_column(*table, column)) return nullptr;
    if (lacking == nullptr || !nearest_column(*table, column).empty()) lacking = table.get();
  }
  return lacking;
}

}  // namespace

Recipe ColumnRules::fate_of(const TableName& table, const std::string& column) const {
  const bool unlisted = !shapes.columns.empty() && !shapes.columns.admits(table.dotted() + '.' + column);
  if (unlisted || contains_name(drop, column)) return {.fill = Fill::dropped};
  const auto renamed = std::ranges::find_if(rename, [&](const Renaming& one) { return same_name(one.from, column); });
  Recipe recipe{renamed == rename.end() ? column : renamed->to};
  if (contains_name(mask, column)) recipe.fill = Fill::masked;
  if (contains_name(hash, column)) recipe.fill = Fill::hashed;
  return recipe;
}

std::vector<std::string> ColumnRules::hidden_names() const {
  std::vector<std::string> names;
  for (const auto* list : {&drop, &mask, &hash}) names.insert(names.end(), list->begin(), list->end());
  return names;
}

std::vector<std::string> ColumnRules::key_of(const TableName& table) const {
  for (const ShapeRules::Key& key : shapes.keys) {
    if (key.tables.admits(table.dotted())) return key.columns;
  }
  return {};
}

void ColumnRules::require_sound(const Table& table) const {
  for (const uint32_t column : key_of(table.name).empty() ? table.key : std::vector<uint32_t>()) {
    const std::string& name = table.columns[column].name;
    const Fill fill = fate_of(table.name, name).fill;
    if (fill != Fill::masked && fill != Fill::dropped) continue;
    refuse_table(
        table.name,
        fmt::format("the key needs the column {}, which is {}", name, fill == Fill::masked ? "masked" : "left out"),
        "keep the column, or hash it in Columns; or give the table another key with primaryKeys");
  }
  if (!table.definition) return;
  for (const ColumnDefinition& column : table.definition->columns) {
    if (column.wording.generated.empty() || hides(fate_of(table.name, column.name).fill)) continue;
    for (const auto* list : {&mask, &hash}) {
      const auto read = std::ranges::find_if(
          *list, [&](const std::string& name) { return reads_column(column.wording.generated, name); });
      if (read == list->end()) continue;
      refuse_table(table.name, fmt::format("the column {} is generated from {}, which is hidden", column.name, *read),
                   fmt::format(R"(add "{}" to drop, mask or hash at {})", column.name, place));
    }
  }
}

void ColumnRules::require_hidden_columns(const Table& table) const {
  if (!tables.matches(table.name)) return;
  for (const std::string& name : hidden_names()) {
    if (contains_name(optional, name) || find_column(table, name)) continue;
    std::string nearest = nearest_column(table, name);
    if (!nearest.empty() && hides(fate_of(table.name, nearest).fill)) nearest.clear();
    if (nearest.empty() && (!tables.names(table.name) || contains_name(drop, name))) continue;
    refuse_table(table.name, fmt::format("it has no column {}, which the Columns at {} hides", name, place),
                 remedy_for(name, nearest));
  }
}

void ColumnRules::check(std::span<const TablePtr> incoming, Evidence evidence, Report& report) const {
  std::vector<std::string> names = hidden_names();
  std::erase_if(names, [&](const std::string& name) { return contains_name(optional, name); });
  const size_t hidden = names.size();
  for (const TablePatterns::Miss& miss : tables.misses(incoming)) {
    report_unless_sure(
        hidden > 0 && evidence == Evidence::all_tables, fmt::format("{}: {} matches no table", place, miss.pattern),
        miss.remedy() + (hidden > 0 ? "; for a table that is yet to come, list its columns in optional" : ""), report);
  }
  for (const Renaming& one : rename) {
    if (!contains_name(optional, one.from) && !contains_name(names, one.from)) names.push_back(one.from);
  }
  for (size_t i = 0; i < names.size(); ++i) {
    const Table* const lacking = table_lacking(names[i], tables, incoming);
    if (lacking == nullptr) continue;
    report_unless_sure(evidence == Evidence::all_tables || (evidence == Evidence::sample && i < hidden),
                       fmt::format("{}: {} has no column {}", place, lacking->name.dotted(), names[i]),
                       remedy_for(names[i], nearest_column(*lacking, names[i])), report);
  }
}

}  // namespace millrace
