#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "transforms/route/condition.h"
#include "transforms/step.h"
#include "transforms/table_patterns.h"

namespace millrace {

struct RouteRule {
  struct PathColumn {
    std::string name;
    JsonPath path;
  };

  /// "FILE:LINE"
  std::string place;
  TablePatterns from;
  /// The conditions on `$.database` and `$.table`, which a name decides.
  std::vector<Condition> names;
  /// The others, which each row decides.
  std::vector<Condition> values;
  /// Either part may have `${database_name}` and `${table_name}` in it.
  TableName target{"${database_name}", "${table_name}"};
  /// Empty to keep the incoming ones.
  std::vector<PathColumn> columns;
  std::vector<std::string> key;
  std::string source_column;

  [[nodiscard]] bool admits(const TableName& table) const;
  [[nodiscard]] bool may_take_from(const std::string& database) const;
  [[nodiscard]] TableName target_of(const TableName& table) const;
  /// Whether it may use the column's value for more than one copy of it.
  [[nodiscard]] bool reads(std::string_view column) const;
};

enum class Unmatched : uint8_t { keep, stop, ignore };

struct RouteRules {
  std::vector<RouteRule> rules;
  Unmatched unmatched = Unmatched::keep;
  /// `shard_removals = ignore`
  bool ignores_removals = false;

  /// The rules that rows of the table may match, in order. A last one that is null stands for `unmatched = keep`.
  [[nodiscard]] std::vector<const RouteRule*> candidates(const TableName& table) const;
  /// `rule` may be null, as above. The result must not outlive these rules. It is not yet marked as filtered.
  [[nodiscard]] TableFate destination(const TableName& table, const RouteRule* rule) const;
  /// A rule that takes that name for the one table which it routes there, and so would truncate it; else null.
  [[nodiscard]] const RouteRule* sole_user_of(const TableName& target) const;
  /// Whether rows of some table in the database may go anywhere.
  [[nodiscard]] bool may_take_from(const std::string& database) const;
  /// A rule that may send a table of the database to another, or another's table to it; else null.
  [[nodiscard]] const RouteRule* mover_across(const std::string& database) const;
};

/// The name in a path that is just `$.data.name`; else empty.
std::string_view column_named_by(const JsonPath& path);

}  // namespace millrace
