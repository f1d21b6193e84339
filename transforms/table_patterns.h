#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/report.h"
#include "model/table.h"

namespace re2 {
class RE2;
}

namespace millrace {

/// RE2 patterns over whole "database.table" names, in any case. With none, every table matches.
class TablePatterns {
 public:
  /// Throws a usage Failure for one that is malformed.
  void add(const std::string& pattern);

  [[nodiscard]] bool matches(const TableName& table) const;
  /// False only if the patterns show that no table of the database matches.
  [[nodiscard]] bool may_match_in(std::string_view database) const;
  /// Whether one of them spells out that name.
  [[nodiscard]] bool names(const TableName& table) const;
  /// The part that every matching name has, if the patterns show one.
  [[nodiscard]] std::optional<std::string> only_database() const;
  [[nodiscard]] std::optional<std::string> only_table() const;
  [[nodiscard]] bool empty() const { return patterns_.empty(); }
  [[nodiscard]] std::string text() const;

  struct Miss {
    std::string pattern;
    /// The table that it may be a slip for; else empty.
    std::string nearest;

    [[nodiscard]] std::string remedy() const;
  };
  /// The patterns that match none of `tables`.
  [[nodiscard]] std::vector<Miss> misses(std::span<const TablePtr> tables) const;

 private:
  struct Pattern {
    std::shared_ptr<const re2::RE2> expression;
    std::optional<std::string> database;
    std::optional<std::string> table;
    /// The letters with which every matching database starts; may be empty.
    std::string opening;
  };

  std::vector<Pattern> patterns_;
};

/// The place of the column with that name, or else with that name in another case.
std::optional<uint32_t> find_column(const Table& table, std::string_view name);

/// In exact case.
bool has_column(const Table& table, std::string_view name);

/// The column that `name` may be a slip for; else empty.
std::string nearest_column(const Table& table, std::string_view name);

}  // namespace millrace
