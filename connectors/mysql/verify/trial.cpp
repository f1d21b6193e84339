#include "connectors/mysql/verify/trial.h"

#include <algorithm>

#include "codecs/ddl/schema_change.h"
#include "model/dead_letter.h"

namespace millrace {
namespace {

const Mark& earliest_base(const std::vector<Suspect>& suspects) {
  const auto place = [](const Suspect& each) -> const BinlogOffset& { return each.reading->standing.base_place; };
  return *std::ranges::min_element(suspects, {}, place)->reading->standing.base;
}

/// `added` is 1 for a row that the change adds, and -1 for one that it removes.
void follow_keyless(Suspect& suspect, int64_t added, const BinlogOffset& place) {
  const Reading& reading = *suspect.reading;
  if (place >= reading.view_high) return;
  if (place < reading.view_low) {
    suspect.surplus += added;
  } else {
    ++(added > 0 ? suspect.maybe_added : suspect.maybe_removed);
  }
}

}  // namespace

Trial::Trial(const Replication& replication, MysqlServer& source, std::vector<Suspect>& suspects, bool keeps_whole_rows)
    : replication_(&replication),
      keeps_whole_rows_(keeps_whole_rows),
      pending_(replication.source, source, earliest_base(suspects)),
      mapper_(replication.make_mapper()) {
  for (Suspect& suspect : suspects) {
    const TablePair& pair = suspect.pair();
    const auto [entry, is_new] = watched_.try_emplace(pair.name(), Watched{&pair});
    Watched* const watched = &entry->second;
    if (suspect.is_a_row()) watched->suspects[suspect.identity] = &suspect;
    if (!is_new) continue;
    for (const TableName& name : pair.blank.sources) interests_[name].rows.push_back(watched);
    for (const TableName& name : pair.cascades_deletes_of) interests_[name].deletes.push_back(watched);
    for (const TableName& name : pair.cascades_updates_of) interests_[name].updates.push_back(watched);
  }
}

void Trial::catch_up() {
  pending_.read_on([this](Batch& batch) {
    read(batch);
    return true;
  });
}

void Trial::read(Batch& batch) {
  std::erase_if(batch.runs, [&](const Run& run) { return !note_run(batch, run); });
  batch.tables.clear();
  batch.decode();
  std::erase_if(batch.decoded.changes, [&](const Change& change) {
    if (change.operation != Operation::ddl && change.operation != Operation::truncate) return false;
    overtake(change.table->name, place_of(batch, change.ordinal));
    return true;
  });
  mapper_->map(batch);
  for (const Rejection& rejection : batch.rejections) {
    const DeadLetter* const letter = rejection.failure.letter();
    const TableName name = batch.run_with(rejection.ordinal()).decoder->table_name();
    overtake(name.table.empty() && letter != nullptr ? letter->table : name, place_of(batch, rejection.ordinal()));
  }
  for (const Change& change : batch.decoded.changes) follow(batch, change);
}

bool Trial::note_run(const Batch& batch, const Run& run) {
  const TableName name = run.decoder->table_name();
  // Statements and refusals tell their tables only when they are decoded.
  if (name.table.empty()) return true;
  const auto found = interests_.find(name);
  if (found == interests_.end()) return false;
  const Interest& interest = found->second;
  if (run.operation != Operation::insert && !run.skips_foreign_keys) {
    for (Watched* child : run.operation == Operation::remove ? interest.deletes : interest.updates)
      child->cascade_at = place_of(batch, run.first_ordinal);
  }
  return !interest.rows.empty();
}

void Trial::overtake(const TableName& source, const BinlogOffset& place) {
  const std::optional at(place);
  if (source.table.empty()) {
    for (auto& [name, watched] : watched_) watched.overtaken_at = std::max(watched.overtaken_at, at);
  } else if (const auto found = interests_.find(source); found != interests_.end()) {
    for (Watched* watched : found->second.rows) watched->overtaken_at = std::max(watched->overtaken_at, at);
  }
}

void Trial::follow(const Batch& batch, const Change& change) {
  Arrival& arrival = arrivals_.get(*change.table, [&](const Table& table) {
    const auto found = watched_.find(replication_->target->names.of(table.name));
    if (found == watched_.end() || found->second.suspects.empty()) return Arrival();
    return Arrival{&found->second, RowPrinter(*found->second.pair, table)};
  });
  if (arrival.watched == nullptr) return;
  Watched& watched = *arrival.watched;
  RowPrinter& printer = *arrival.printer;
  const auto left = change.before != nullptr ? printer.identity(change.before) : std::nullopt;
  const auto entered = change.after != nullptr ? printer.identity(change.after, change.before) : std::nullopt;
  if ((change.before != nullptr && !left) || (change.after != nullptr && !entered)) {
    watched.blurred_at = place_of(batch, change.ordinal);
    return;
  }
  if (left) tell(arrival, *left, {change.before, left == entered ? change.after : nullptr}, batch, change.ordinal);
  if (entered && left != entered) tell(arrival, *entered, {nullptr, change.after}, batch, change.ordinal);
}

void Trial::tell(Arrival& arrival, const Digest& identity, std::pair<const Cell*, const Cell*> images,
                 const Batch& batch, uint64_t ordinal) const {
  const auto found = arrival.watched->suspects.find(identity);
  if (found == arrival.watched->suspects.end()) return;
  Suspect& suspect = *found->second;
  const BinlogOffset place = place_of(batch, ordinal);
  if (place < suspect.reading->standing.position.place) return;
  const auto [before, after] = images;
  if (!suspect.pair().key.empty()) {
    follow_keyed(suspect, before, after, place, *arrival.printer);
  } else if (before == nullptr || after == nullptr) {
    follow_keyless(suspect, after != nullptr ? 1 : -1, place);
  }
  if (!suspect.first_change) suspect.first_change = place;
}

void Trial::follow_keyed(Suspect& suspect, const Cell* before, const Cell* after, const BinlogOffset& place,
                         RowPrinter& printer) const {
  if (after == nullptr) suspect.removed_at = place;
  const auto compare_with = [&](const Cell* state) {
    const std::optional<Digest> digest = state != nullptr ? printer.digest(state) : std::nullopt;
    if (state != nullptr && !digest) {
      suspect.blurred_at = place;
    } else if (digest == (suspect.target ? std::optional(suspect.target->digest) : std::nullopt)) {
      suspect.explained = true;
    }
  };
  if (!suspect.first_change) compare_with(before);
  if (!suspect.reading->is_exact()) compare_with(after);
  if (suspect.first_change || suspect.explained || suspect.blurred_at) return;
  suspect.source.reset();
  if (before != nullptr) suspect.source = {suspect.identity, {}, printer.keep(before, keeps_whole_rows_)};
}

Ruling Trial::ruling(const Suspect& suspect) const {
  const Watched& watched = watched_.at(suspect.pair().name());
  const auto is_due = [&](const std::optional<BinlogOffset>& place) {
    return place && *place >= suspect.reading->standing.position.place;
  };
  // A statement that has just been applied may have set off a new copy.
  if (watched.overtaken_at >= suspect.reading->standing.base_place) return {Ruling::overtaken, watched.overtaken_at};
  if (!suspect.is_a_row()) return {Ruling::flawed};
  if (suspect.explained || suspect.copies() == 0) return {Ruling::behind};
  if (suspect.blurred_at || is_due(watched.blurred_at))
    return {Ruling::unclear, std::max(suspect.blurred_at, watched.blurred_at)};
  if (is_due(watched.cascade_at)) return {Ruling::likely, watched.cascade_at};
  return {suspect.reading->source_was_ahead ? Ruling::flawed : Ruling::likely};
}

}  // namespace millrace
