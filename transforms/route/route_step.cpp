#include "transforms/route/route_step.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "codecs/binlog/cells.h"
#include "transforms/images.h"
#include "transforms/route/route_plan.h"
#include "transforms/step_plans.h"

namespace millrace {
namespace {

using Choices = std::vector<RouteChoice>;

constexpr std::string_view unmatched_remedy = "add a rule for it, or set unmatched = ignore or keep in Route";

Failure unmatched_record() {
  return {Fault::blocked, "no rule of Route matches the record", std::string(unmatched_remedy)};
}

class RouteStep final : public Step {
 public:
  RouteStep(std::shared_ptr<const RouteRules> rules, const StepContext& context)
      : Step(context), rules_(std::move(rules)), paths_(context) {}

  [[nodiscard]] std::vector<TableFate> destinations(const TableName& table) const override {
    const std::vector<const RouteRule*> candidates = rules_->candidates(table);
    std::vector<TableFate> all;
    for (const RouteRule* rule : candidates) {
      all.push_back(rules_->destination(table, rule));
      all.back().filtered = candidates.size() > 1 || (rule != nullptr && !rule->values.empty());
    }
    return all;
  }

  [[nodiscard]] std::vector<Layout> layouts(const Table& table) const override {
    std::vector<Layout> all;
    for (RouteChoice& choice : plan_routes(*rules_, table, *this)) all.push_back(std::move(choice.layout));
    return all;
  }

  void start() override {
    plans_.start();
    paths_.start();
  }

  void apply(const Change& change, ChangeList& out) override {
    Choices& choices =
        plans_.get(*change.table, out, [&](const Table& table) { return plan_routes(*rules_, table, *this); });
    paths_.begin(change);
    if (change.operation != Operation::update || choices.empty() || choices.front().tests.empty()) {
      add(change, choose(choices, change.after != nullptr ? change.after : change.before), out);
      return;
    }
    RouteChoice* const left = choose(choices, row_before(change));
    const Cell* const row = row_after(change, out.arena);
    RouteChoice* const entered = choose(choices, row);
    if (left == entered) {
      add(change, entered, out);
      return;
    }
    add(departure_of(change), left, out);
    if (entered != nullptr) add(arrival_of(change, row), entered, out);
  }

  void admit(const Change& statement) const override {
    if (rules_->unmatched != Unmatched::stop || statement.table->name.table.empty()) return;
    if (plan_routes(*rules_, *statement.table, *this).empty()) throw unmatched_record();
  }

  [[nodiscard]] bool passes_drop_of(const std::string& database) const override {
    // Such a sink knows which of its tables the database fills.
    if (context().sink_follows_shards) return true;
    if (!rules_->may_take_from(database)) return false;
    const RouteRule* const mover = rules_->mover_across(database);
    if (mover == nullptr || rules_->ignores_removals) return mover == nullptr;
    throw Failure(Fault::blocked,
                  fmt::format("a record drops the database {}, and the rule at {} may move tables into or out of it",
                              database, mover->place),
                  "remove what came from that database in the sinks yourself, then pass over this with `millrace "
                  "skip`; or set shard_removals = ignore in Route, and what the sinks have stays");
  }

  void check(std::span<const TablePtr> tables, Evidence evidence, Report& report) const override {
    std::set<const RouteRule*> used;
    std::map<TableName, std::set<TableName>> unmarked_feeders;
    for (const TablePtr& table : tables) {
      const Choices choices = plan_routes(*rules_, *table, *this);
      for (const RouteChoice& choice : choices) {
        used.insert(choice.rule);
        if (choice.constants.empty()) unmarked_feeders[choice.layout.table->name].insert(table->name);
      }
      if (!choices.empty() || rules_->unmatched != Unmatched::stop) continue;
      report.warn("Route", fmt::format("no rule matches {}, so a record of it stops the job", table->name.dotted()),
                  std::string(unmatched_remedy));
    }
    for (const RouteRule& rule : rules_->rules) {
      if (used.contains(&rule) || (evidence == Evidence::sample && tables.empty())) continue;
      const auto misses = rule.from.misses(tables);
      report.warn("Route", rule.place + ": the rule takes rows of no table so far",
                  misses.empty() ? "compare its conditions with the records, and with the rules before it"
                                 : misses.front().remedy());
    }
    for (const auto& [target, feeders] : unmarked_feeders) {
      if (feeders.size() < 2) continue;
      report.warn("Route",
                  fmt::format("{} tables merge into {}, where rows with one key would take each other's place",
                              feeders.size(), target.dotted()),
                  "add source_column to the rule, unless no key occurs in two of them");
    }
  }

  [[nodiscard]] bool reads(const TableName& table, const std::string& column) const override {
    return std::ranges::any_of(rules_->candidates(table),
                               [&](const RouteRule* rule) { return rule != nullptr && rule->reads(column); });
  }

 private:
  /// Null for a row that is ignored.
  RouteChoice* choose(Choices& choices, const Cell* row) {
    for (RouteChoice& choice : choices) {
      const auto holds = [&](RouteChoice::Test& test) { return paths_.holds(*test.condition, test.plan, row); };
      if (std::ranges::all_of(choice.tests, holds)) return &choice;
    }
    if (rules_->unmatched == Unmatched::stop) throw unmatched_record();
    return nullptr;
  }

  void add(const Change& change, RouteChoice* choice, ChangeList& out) {
    if (choice == nullptr) return;
    Change& routed = out.changes.emplace_back(change);
    routed.table = choice->layout.table_for(change);
    if (choice->projection.is_identity()) return;
    if (change.before != nullptr) routed.before = image(*choice, change.before, change.before, out.arena);
    if (change.after == nullptr) return;
    const bool merges = change.before != nullptr && !choice->extractions.empty();
    routed.after = image(*choice, change.after, merges ? row_after(change, out.arena) : change.after, out.arena);
  }

  /// Paths read `known`, which has what the other image tells of the row.
  const Cell* image(RouteChoice& choice, const Cell* row, const Cell* known, Arena& arena) {
    Cell* const cells = choice.projection.of(row, arena);
    for (const auto& [column, text] : choice.constants) {
      set_bytes(cells[column], CellKind::text, {text.data(), text.size() - simd_padding});
    }
    for (auto& [column, plan] : choice.extractions) cells[column] = paths_.value(plan, known, arena);
    return cells;
  }

  std::shared_ptr<const RouteRules> rules_;
  RowPaths paths_;
  StepPlans<Choices> plans_;
};

}  // namespace

std::unique_ptr<Step> make_route_step(std::shared_ptr<const RouteRules> rules, const StepContext& context) {
  return std::make_unique<RouteStep>(std::move(rules), context);
}

}  // namespace millrace
