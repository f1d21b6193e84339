#include "transforms/where.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "codecs/ddl/names.h"
#include "transforms/expression/comparisons.h"
#include "transforms/images.h"
#include "transforms/layout.h"
#include "transforms/step_plans.h"

namespace millrace {
namespace {

class WhereStep final : public Step {
 public:
  WhereStep(std::shared_ptr<const WhereRules> rules, const StepContext& context)
      : Step(context), rules_(std::move(rules)), predicate_(rules_->check, Unlogged::failure) {}

  [[nodiscard]] std::vector<TableFate> destinations(const TableName& table) const override {
    return {{.table = table, .filtered = rules_->tables.matches(table)}};
  }

  [[nodiscard]] std::vector<Layout> layouts(const Table& table) const override {
    TableFate destination = destinations(table.name).front();
    if (!context().from_queue && !table.columns.empty() && rules_->tables.names(table.name)) require_columns(table);
    std::vector<Recipe> recipes = recipes_of(table, destination);
    return {make_layout(table, std::move(destination), std::move(recipes), *this)};
  }

  void start() override { plans_.start(); }

  void apply(const Change& change, ChangeList& out) override {
    const Layout& layout = plans_.get(*change.table, out, [&](const Table& table) { return layouts(table).front(); });
    if (!layout.destination.filtered) {
      out.changes.push_back(change);
    } else if (change.operation != Operation::update) {
      if (!holds(change, change.after != nullptr ? change.after : change.before)) return;
      out.changes.push_back(change);
    } else if (!add_update(change, out)) {
      return;
    }
    out.changes.back().table = layout.table_for(change);
  }

  void check(std::span<const TablePtr> tables, Evidence evidence, Report& report) const override {
    for (const TablePatterns::Miss& miss : rules_->tables.misses(tables)) {
      report.warn("Where", fmt::format("{}: {} matches no table so far", rules_->place, miss.pattern), miss.remedy());
    }
    const auto concerns = [&](const TablePtr& table) { return rules_->tables.matches(table->name); };
    const auto first = std::ranges::find_if(tables, concerns);
    if (first == tables.end()) return;
    const auto complain = [&](const std::string& detail, const std::string& remedy) {
      if (evidence == Evidence::sample) {
        report.warn("Where", rules_->place + ": " + detail, remedy);
      } else {
        report.fail("Where", rules_->place + ": " + detail, remedy);
      }
    };
    for (const Comparison& comparison : comparisons_in(rules_->check.root())) {
      if (const std::string remedy = correction_for(comparison, tables); !remedy.empty())
        complain(fmt::format("this.{} is compared with a value that it can never have", comparison.column), remedy);
    }
    for (const std::string& name : rules_->check.columns()) {
      const auto has_it = [&](const TablePtr& table) { return concerns(table) && has_column(*table, name); };
      if (std::ranges::none_of(tables, has_it))
        complain("none of its tables has the column " + name, remedy_for(**first, name));
    }
  }

  [[nodiscard]] bool reads(const TableName& table, const std::string& column) const override {
    return rules_->tables.matches(table) && contains_name(rules_->check.columns(), column);
  }

  [[nodiscard]] bool is_filter() const override { return true; }

 private:
  static std::string remedy_for(const Table& table, const std::string& name) {
    const std::string nearest = nearest_column(table, name);
    return nearest.empty() ? "name the column as the transform before does" : "did you mean this." + nearest + '?';
  }

  /// Empty if the comparison suits the column of any of its tables.
  [[nodiscard]] std::string correction_for(const Comparison& comparison, std::span<const TablePtr> tables) const {
    std::string correction;
    for (const TablePtr& table : tables) {
      const auto column = std::ranges::find(table->columns, comparison.column, &Column::name);
      if (column == table->columns.end() || !rules_->tables.matches(table->name)) continue;
      correction = comparison.correction(*column);
      if (correction.empty()) break;
    }
    return correction;
  }

  /// A column that has gone would read as null, and so pass or stop every row.
  void require_columns(const Table& table) const {
    for (const std::string& name : rules_->check.columns()) {
      if (has_column(table, name)) continue;
      refuse_table(table.name, fmt::format("it has no column {}, which the Where at {} reads", name, rules_->place),
                   remedy_for(table, name));
    }
  }

  /// False if the row passes neither before nor after.
  bool add_update(const Change& update, ChangeList& out) {
    const bool passed = holds(update, row_before(update));
    const Cell* const row = row_after(update, out.arena);
    if (holds(update, row)) {
      out.changes.push_back(passed ? update : arrival_of(update, row));
      return true;
    }
    if (passed) out.changes.push_back(departure_of(update));
    return passed;
  }

  bool holds(const Change& change, const Cell* row) {
    try {
      return predicate_.holds_of(change, row);
    } catch (const Failure& failure) {
      throw failure.at("Where at " + rules_->place);
    }
  }

  std::shared_ptr<const WhereRules> rules_;
  Predicate predicate_;
  StepPlans<Layout> plans_;
};

}  // namespace

std::unique_ptr<Step> make_where_step(std::shared_ptr<const WhereRules> rules, const StepContext& context) {
  return std::make_unique<WhereStep>(std::move(rules), context);
}

}  // namespace millrace
