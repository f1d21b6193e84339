#include "connectors/kafka/source/known_tables.h"

#include <algorithm>
#include <ranges>
#include <span>

namespace millrace {
namespace {

/// Of a table's versions, of the shapes of each, and of the owners that are searched.
constexpr size_t most_kept = 16;

TablePtr with_definition(const Table& decoded, const Table& defined) {
  if (!std::ranges::equal(decoded.columns, defined.columns, {}, &Column::name, &Column::name)) return nullptr;
  const auto table = std::make_shared<Table>(decoded);
  table->definition = defined.definition;
  if (!defined.key.empty()) table->key = defined.key;
  return table;
}

}  // namespace

void KnownTables::add(TablePtr table, uint64_t ordinal) {
  const std::scoped_lock lock(mutex_);
  std::deque<Version>& versions = versions_[table->name];
  if (versions.size() == most_kept) versions.pop_front();
  versions.push_back({ordinal, std::move(table)});
  any_ = true;
}

void KnownTables::complete(Change& change, ChangeList& list) {
  if (!any_) return;
  const std::scoped_lock lock(mutex_);
  const auto known = versions_.find(change.table->name);
  if (known == versions_.end()) return;
  auto newest_first = known->second | std::views::reverse;
  const auto version =
      std::ranges::find_if(newest_first, [&](const Version& each) { return each.from_ordinal <= change.ordinal; });
  if (version == newest_first.end()) return;
  auto& shapes = version->completed;
  auto shape = std::ranges::find(shapes, change.table, [](const auto& each) { return each.first.get(); });
  if (shape == shapes.end()) {
    if (shapes.size() == most_kept) shapes.clear();
    shape = shapes.emplace(change.table->shared_from_this(), with_definition(*change.table, *version->table)).first;
  }
  const TablePtr& table = shape->second;
  if (!table) return;
  change.table = table.get();
  const auto recent = std::span(list.owners).last(std::min(list.owners.size(), most_kept));
  if (std::ranges::none_of(recent, [&](const auto& owner) { return owner == table; })) list.owners.push_back(table);
}

void KnownTables::note_removal(const TableName& name, uint64_t ordinal) {
  const std::scoped_lock lock(mutex_);
  removals_[ordinal] = name;
}

void KnownTables::forget_removed(uint64_t ordinal) {
  const std::scoped_lock lock(mutex_);
  while (!removals_.empty() && removals_.begin()->first < ordinal) {
    const auto removal = removals_.extract(removals_.begin());
    const auto known = versions_.find(removal.mapped());
    if (known == versions_.end()) continue;
    std::erase_if(known->second, [&](const Version& each) { return each.from_ordinal < removal.key(); });
    if (known->second.empty()) versions_.erase(known);
  }
}

}  // namespace millrace
