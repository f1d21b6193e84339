#include "state/table_meter.h"

#include <algorithm>
#include <array>
#include <utility>

namespace millrace {
namespace {

/// The entry by which a source remembers that it copies every table that it comes to capture.
constexpr const char* copies_all_key = "copy";

}  // namespace

TableMeter::Id TableMeter::id_of(const TableName& name) {
  return name.table.empty() ? 0 : counts_->id_of(name.database.empty() ? name.table : name.dotted());
}

TableMeter::Id TableMeter::id_of(const Table& table) {
  if (const auto found = versions_.find(&table); found != versions_.end()) return found->second.id;
  if (versions_.size() > TableCounts::most_tables) versions_.clear();
  const Id id = id_of(table.origin ? table.origin->name : table.name);
  versions_[&table] = {table.weak_from_this(), id};
  return id;
}

TableCounts::Addition& TableMeter::pending_for(Id table) {
  if (table >= places_.size()) places_.resize(table + 1);
  if (places_[table] == 0) {
    pending_.push_back({table});
    places_[table] = static_cast<uint32_t>(pending_.size());
  }
  return pending_[places_[table] - 1];
}

void TableMeter::count(const Batch& batch, Tally& tally) {
  const std::vector<Change>& changes = batch.decoded.changes;
  auto run = batch.runs.begin();
  for (auto first = changes.begin(); first != changes.end();) {
    const auto end = std::find_if(first + 1, changes.end(), [&](const Change& change) {
      return change.table != first->table || change.operation != first->operation;
    });
    TableCounts::Addition& pending = pending_for(id_of(*first->table));
    pending.tally.rows += end - first;
    if (first->operation == Operation::read) pending.copied_rows += end - first;
    tally.changes[static_cast<size_t>(first->operation)] += end - first;
    for (; run != batch.runs.end() && run->first_ordinal <= (end - 1)->ordinal; ++run) {
      // A transform may have left nothing of the runs before.
      if (run->first_ordinal + run->count - run->skip > first->ordinal) pending.tally.bytes += run->size;
    }
    first = end;
  }
  for (const TablePtr& table : batch.tables) announced_.push_back(id_of(*table));
  const std::optional<CopyProgress>& copy = batch.progress.copy;
  copying_ = copying_ || copy;
  if (copy && copy->estimated_rows > 0) counts_->note_estimate(counts_->id_of(copy->table), copy->estimated_rows);
}

void TableMeter::note_error(const Batch& batch, const Rejection& rejection, bool stops) {
  const Id table = rejection.change ? id_of(*rejection.change->table)
                                    : id_of(batch.run_with(rejection.ordinal()).decoder->table_name());
  if (stops) {
    counts_->add(std::array{TableCounts::Addition{table, {.errors = 1}}});
  } else {
    ++pending_for(table).tally.errors;
  }
}

void TableMeter::commit(const EntryChanges& entries) {
  counts_->add(pending_);
  if (source_ != nullptr) follow_copy(entries);
  for (const TableCounts::Addition& addition : pending_) places_[addition.table] = 0;
  pending_.clear();
  announced_.clear();
}

void TableMeter::follow_copy(const EntryChanges& entries) {
  const Entries* const start = std::exchange(start_, nullptr);
  copies_all_ = copies_all_ || entries.contains(copies_all_key) || (start && start->contains(copies_all_key));
  if (copies_all_) {
    for (const Id table : announced_) counts_->note_copy(table, CopyPhase::done);
  }
  if (!std::exchange(copying_, false) && unfinished_.empty()) return;
  if (start != nullptr) {
    for (const auto& [key, value] : *start) follow_entry(key, value);
  }
  for (const auto& [key, value] : entries) follow_entry(key, value);
}

/// Only the source can read an entry, so it is asked about each by itself.
void TableMeter::follow_entry(const std::string& key, const std::optional<std::string>& value) {
  const auto tables = source_->unfinished_copies({.entries = value ? Entries{{key, *value}} : Entries()});
  if (!tables.empty()) {
    const auto& [name, rows] = tables.front();
    unfinished_[key] = counts_->id_of(name);
    counts_->note_copy(unfinished_[key], rows > 0 ? CopyPhase::copying : CopyPhase::waiting, rows);
  } else if (const auto ended = unfinished_.extract(key)) {
    counts_->note_copy(ended.mapped(), CopyPhase::done);
  }
}

}  // namespace millrace
