#include "connectors/mysql/target/hand_cascade.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "codecs/ddl/names.h"
#include "codecs/text/sql_text.h"

namespace millrace {
namespace {

using NewValues = std::vector<CascadingRow::NewValue>;
/// Gives the query for some columns of the rows that change.
using Rows = std::function<std::string(const std::vector<std::string>&)>;

std::string listed(std::string_view alias, const std::vector<std::string>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const std::string& column : columns) names.push_back(fmt::format("{}.{}", alias, quote_name(column)));
  return fmt::to_string(fmt::join(names, ","));
}

/// A cascade leaves the other columns alone, even those with ON UPDATE.
std::string assignments(const TableDefinition& child, const NewValues& values) {
  std::vector<std::string> all;
  for (const ColumnDefinition& column : child.columns) {
    const auto given = std::ranges::find_if(values, [&](const auto& it) { return same_name(it.column, column.name); });
    const std::string name = "c." + quote_name(column.name);
    if (given != values.end()) {
      all.push_back(name + '=' + given->value);
    } else if (!column.wording.on_update.empty()) {
      all.push_back(fmt::format("{0}={0}", name));
    }
  }
  return fmt::to_string(fmt::join(all, ","));
}

class Walk {
 public:
  explicit Walk(const TargetTable& table) : table_(&table) {}

  /// Children go before their parents, by which they are found.
  void from(const TableName& parent, const Rows& rows, const NewValues& values) {
    for (const auto& [name, child] : table_->reached) {
      for (const ForeignKey& key : child->foreign_keys) {
        if (key.parent != parent || std::ranges::find(path_, &key) != path_.end()) continue;
        path_.push_back(&key);
        follow(name, *child, key, rows, values);
        path_.pop_back();
      }
    }
  }

  std::vector<std::string> take() { return std::move(statements_); }

 private:
  void follow(const TableName& name, const TableDefinition& child, const ForeignKey& key, const Rows& parents,
              const NewValues& of_parents) {
    const bool deletes = of_parents.empty();
    const ReferenceAction action = deletes ? key.on_delete : key.on_update;
    NewValues values;
    std::vector<std::string> unchanged;
    for (size_t i = 0; i < key.parent_columns.size(); ++i) {
      for (const auto& given : of_parents) {
        if (!same_name(given.column, key.parent_columns[i])) continue;
        values.push_back({key.columns[i], given.value});
        unchanged.push_back(given.unchanged);
      }
    }
    if (action == ReferenceAction::none || (!deletes && values.empty())) return;
    if (action == ReferenceAction::set_null) {
      values.clear();
      for (const std::string& column : key.columns) values.push_back({column, "NULL"});
    }
    if (deletes) unchanged = {"FALSE"};
    // DISTINCT has the rows read first, so they may be of the table that is updated.
    const std::string joined =
        fmt::format("{} AS c JOIN (SELECT DISTINCT * FROM ({}) AS r WHERE ({}) IS NOT TRUE) AS p ON ({})=({})",
                    quoted(name), parents(key.parent_columns), fmt::join(unchanged, " AND "), listed("c", key.columns),
                    listed("p", key.parent_columns));
    from(
        name, [&](const auto& columns) { return fmt::format("SELECT {} FROM {}", listed("c", columns), joined); },
        values);
    if (!values.empty()) statements_.push_back(fmt::format("UPDATE {} SET {}", joined, assignments(child, values)));
  }

  const TargetTable* table_;
  std::vector<const ForeignKey*> path_;
  std::vector<std::string> statements_;
};

}  // namespace

std::vector<std::string> cascading_updates(const TargetTable& table, const CascadingRow& row) {
  Walk walk(table);
  const auto select = [&](const std::vector<std::string>& columns) {
    return fmt::format("SELECT {} FROM {} AS c{}", listed("c", columns), quoted(table.name), row.condition);
  };
  walk.from(table.name, select, row.values);
  return walk.take();
}

}  // namespace millrace
