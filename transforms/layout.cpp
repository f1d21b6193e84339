#include "transforms/layout.h"

#include <algorithm>
#include <map>
#include <utility>

#include "codecs/ddl/names.h"
#include "state/sifting_mapper.h"
#include "transforms/definition_fitter.h"
#include "transforms/table_patterns.h"

namespace millrace {
namespace {

Column column_for(const Recipe& recipe, const Table& table) {
  Column column = recipe.fill == Fill::copied ? table.columns[recipe.source] : Column(made_column(recipe, table));
  column.name = recipe.name;
  return column;
}

void require_distinct_names(const Table& table, const std::vector<Recipe>& recipes) {
  std::map<std::string, const Recipe*> seen;
  // A document may have members that differ only in case.
  const auto is_old = [&](const Recipe& recipe) {
    return recipe.source != Outlet::computed && table.columns[recipe.source].name == recipe.name;
  };
  for (const Recipe& recipe : recipes) {
    const auto [other, fresh] = seen.try_emplace(folded_name(recipe.name), &recipe);
    if (fresh || (is_old(recipe) && is_old(*other->second))) continue;
    refuse_table(table.name, "two columns would have the name " + recipe.name,
                 "choose another name in rename, columns or source_column");
  }
}

/// Empty unless every column of the key is still there.
std::vector<uint32_t> carried_key(const Table& table, const std::vector<Recipe>& recipes) {
  std::vector<uint32_t> key;
  for (const uint32_t column : table.key) {
    const auto recipe = std::ranges::find(recipes, column, &Recipe::source);
    if (recipe == recipes.end()) return {};
    key.push_back(static_cast<uint32_t>(recipe - recipes.begin()));
  }
  return key;
}

std::vector<uint32_t> named_key(const Table& made, const std::vector<std::string>& names, const TableName& incoming) {
  std::vector<uint32_t> key;
  for (const std::string& name : names) {
    const auto column = find_column(made, name);
    if (!column) {
      refuse_table(incoming, "the key needs the column " + name + ", which is missing or left out",
                   "correct the rule's key, primaryKeys, message.key.columns, or the list of columns to leave out");
    }
    key.push_back(*column);
  }
  return key;
}

bool same_shape(const Table& left, const Table& right) {
  const bool same_definition =
      left.definition && right.definition ? *left.definition == *right.definition : left.definition == right.definition;
  return left.name == right.name && left.columns == right.columns && left.key == right.key && same_definition;
}

}  // namespace

void refuse_table(const TableName& table, const std::string& cause, std::string remedy) {
  throw Unskippable(Failure(Fault::blocked, table.dotted() + ": " + cause, std::move(remedy)));
}

std::vector<Recipe> recipes_of(const Table& table, const TableFate& destination) {
  std::vector<Recipe> recipes;
  for (uint32_t column = 0; column < table.columns.size(); ++column) {
    Recipe recipe = destination.fate_of(table.columns[column].name);
    recipe.source = column;
    if (recipe.fill != Fill::dropped && recipe.fill != Fill::unused) recipes.push_back(std::move(recipe));
  }
  return recipes;
}

Layout make_layout(const Table& table, TableFate destination, std::vector<Recipe> recipes, const Step& step,
                   const std::vector<std::string>& key) {
  const TablePtr incoming = table.shared_from_this();
  const bool has_parents = table.definition && !table.definition->foreign_keys.empty();
  const bool keeps_names = !has_parents && destination.table == table.name;
  const TablePtr renamed = keeps_names ? incoming : with_names(table, naming_for(step, table.name, destination));
  if (!has_parents && !destination.fate && !destination.shared && key.empty()) {
    return {std::move(destination), std::move(recipes), renamed, true, keeps_names};
  }
  const auto made = std::make_shared<Table>(*renamed);
  if (!made->origin) made->origin = incoming;
  if (!table.columns.empty() || !recipes.empty()) {
    if (!destination.source_column.empty()) recipes.push_back({destination.source_column, Fill::shard});
    require_distinct_names(table, recipes);
    made->columns.clear();
    for (const Recipe& recipe : recipes) made->columns.push_back(column_for(recipe, table));
    made->key = key.empty() ? carried_key(table, recipes) : named_key(*made, key, table.name);
    const auto last = static_cast<uint32_t>(recipes.size() - 1);
    if (!destination.source_column.empty() && !made->key.empty() && std::ranges::count(made->key, last) == 0) {
      made->key.push_back(last);
    }
  }
  Layout layout{std::move(destination), std::move(recipes), made};
  if (table.definition) made->definition = fitted_definition(table, layout, step, !key.empty());
  const bool same_cells = Projection(layout, table).is_identity();
  layout.only_renamed = same_cells && same_shape(*made, *renamed);
  layout.unchanged = same_cells && same_shape(*made, table);
  if (layout.unchanged) layout.table = incoming;
  return layout;
}

std::optional<TableFate> sole_destination(const Step& step, const TableName& table) {
  std::vector<TableFate> all = step.destinations(table);
  if (all.size() != 1 || all.front().filtered || all.front().shared) return std::nullopt;
  return std::move(all.front());
}

TableNaming naming_for(const Step& step, const TableName& table, const TableFate& destination) {
  return [&step, table, target = destination.table](const TableName& name) {
    if (name == table) return target;
    const auto sole = sole_destination(step, name);
    return sole ? sole->table : name;
  };
}

Projection::Projection(const Layout& layout, const Table& incoming)
    : width_(layout.recipes.size()), identity_(width_ == incoming.columns.size()) {
  for (uint32_t column = 0; column < width_; ++column) {
    const Recipe& recipe = layout.recipes[column];
    identity_ = identity_ && recipe.fill == Fill::copied && recipe.source == column;
    if (recipe.source == Outlet::computed) continue;
    Stretch* const last = stretches_.empty() ? nullptr : &stretches_.back();
    if (last != nullptr && last->from + last->count == recipe.source && last->to + last->count == column) {
      ++last->count;
    } else {
      stretches_.push_back({recipe.source, column, 1});
    }
  }
}

Cell* Projection::of(const Cell* row, Arena& arena) const {
  // One more, so that a row without columns is still a row.
  Cell* const cells = arena.allocate<Cell>(width_ + 1);
  for (const Stretch& stretch : stretches_) std::copy_n(row + stretch.from, stretch.count, cells + stretch.to);
  return cells;
}

}  // namespace millrace
