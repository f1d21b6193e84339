#include "transforms/route/route_rules.h"

#include <algorithm>

#include "codecs/ddl/names.h"

namespace millrace {
namespace {

constexpr std::string_view database_mark = "${database_name}";
constexpr std::string_view table_mark = "${table_name}";

bool tests_database(const Condition& on_name) {
  return on_name.path().key_at(0) == "database";
}

/// A name's template, cut at its first mark.
struct Cut {
  std::string_view literal;
  /// Empty if there is none.
  std::string_view mark;
  std::string_view rest;
};

Cut cut_at_mark(std::string_view text) {
  const size_t at = std::min(text.find(database_mark), text.find(table_mark));
  if (at == std::string_view::npos) return {text};
  const std::string_view mark = text.substr(at).starts_with(database_mark) ? database_mark : table_mark;
  return {text.substr(0, at), mark, text.substr(at + mark.size())};
}

std::string expanded(std::string_view text, const TableName& table) {
  const auto [literal, mark, rest] = cut_at_mark(text);
  if (mark.empty()) return std::string(literal);
  return std::string(literal) + (mark == database_mark ? table.database : table.table) + expanded(rest, table);
}

bool take_name(std::string_view start, std::string_view& text) {
  if (start.size() > text.size() || !same_name(text.substr(0, start.size()), start)) return false;
  text.remove_prefix(start.size());
  return true;
}

/// What is known of the tables that one rule sends to one name.
struct Feeder {
  std::optional<std::string> database;
  std::optional<std::string> table;

  explicit Feeder(const RouteRule& rule) : database(rule.from.only_database()), table(rule.from.only_table()) {
    for (const Condition& condition : rule.names) {
      if (condition.only_value()) (tests_database(condition) ? database : table) = condition.only_value();
    }
  }

  /// Learns the parts that the template shows in `name`, the longest first. False if it cannot give that name.
  bool read_back(std::string_view text, std::string_view name) {
    const auto [literal, mark, rest] = cut_at_mark(text);
    if (mark.empty()) return same_name(literal, name);
    if (!take_name(literal, name)) return false;
    std::optional<std::string>& part = mark == database_mark ? database : table;
    if (part) return take_name(*part, name) && read_back(rest, name);
    for (size_t size = name.size() + 1; size-- > 0;) {
      part = std::string(name.substr(0, size));
      if (read_back(rest, name.substr(size))) return true;
    }
    part.reset();
    return false;
  }

  [[nodiscard]] bool is_many() const { return !database || !table; }
  [[nodiscard]] bool is(const TableName& name) const {
    return !is_many() && same_name(*database, name.database) && same_name(*table, name.table);
  }
};

std::optional<Feeder> feeder_of(const RouteRule& rule, const TableName& target) {
  Feeder feeder(rule);
  if (!feeder.read_back(rule.target.database, target.database) || !feeder.read_back(rule.target.table, target.table)) {
    return std::nullopt;
  }
  if (!feeder.is_many() && !rule.admits({*feeder.database, *feeder.table})) return std::nullopt;
  return feeder;
}

}  // namespace

std::string_view column_named_by(const JsonPath& path) {
  return path.legs().size() == 2 && path.key_at(0) == "data" ? path.key_at(1) : std::string_view();
}

bool RouteRule::admits(const TableName& table) const {
  return from.matches(table) && std::ranges::all_of(names, [&](const Condition& condition) {
           return condition.accepts_text(tests_database(condition) ? table.database : table.table);
         });
}

bool RouteRule::may_take_from(const std::string& database) const {
  return from.may_match_in(database) && std::ranges::all_of(names, [&](const Condition& condition) {
           return !tests_database(condition) || condition.accepts_text(database);
         });
}

TableName RouteRule::target_of(const TableName& table) const {
  return {expanded(target.database, table), expanded(target.table, table)};
}

bool RouteRule::reads(std::string_view column) const {
  const auto may_reach = [&](const JsonPath& path) {
    return path.key_at(0).empty() ||
           (path.key_at(0) == "data" && (path.key_at(1).empty() || same_name(path.key_at(1), column)));
  };
  return std::ranges::any_of(values, may_reach, &Condition::path) ||
         std::ranges::count_if(columns, may_reach, &PathColumn::path) > 1;
}

std::vector<const RouteRule*> RouteRules::candidates(const TableName& table) const {
  std::vector<const RouteRule*> found;
  for (const RouteRule& rule : rules) {
    // A queue's statement about a database has no table.
    if (table.table.empty() || !rule.admits(table)) continue;
    found.push_back(&rule);
    if (rule.values.empty()) return found;
  }
  if (unmatched == Unmatched::keep) found.push_back(nullptr);
  return found;
}

TableFate RouteRules::destination(const TableName& table, const RouteRule* rule) const {
  TableFate made{.table = rule == nullptr ? table : rule->target_of(table), .ignores_removals = ignores_removals};
  if (rule != nullptr) made.source_column = rule->source_column;
  made.shared = !made.source_column.empty() || std::ranges::any_of(rules, [&](const RouteRule& other) {
    const auto feeder = feeder_of(other, made.table);
    return feeder && !feeder->is(table);
  });
  if (rule == nullptr || rule->columns.empty()) return made;
  made.fate = [rule](const std::string& name) {
    for (const RouteRule::PathColumn& column : rule->columns) {
      if (same_name(column_named_by(column.path), name)) return Recipe{column.name};
    }
    return Recipe{.fill = Fill::unused};
  };
  return made;
}

const RouteRule* RouteRules::sole_user_of(const TableName& target) const {
  for (const RouteRule& rule : rules) {
    const auto feeder = feeder_of(rule, target);
    if (!feeder || feeder->is_many() || feeder->is(target)) continue;
    if (!destination({*feeder->database, *feeder->table}, &rule).shared) return &rule;
  }
  return nullptr;
}

bool RouteRules::may_take_from(const std::string& database) const {
  return unmatched == Unmatched::keep ||
         std::ranges::any_of(rules, [&](const RouteRule& rule) { return rule.may_take_from(database); });
}

const RouteRule* RouteRules::mover_across(const std::string& database) const {
  for (const RouteRule& rule : rules) {
    if (rule.target.database == database_mark) continue;
    if (rule.may_take_from(database) && rule.target.database != database) return &rule;
    Feeder feeder(rule);
    const bool leads_here = feeder.read_back(rule.target.database, database);
    if (leads_here && !(feeder.database && same_name(*feeder.database, database))) return &rule;
  }
  return nullptr;
}

}  // namespace millrace
