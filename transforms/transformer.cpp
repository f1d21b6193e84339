#include "transforms/transformer.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "state/digest.h"
#include "state/sifting_mapper.h"
#include "transforms/statements/leak_guard.h"
#include "transforms/statements/restater.h"
#include "transforms/step.h"

namespace millrace {
namespace {

Outlet followed_by(const Outlet& outlet, const Layout& layout) {
  const TableFate& destination = layout.destination;
  Outlet next{.table = layout.table,
              .filtered = outlet.filtered || destination.filtered,
              .shared = outlet.shared || destination.shared,
              .source_column = destination.source_column,
              .chosen_by_event = outlet.chosen_by_event || destination.chosen_by_event};
  for (const Recipe& recipe : layout.recipes) {
    const bool copied = recipe.fill == Fill::copied;
    next.sources.push_back(copied ? outlet.sources[recipe.source] : Outlet::computed);
    next.secret.push_back(copied ? outlet.secret[recipe.source] : hides(recipe.fill));
    next.from_event.push_back(recipe.source == Outlet::computed ? recipe.from_event : outlet.from_event[recipe.source]);
    if (copied && next.source_column.empty() && outlet.table->columns[recipe.source].name == outlet.source_column) {
      next.source_column = recipe.name;
    }
  }
  return next;
}

std::vector<TablePtr> tables_after(const Step& step, std::span<const TablePtr> tables) {
  std::vector<TablePtr> made;
  for (const TablePtr& table : tables) {
    for (const Layout& layout : step.layouts(*table)) made.push_back(layout.table);
  }
  return made;
}

}  // namespace

Transformer::Transformer(const TransformRules& rules) : from_queue_(rules.from_queue) {
  for (const auto& make : rules.steps) {
    steps_.push_back(make());
    hides_ = hides_ || steps_.back()->hides_columns();
  }
}

Transformer::Transformer(Transformer&& other) noexcept = default;
Transformer::~Transformer() = default;

std::vector<Outlet> Transformer::outlets_of(const TablePtr& table) const {
  std::vector<Outlet> outlets{{.table = table, .secret = std::vector<bool>(table->columns.size())}};
  outlets.front().from_event.resize(table->columns.size());
  for (uint32_t column = 0; column < table->columns.size(); ++column) outlets.front().sources.push_back(column);
  for (const auto& step : steps_) {
    for (const Outlet& outlet : std::exchange(outlets, {})) {
      for (const Layout& layout : step->layouts(*outlet.table)) outlets.push_back(followed_by(outlet, layout));
    }
  }
  return outlets;
}

std::vector<TablePtr> Transformer::tables_of(std::span<const TablePtr> tables) const {
  std::vector<TablePtr> made(tables.begin(), tables.end());
  for (const auto& step : steps_) made = tables_after(*step, made);
  return made;
}

void Transformer::apply(ChangeList& list) {
  for (const Change& change : hides_ ? list.changes : std::span<Change>()) {
    if (change.operation == Operation::ddl) guard(change);
  }
  for (const auto& step : steps_) {
    std::swap(input_, list.changes);
    list.changes.clear();
    step->start();
    for (const Change& change : input_) apply_step(*step, change, list);
  }
}

void Transformer::apply_step(Step& step, const Change& change, ChangeList& out) const {
  try {
    if (is_statement(change.operation)) [[unlikely]] {
      restate(change, step, out);
    } else {
      step.apply(change, out);
    }
  } catch (const Unskippable& failure) {
    // In a queue, one odd record is a table of its own.
    if (from_queue_) throw failure.blaming(change.ordinal);
    throw Unskippable(failure.blaming(change.ordinal));
  } catch (const Failure& failure) {
    const Table& source = change.table->origin ? *change.table->origin : *change.table;
    throw failure.at(source.name.dotted()).blaming(change.ordinal);
  }
}

bool Transformer::conceal(Change& change, ChangeList& owner) {
  if (change.operation == Operation::truncate) return true;
  const size_t kept = owner.changes.size();
  Change passed = change;
  for (size_t i = 0; i < steps_.size(); ++i) {
    Step& step = *steps_[i];
    if (step.is_filter()) continue;
    const auto rest = std::span(steps_).subspan(i);
    const bool concerned = step.edits_columns() && step.destinations(passed.table->name).front().fate;
    try {
      step.start();
      apply_step(step, passed, owner);
    } catch (const Failure&) {
      owner.changes.resize(kept);
    }
    const bool followed = owner.changes.size() == kept + 1 && owner.changes.back().operation == passed.operation;
    if (followed) passed = owner.changes.back();
    owner.changes.resize(kept);
    if (!followed) return std::ranges::none_of(rest, [](const auto& later) { return later->hides_columns(); });
    if (concerned) change = passed;
  }
  return true;
}

void Transformer::guard(const Change& ddl) const {
  try {
    if (hides_) guard_hidden_columns(ddl, steps_);
  } catch (const Unskippable& failure) {
    throw Unskippable(failure.blaming(ddl.ordinal));
  } catch (const Failure& failure) {
    throw failure.blaming(ddl.ordinal);
  }
}

void Transformer::check(std::span<const TablePtr> tables, Evidence evidence, Report& report) const {
  report.attempt("transforms", [&] {
    std::vector<TablePtr> current(tables.begin(), tables.end());
    for (const auto& step : steps_) {
      step->check(current, evidence, report);
      current = tables_after(*step, current);
    }
    std::set<TableName> names;
    for (const TablePtr& table : current) names.insert(table->name);
    return fmt::format("tables before them: {}; after them: {}", tables.size(), names.size());
  });
}

std::string Transformer::hidden_digest() const {
  std::string text;
  for (const auto& step : steps_) {
    text += step->hiding_places() + '\n';
    for (const std::string& name : step->hidden_names()) text += name + '\0';
  }
  return digest(text);
}

}  // namespace millrace
