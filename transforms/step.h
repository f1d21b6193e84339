#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "model/change.h"
#include "model/report.h"
#include "transforms/transformer.h"

namespace millrace {

/// How a column gets its values, or why it gets none.
enum class Fill : uint8_t {
  copied,
  masked,
  hashed,
  dropped,
  unused,     ///< A rule's `columns` do not name it.
  extracted,  ///< By a path.
  shard,      ///< With the name of the incoming table.
};

inline bool hides(Fill fill) {
  return fill == Fill::masked || fill == Fill::hashed || fill == Fill::dropped;
}

/// One column that a step puts out.
struct Recipe {
  std::string name;
  Fill fill = Fill::copied;
  /// The incoming column, of one that is copied, masked or hashed.
  uint32_t source = Outlet::computed;
  bool from_event = false;
};

/// Where a step sends an incoming table's rows, as far as names alone tell.
struct TableFate {
  TableName table;
  /// What becomes of an incoming column, less its `source`. Null if each stays as it is.
  std::function<Recipe(const std::string&)> fate;
  /// As in Outlet.
  bool filtered = false;
  bool shared = false;
  std::string source_column;
  /// What one shard removes from its table is passed over, and does not stop the job.
  bool ignores_removals = false;
  /// Only the values of rows lead there, so nothing says that the incoming table's DDL concerns it.
  bool by_values_alone = false;
  bool chosen_by_event = false;

  [[nodiscard]] Recipe fate_of(const std::string& column) const { return fate ? fate(column) : Recipe{column}; }
};

/// The same for one version of that table.
struct Layout {
  TableFate destination;
  std::vector<Recipe> recipes;
  TablePtr table;
  /// Nothing differs but the names of tables.
  bool only_renamed = false;
  /// Nor do those.
  bool unchanged = false;

  /// A row whose table is unchanged keeps that very version, which the later stages have plans for.
  [[nodiscard]] const Table* table_for(const Change& row) const { return unchanged ? row.table : table.get(); }
};

/// What steps need to know of their job.
struct StepContext {
  bool from_queue = false;
  /// Each record is a row, with no envelope around it.
  bool bare_records = false;
  /// The sinks' foreign keys must repeat the source's cascades.
  bool needs_cascades = false;
  /// The sink knows which shards feed a table, and alters it once for all of them.
  bool sink_follows_shards = false;
};

/// One transform, for one thread. A table that it cannot take throws Unskippable; a row, a plain blocked Failure.
class Step {
 public:
  explicit Step(const StepContext& context) : context_(context) {}
  virtual ~Step() = default;

  [[nodiscard]] virtual std::vector<TableFate> destinations(const TableName& table) const = 0;
  [[nodiscard]] virtual std::vector<Layout> layouts(const Table& table) const = 0;
  /// Begins on a list of changes.
  virtual void start() = 0;
  /// Appends what a row's change becomes.
  virtual void apply(const Change& change, ChangeList& out) = 0;
  /// Sees each `ddl` and `truncate` first, and may throw.
  virtual void admit(const Change& /*statement*/) const {}
  /// Whether a queue's one record of DROP DATABASE goes on as it is. Throws if the sink would then be wrong either way.
  [[nodiscard]] virtual bool passes_drop_of(const std::string& /*database*/) const { return true; }
  virtual void check(std::span<const TablePtr> tables, Evidence evidence, Report& report) const = 0;

  /// Whether it chooses rows, or fills other columns, by that column's value.
  [[nodiscard]] virtual bool reads(const TableName& /*table*/, const std::string& /*column*/) const { return false; }
  /// Whether it only chooses rows.
  [[nodiscard]] virtual bool is_filter() const { return false; }
  /// Whether dead letters go through it too.
  [[nodiscard]] virtual bool edits_columns() const { return false; }
  [[nodiscard]] virtual bool hides_columns() const { return false; }
  /// The columns that it hides by name, in some table or other.
  [[nodiscard]] virtual std::vector<std::string> hidden_names() const { return {}; }
  /// The patterns of those tables.
  [[nodiscard]] virtual std::string hiding_places() const { return {}; }

  [[nodiscard]] const StepContext& context() const { return context_; }

 private:
  StepContext context_;
};

}  // namespace millrace
