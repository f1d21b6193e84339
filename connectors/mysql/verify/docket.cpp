#include "connectors/mysql/verify/docket.h"

#include <utility>

#include "connectors/mysql/verify/mender.h"

namespace millrace {
namespace {

constexpr size_t most_waiting_bytes = size_t{32} << 20;
constexpr size_t most_doubts = 500'000;

size_t bytes_of(const std::optional<PiledRow>& row) {
  return row ? row->row.bytes.size() : 0;
}

/// Stays the same as long as the target does.
Digest fingerprint(const Suspect& suspect) {
  if (suspect.pair().key.empty()) return {static_cast<uint64_t>(suspect.flaw()), 0};
  return suspect.target ? suspect.target->digest : Digest();
}

}  // namespace

void Docket::update(const std::function<void()>& change) {
  const std::scoped_lock lock(mutex_);
  change();
}

void Docket::add(Suspect suspect) {
  const std::scoped_lock lock(mutex_);
  TableCase& table = *suspect.reading->table;
  if (!table.earlier_doubts.empty() && !table.earlier_doubts.contains(suspect.identity)) return;
  if (!suspect.reading->standing.obstacle.empty()) {
    table.verdict.obstacle = suspect.reading->standing.obstacle;
    if (!suspect.is_a_row()) table.verdict.lacks.clear();
    return;
  }
  if (suspect.reading->standing.is_copying(table.verdict.sources)) {
    table.setback = "the job is copying it again";
    return;
  }
  waiting_bytes_ += sizeof suspect + bytes_of(suspect.source) + bytes_of(suspect.target);
  waiting_.push_back(std::move(suspect));
  if (waiting_bytes_ < most_waiting_bytes) return;
  waiting_bytes_ = 0;
  try_all(std::exchange(waiting_, {}));
}

void Docket::clear() {
  const std::scoped_lock lock(mutex_);
  waiting_bytes_ = 0;
  if (!waiting_.empty()) try_all(std::exchange(waiting_, {}));
}

void Docket::try_all(std::vector<Suspect> suspects) {
  std::optional<Trial> trial;
  try {
    if (!source_) source_.emplace(sides_.source->endpoint());
    trial.emplace(*sides_.replication, *source_, suspects, mends_).catch_up();
  } catch (const Failure& failure) {
    const std::string why = "it differs, and the binlog cannot tell whether the job is only behind: " + failure.cause();
    for (const Suspect& suspect : suspects) {
      TableCase& table = *suspect.reading->table;
      (failure.fault() == Fault::transient ? table.setback : table.verdict.obstacle) = why;
    }
    return;
  }
  std::vector<Suspect*> mendable;
  for (Suspect& suspect : suspects) {
    if (enter(suspect, trial->ruling(suspect)) && suspect.pair().blank.lacks.empty()) mendable.push_back(&suspect);
  }
  if (!mends_) return;
  std::erase_if(mendable, [&](const Suspect* suspect) { return spares(*suspect); });
  mend(mendable, *sides_.replication, sides_.target->endpoint(), *sides_.standings, *trial);
}

bool Docket::spares(const Suspect& suspect) {
  if (suspect.flaw() != Flaw::surplus || suspect.pair().own_rows != TablePair::all_rows) return false;
  if (!foreign_rows_) foreign_rows_.emplace(*sides_.replication);
  std::string reason = foreign_rows_->reason_to_spare(suspect.pair().name());
  if (reason.empty()) return false;
  suspect.reading->table->verdict.unmendable = std::move(reason);
  return true;
}

bool Docket::enter(const Suspect& suspect, const Ruling& ruling) {
  TableCase& table = *suspect.reading->table;
  if (ruling.kind == Ruling::behind) {
    ++table.verdict.behind;
    return false;
  }
  if (ruling.kind == Ruling::overtaken) {
    table.setback = "the job has yet to apply a statement on it, at " + ruling.cause->text();
    table.await(*ruling.cause);
    table.verdict.lacks.clear();
    return false;
  }
  if (!suspect.is_a_row()) return false;
  const auto earlier = table.earlier_doubts.find(suspect.identity);
  const bool persists = earlier != table.earlier_doubts.end() && earlier->second == fingerprint(suspect);
  if (ruling.kind == Ruling::flawed || (ruling.kind == Ruling::likely && persists)) {
    count(suspect);
    return true;
  }
  if (table.doubts.size() == most_doubts) {
    table.verdict.obstacle = "too many rows differ by what may be changes that the job has yet to apply";
    return false;
  }
  table.doubts[suspect.identity] = fingerprint(suspect);
  table.due.insert(suspect.reading->range);
  if (ruling.cause) table.await(*ruling.cause);
  return false;
}

void Docket::count(const Suspect& suspect) const {
  TableCase& table = *suspect.reading->table;
  TableVerdict& verdict = table.verdict;
  const Flaw flaw = suspect.flaw();
  verdict.count(flaw, suspect.copies());
  table.flawed_ranges.insert(suspect.reading->range);
  if (verdict.listed.size() < most_listed_)
    verdict.listed.push_back({flaw, suspect.shown(suspect.pair()), suspect.copies()});
}

}  // namespace millrace
