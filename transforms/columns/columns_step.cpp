#include "transforms/columns/columns_step.h"

#include <algorithm>
#include <array>
#include <utility>

#include "codecs/binlog/cells.h"
#include "transforms/columns/hasher.h"
#include "transforms/layout.h"
#include "transforms/step_plans.h"

namespace millrace {
namespace {

bool has_value(const Cell& cell) {
  return cell.kind != CellKind::absent && cell.kind != CellKind::null;
}

class ColumnsStep final : public Step {
 public:
  ColumnsStep(std::shared_ptr<const ColumnRules> rules, const StepContext& context)
      : Step(context), rules_(std::move(rules)), hasher_(rules_->salt) {}

  [[nodiscard]] std::vector<TableFate> destinations(const TableName& table) const override {
    if (!rules_->tables.matches(table)) return {{table}};
    return {{table, [rules = rules_, table](const std::string& column) { return rules->fate_of(table, column); }}};
  }

  [[nodiscard]] std::vector<Layout> layouts(const Table& table) const override {
    TableFate destination = destinations(table.name).front();
    if (destination.fate) rules_->require_sound(table);
    std::vector<Recipe> recipes = recipes_of(table, destination);
    return {make_layout(table, std::move(destination), std::move(recipes), *this, rules_->key_of(table.name))};
  }

  void start() override {
    plans_.start();
    hidden_message_ = nullptr;
  }

  void apply(const Change& change, ChangeList& out) override {
    Plan& plan = plans_.get(*change.table, out, [&](const Table& table) { return plan_of(table); });
    // A queue need not tell of a new name, and only a delete may bring a part of the row.
    if (!plan.vouched_for && change.after != nullptr) {
      rules_->require_hidden_columns(*change.table);
      plan.vouched_for = true;
    }
    Change& edited = out.changes.emplace_back(change);
    edited.table = plan.layout.table_for(change);
    if (change.message != nullptr && plan.layout.destination.fate && hides_columns())
      edited.message = emptied(change, out.arena);
    if (plan.projection.is_identity()) return;
    if (change.before != nullptr) edited.before = image(plan, change, change.before, nullptr, out.arena);
    if (change.after != nullptr) edited.after = image(plan, change, change.after, edited.before, out.arena);
  }

  void admit(const Change& statement) const override {
    if (statement.statement == nullptr || statement.statement->effect != TableEffect::created) return;
    if (rules_->tables.names(statement.table->name)) rules_->require_hidden_columns(*statement.table);
  }

  void check(std::span<const TablePtr> tables, Evidence evidence, Report& report) const override {
    rules_->check(tables, evidence, report);
  }

  [[nodiscard]] bool edits_columns() const override { return true; }
  [[nodiscard]] bool hides_columns() const override {
    return !rules_->drop.empty() || !rules_->mask.empty() || !rules_->hash.empty() || !rules_->shapes.columns.empty();
  }
  [[nodiscard]] std::vector<std::string> hidden_names() const override { return rules_->hidden_names(); }
  [[nodiscard]] std::string hiding_places() const override { return rules_->tables.text(); }

 private:
  struct Hashed {
    uint32_t source;
    uint32_t column;
  };

  struct Plan {
    Layout layout;
    Projection projection;
    bool vouched_for;
    std::vector<uint32_t> masked;
    std::vector<Hashed> hashed;
  };

  [[nodiscard]] Plan plan_of(const Table& table) const {
    const Layout layout = layouts(table).front();
    Plan plan{layout, Projection(layout, table), !context().from_queue};
    for (uint32_t column = 0; column < layout.recipes.size(); ++column) {
      const Recipe& recipe = layout.recipes[column];
      if (recipe.fill == Fill::masked) plan.masked.push_back(column);
      if (recipe.fill == Fill::hashed) plan.hashed.push_back({recipe.source, column});
    }
    return plan;
  }

  /// `earlier` is what the change's `before` has become, whose hashes serve again.
  const Cell* image(const Plan& plan, const Change& change, const Cell* row, const Cell* earlier, Arena& arena) {
    static constexpr auto padded_mask = [] {
      std::array<char, mask_text.size() + simd_padding> text{};
      std::ranges::copy(mask_text, text.begin());
      return text;
    }();
    Cell* const cells = plan.projection.of(row, arena);
    for (const uint32_t column : plan.masked) {
      if (has_value(cells[column])) set_bytes(cells[column], CellKind::text, {padded_mask.data(), mask_text.size()});
    }
    for (const auto [source, column] : plan.hashed) {
      if (!has_value(row[source])) continue;
      const bool unchanged = earlier != nullptr && same_value(change.before[source], row[source]);
      cells[column] = unchanged ? earlier[column] : hasher_.hash(*change.table, row, source, arena);
    }
    return cells;
  }

  /// The record's place without its value, which has every column in clear.
  const Message* emptied(const Change& change, Arena& arena) {
    if (change.message != hidden_message_) {
      hidden_message_ = change.message;
      emptied_ = std::construct_at(arena.allocate<Message>(1), *change.message);
      emptied_->value = {};
    }
    return emptied_;
  }

  std::shared_ptr<const ColumnRules> rules_;
  Hasher hasher_;
  StepPlans<Plan> plans_;
  const Message* hidden_message_ = nullptr;
  Message* emptied_ = nullptr;
};

}  // namespace

std::unique_ptr<Step> make_columns_step(std::shared_ptr<const ColumnRules> rules, const StepContext& context) {
  return std::make_unique<ColumnsStep>(std::move(rules), context);
}

}  // namespace millrace
