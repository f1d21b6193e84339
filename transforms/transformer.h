#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/change.h"
#include "model/report.h"

namespace millrace {

class Step;

/// The transforms before one sink, in order. Immutable; `Job::Lane::transforms` has them.
struct TransformRules {
  std::vector<std::function<std::unique_ptr<Step>()>> steps;
  /// The source is a queue, so its tables are known only by their records.
  bool from_queue = false;

  [[nodiscard]] bool empty() const { return steps.empty(); }
};

/// A table that gets rows of one source table.
struct Outlet {
  static constexpr uint32_t computed = UINT32_MAX;

  /// The source's own, if nothing changes it.
  TablePtr table;
  /// For each column, the source's column that it copies, or `computed`.
  std::vector<uint32_t> sources;
  /// For each column, whether it is masked or hashed.
  std::vector<bool> secret;
  /// Conditions decide which of the rows it gets.
  bool filtered = false;
  /// Other source tables may feed it too.
  bool shared = false;
  /// The column that then holds the source's "database.table"; may be empty.
  std::string source_column;
  /// For each column, and for the conditions: whether the event or its record has a say, and not the row alone.
  std::vector<bool> from_event;
  bool chosen_by_event = false;
};

/// How much a pre-check can tell from its tables.
enum class Evidence : uint8_t {
  all_tables,
  /// The names were checked on an earlier run, and DDL may have removed some since.
  known_before,
  sample,
};

/// Runs transforms on tables and on changes, inside a lane or outside. Not thread-safe: make one for each thread.
/// Its methods throw a blocked Failure, which repeats no value of a row.
class Transformer {
 public:
  explicit Transformer(const TransformRules& rules);
  Transformer(Transformer&& other) noexcept;
  ~Transformer();

  /// Where a source table's rows can go: nowhere, to one table, or to several.
  [[nodiscard]] std::vector<Outlet> outlets_of(const TablePtr& table) const;
  /// The tables that the sink sees. Each shard gives its own version of the table that it merges into.
  [[nodiscard]] std::vector<TablePtr> tables_of(std::span<const TablePtr> tables) const;

  /// Replaces each change by what it becomes: nothing, one change, or several with its ordinal. Whatever they point to
  /// belongs to `list`, or did before. Tables must be held by `shared_ptr`. A Failure blames the change, and leaves
  /// `list.changes` unusable.
  void apply(ChangeList& list);

  /// Whether any column is dropped, masked or hashed. Then no raw record or statement may be shown.
  [[nodiscard]] bool hides_columns() const { return hides_; }
  /// Makes a source's change fit to be shown, whether or not a `Where` would let it pass. False if that is not
  /// possible. What it then points to belongs to `owner`, whose changes stay as they are.
  [[nodiscard]] bool conceal(Change& change, ChangeList& owner);
  /// Throws if the statement would bring a hidden column to light. `apply` does this too.
  void guard(const Change& ddl) const;

  /// Adds whether the names in the transforms fit the source's tables.
  void check(std::span<const TablePtr> tables, Evidence evidence, Report& report) const;
  /// Stands for the names that are hidden, and the tables that they are hidden in.
  [[nodiscard]] std::string hidden_digest() const;

 private:
  void apply_step(Step& step, const Change& change, ChangeList& out) const;

  std::vector<std::unique_ptr<Step>> steps_;
  bool from_queue_;
  bool hides_ = false;
  std::vector<Change> input_;
};

}  // namespace millrace
