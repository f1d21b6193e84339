#include "transforms/table_patterns.h"

#include <re2/re2.h>

#include <algorithm>

#include "codecs/ddl/names.h"
#include "config/words.h"
#include "model/failure.h"

namespace millrace {
namespace {

std::optional<std::string> literal_part(const std::string& pattern, const RE2& where) {
  std::string part;
  if (pattern.find('|') != std::string::npos || !RE2::PartialMatch(pattern, where, &part)) return std::nullopt;
  return part;
}

}  // namespace

void TablePatterns::add(const std::string& pattern) {
  // People write the dot between the two names with a backslash and without.
  static const RE2 database_part(R"re(^\^?([^\\.*+?()\[\]{}^$]+)\\?\.[^*+?{])re");
  static const RE2 table_part(R"re(\.([^\\.*+?()\[\]{}^$]+)\$?$)re");
  static const RE2 opening(R"(^\^?(\w+)(?:[^*?{]|$))");
  RE2::Options options(RE2::Quiet);
  options.set_case_sensitive(false);
  auto expression = std::make_shared<const RE2>(pattern, options);
  if (!expression->ok())
    throw Failure(Fault::usage, "a pattern is malformed: " + expression->error(), "use RE2's syntax");
  patterns_.push_back({std::move(expression), literal_part(pattern, database_part), literal_part(pattern, table_part),
                       literal_part(pattern, opening).value_or("")});
}

bool TablePatterns::matches(const TableName& table) const {
  const std::string name = table.dotted();
  return empty() || std::ranges::any_of(patterns_, [&](const Pattern& one) {
           return RE2::FullMatch(name, *one.expression) || one.expression->pattern() == name;
         });
}

bool TablePatterns::may_match_in(std::string_view database) const {
  return empty() || std::ranges::any_of(patterns_, [&](const Pattern& one) {
           return one.database ? same_name(*one.database, database)
                               : same_name(one.opening, database.substr(0, one.opening.size()));
         });
}

bool TablePatterns::names(const TableName& table) const {
  return std::ranges::any_of(patterns_, [&](const Pattern& one) {
    return one.database && one.table && same_name(*one.database, table.database) && same_name(*one.table, table.table);
  });
}

std::optional<std::string> TablePatterns::only_database() const {
  return patterns_.size() == 1 ? patterns_.front().database : std::nullopt;
}

std::optional<std::string> TablePatterns::only_table() const {
  return patterns_.size() == 1 ? patterns_.front().table : std::nullopt;
}

std::string TablePatterns::text() const {
  std::string all;
  for (const Pattern& one : patterns_) all += (all.empty() ? "" : ", ") + one.expression->pattern();
  return all;
}

std::string TablePatterns::Miss::remedy() const {
  return nearest.empty() ? "write a pattern for database.table, as the transform before names the table"
                         : "did you mean " + nearest + '?';
}

std::vector<TablePatterns::Miss> TablePatterns::misses(std::span<const TablePtr> tables) const {
  std::vector<Miss> found;
  for (const Pattern& one : patterns_) {
    TablePatterns alone;
    alone.patterns_ = {one};
    if (std::ranges::any_of(tables, [&](const TablePtr& table) { return alone.matches(table->name); })) continue;
    std::vector<std::string> names;
    for (const TablePtr& table : tables) names.push_back(table->name.dotted());
    const std::vector<std::string_view> views(names.begin(), names.end());
    found.push_back({one.expression->pattern(), std::string(nearest_name(one.expression->pattern(), views))});
  }
  return found;
}

std::optional<uint32_t> find_column(const Table& table, std::string_view name) {
  auto found = std::ranges::find(table.columns, name, &Column::name);
  if (found == table.columns.end()) {
    found = std::ranges::find_if(table.columns, [&](const Column& column) { return same_name(column.name, name); });
  }
  if (found == table.columns.end()) return std::nullopt;
  return static_cast<uint32_t>(found - table.columns.begin());
}

bool has_column(const Table& table, std::string_view name) {
  return std::ranges::count(table.columns, name, &Column::name) > 0;
}

std::string nearest_column(const Table& table, std::string_view name) {
  std::vector<std::string_view> names;
  names.reserve(table.columns.size());
  for (const Column& column : table.columns) names.emplace_back(column.name);
  return std::string(nearest_name(name, names));
}

}  // namespace millrace
