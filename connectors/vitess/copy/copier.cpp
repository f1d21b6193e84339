#include "connectors/vitess/copy/copier.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "codecs/ddl/names.h"
#include "connectors/copy_log.h"
#include "model/crash_point.h"
#include "model/log.h"

namespace millrace::vitess {

Copier::Copier(Keyspace& keyspace, KeyspaceSchema& schema, const Entries& entries)
    : keyspace_(&keyspace), schema_(&schema), states_(entries) {}

void Copier::sift(const std::shared_ptr<const ShardRows>& plan, const RowList& rows,
                  const std::function<void(const RowList&)>& take) {
  const auto found = states_.unfinished().find(plan->table().name.table);
  if (found == states_.unfinished().end() || found->second.complete.contains(plan->shard())) {
    take(rows);
  } else if (const auto last = found->second.frontiers.find(plan->shard()); last != found->second.frontiers.end()) {
    frontiers_.try_emplace(plan.get(), *keyspace_, plan, last->second).first->second.sift(rows, take);
  }
}

void Copier::require_followable(const Alteration& alteration) const {
  for (const SchemaChange& change : alteration.changes) {
    const TableName& name = change.table->name;
    if (change.rows_changed.empty() || states_.automatic() || states_.unfinished().contains(name.table)) continue;
    throw Failure(
        Fault::blocked,
        fmt::format("{}: a statement changes rows without logging them: {}", name.dotted(), change.rows_changed),
        "copy the tables again with `millrace resnapshot`, or go on after it with `millrace state set`");
  }
}

void Copier::note(const Alteration& alteration) {
  std::set<std::string> due;
  std::set<std::string> gone;
  for (const SchemaChange& change : alteration.changes) {
    const std::string& table = change.table->name.table;
    const auto earlier = states_.unfinished().find(change.before ? change.before->name.table : table);
    const bool unfinished = earlier != states_.unfinished().end();
    if (!change.rows_changed.empty()) log_info(fmt::format("copying {} again: {}", table, change.rows_changed));
    // A frontier does not outlast a change of the key, or of the name.
    if (!change.rows_changed.empty() || (unfinished && change.effect == TableEffect::altered)) due.insert(table);
    if (unfinished && change.effect == TableEffect::removed) gone.insert(table);
    // Another table may take the name that this one gives up.
    if (unfinished && change.effect == TableEffect::altered && earlier->first != table) gone.insert(earlier->first);
  }
  for (const std::string& table : gone) states_.remove(table);
  for (const std::string& table : due) states_.start_over(table);
}

void Copier::note_reshard() {
  for (const auto& [table, state] : std::map(states_.unfinished())) states_.start_over(table);
}

std::optional<std::string> Copier::take_truncation() {
  for (const auto& [table, state] : states_.unfinished()) {
    if (!state.again) continue;
    std::string name = table;
    states_.put(name, {});
    return name;
  }
  return std::nullopt;
}

Vgtid Copier::begin_round(const Vgtid& now) {
  const auto has_begun = [](const auto& table) { return table.second.has_begun(); };
  const auto begun = std::ranges::find_if(states_.unfinished(), has_begun);
  const auto& [table, state] = begun != states_.unfinished().end() ? *begun : *states_.unfinished().begin();
  table_ = table;
  if (!state.has_begun() && setbacks_ == 0) log_info(fmt::format("copying {}.{}", keyspace_->name(), table));
  CopyState lacking = state;
  for (const auto& [shard, position] : now) {
    if (state.complete.contains(shard) || parts_.size() == keyspace_->config().copiers) continue;
    if (!schema_->definition(shard, table)) {
      lacking.complete.insert(shard);
      continue;
    }
    const auto last = state.frontiers.find(shard);
    parts_.push_back(
        std::make_unique<Part>(Part{{*keyspace_, shard, table, last == state.frontiers.end() ? "" : last->second}}));
  }
  if (lacking.complete.size() == now.size()) {
    states_.remove(table_);
  } else if (lacking.complete != state.complete) {
    states_.put(table_, std::move(lacking));
  }
  Vgtid positions;
  for (const auto& part : parts_) {
    part->snapshot.advance();
    positions[part->snapshot.shard] = part->snapshot.position;
  }
  return positions;
}

void Copier::reach_snapshots(const Vgtid& now) {
  for (const auto& part : parts_) {
    Snapshot& snapshot = part->snapshot;
    if (!includes(snapshot.position, now.at(snapshot.shard))) {
      throw Setback("the tablet that took its snapshot is behind the one that streams", "set tablet-type = MASTER");
    }
    const DefinitionPtr definition = schema_->definition(snapshot.shard, table_);
    if (!definition ||
        !std::ranges::equal(snapshot.fields.fields, definition->columns, same_name, &Field::name, &Column::name)) {
      throw Setback("the tablet copies other columns than the table has", "run `vtctldclient ReloadSchemaKeyspace`");
    }
    part->plan =
        schema_->plan(snapshot.shard, {keyspace_->name(), table_}, snapshot.fields, Origin::copy, snapshot.position);
    if (snapshot.count == 0 || rounded_columns(*definition).empty()) continue;
    part->floats.emplace(*keyspace_, part->plan, snapshot).read_changes(*schema_, snapshot);
  }
}

bool Copier::deliver(Batch& batch, const Vgtid& now) {
  if (parts_.empty()) return false;
  Part& part = *parts_.front();
  Snapshot& snapshot = part.snapshot;
  if (std::exchange(part.spent, true)) snapshot.advance();
  if (part.floats) part.floats->mend(snapshot);
  if (snapshot.count > 0) {
    const auto size = static_cast<uint32_t>(snapshot.rows.size());
    batch.runs.push_back({part.plan.get(), batch.raw.size(), size, snapshot.count, 0, Operation::read});
    batch.raw.append(snapshot.rows.view());
    batch.decoders.push_back(part.plan);
    batch.weight += part.plan->weight(size, snapshot.count, Operation::read);
  }
  record(snapshot, part.plan->table(), now);
  crash_point("vitess.after_chunk");
  if (!snapshot.complete) parts_.push_back(std::move(parts_.front()));
  parts_.pop_front();
  return !parts_.empty();
}

void Copier::record(const Snapshot& snapshot, const Table& table, const Vgtid& now) {
  const bool resumable = copies_in_parts(*table.definition);
  CopyState state = states_.unfinished().at(table_);
  state.secret = keyspace_->config().hidden_keys.hides_any(table.shared_from_this(), table.key);
  state.rows += snapshot.count;
  if (snapshot.complete) {
    state.complete.insert(snapshot.shard);
    state.frontiers.erase(snapshot.shard);
    midway_.erase(snapshot.shard);
  } else if (resumable) {
    state.frontiers[snapshot.shard] = snapshot.last_key;
  } else {
    midway_.insert(snapshot.shard);
  }
  state.again = !midway_.empty();
  if (snapshot.complete || resumable) setbacks_ = 0;
  frontiers_.clear();
  if (state.complete.size() < now.size()) {
    states_.put(table_, std::move(state));
  } else {
    log_copied(keyspace_->name() + '.' + table_, state.rows, states_.unfinished().size() - 1);
    states_.remove(table_);
  }
}

void Copier::give_up(const Setback& setback) {
  constexpr int most_setbacks = 10;
  drop_round();
  if (++setbacks_ == most_setbacks) throw setback.at(fmt::format("cannot copy {}.{}", keyspace_->name(), table_));
  std::this_thread::sleep_for(std::chrono::milliseconds(50) * setbacks_);
}

void Copier::drop_round() {
  parts_.clear();
  midway_.clear();
}

void Copier::report(Progress& progress) {
  add_changes(progress.entries, states_.take_changes());
  if (!active()) return;
  const auto found = states_.unfinished().find(table_);
  progress.copy = {.tables_left = states_.unfinished().size()};
  if (found == states_.unfinished().end()) return;
  progress.copy->table = keyspace_->name() + '.' + table_;
  progress.copy->rows = found->second.rows;
}

}  // namespace millrace::vitess
