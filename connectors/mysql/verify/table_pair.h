#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "connectors/mysql/copy/table_reads.h"
#include "connectors/mysql/verify/verdict.h"

namespace millrace {

/// How the values of a column are spelled on both sides, so that equal ones are equal bytes.
struct Likeness {
  /// Text has one character set, and so is left as it is stored.
  bool stored_text = false;
  /// ENUM and SET have the same labels, and so go by number.
  bool same_labels = false;
  /// Neither side is text, so zeros that only fill up a scale do not count.
  bool trims_zeros = false;
  /// The servers keep documents in different ways, so the order of members and the spelling of numbers do not count.
  bool loose_json = false;
  /// How the source prints them.
  JsonStyle json_style;
};

struct ComparedColumn {
  /// Its name as it reaches the sink.
  std::string incoming;
  Likeness likeness;
  /// Masked or hashed. The target may hold a clear value all the same, which must not be shown.
  bool secret = false;
};

/// The rows after `low` and up to `high`; an empty bound is no bound.
struct KeyRange {
  KeyValue low;
  KeyValue high;

  auto operator<=>(const KeyRange&) const = default;
};

/// A table of the target, the tables of the source that feed it, and the way to compare them. Immutable.
struct TablePair {
  static constexpr std::string_view all_rows = "TRUE";

  /// A key that both sides order alike.
  struct Cuts {
    KeyedReads source;
    KeyedReads target;
  };
  /// SQL for the bytes of a row, which are the same on both servers only if the rows are.
  struct RowTexts {
    std::string source;
    std::string target;
  };

  /// Has the names, and what the definitions tell.
  TableVerdict blank;
  std::vector<std::shared_ptr<const ResultPlan>> sources;
  /// Reads the compared columns, in their order. Null if there is nothing to compare.
  std::shared_ptr<const ResultPlan> target;
  std::vector<ComparedColumn> columns;
  /// The whole of the target's table.
  DefinitionPtr definition;
  /// Indexes into `columns`; empty if only the whole row identifies it.
  std::vector<uint32_t> key;
  std::optional<Cuts> cuts;
  /// Empty if transforms stand between the two.
  std::optional<RowTexts> texts;
  /// SQL for the target's rows that come from `sources`, where other shards may have rows too.
  std::string own_rows{all_rows};

  /// The source's tables whose deletes, and whose updates, may change these rows without the binlog showing it.
  std::set<TableName> cascades_deletes_of;
  std::set<TableName> cascades_updates_of;
  /// Every table has read views.
  bool transactional = true;
  uint64_t estimated_rows = 0;
  uint64_t row_bytes = 0;

  [[nodiscard]] const TableName& name() const { return blank.name; }
  /// What follows FROM in a query for a range. Without `cuts`, the range must be the whole table.
  [[nodiscard]] std::string source_rows(const ResultPlan& source, const KeyRange& range) const;
  [[nodiscard]] std::string target_rows(const KeyRange& range) const;
};

using PairPtr = std::shared_ptr<const TablePair>;

}  // namespace millrace
