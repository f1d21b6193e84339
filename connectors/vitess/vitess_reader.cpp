#include "connectors/vitess/vitess_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "codecs/text/sql_text.h"
#include "model/clock.h"
#include "model/log.h"

namespace millrace::vitess {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

}  // namespace

VitessReader::VitessReader(const Config& config, const SourceRequest& request, const Mark& start,
                           std::optional<Vgtid> end)
    : keyspace_(config, request.stop),
      bookmark_(Bookmark::decode(start.head.position)),
      schema_(keyspace_, start.entries, bookmark_.vgtid),
      copier_(keyspace_, schema_, start.entries),
      meeting_(schema_, bookmark_.vgtid),
      spill_{request.spill_bytes, request.spill_folder},
      rows_(spill_),
      writer_(start.head.next_ordinal, request.batch_bytes),
      end_(std::move(end)),
      request_(request),
      feeds_mysql_(config.feeds_mysql.at(request.lane_index)),
      first_entries_(changes_between(request.mark.entries, start.entries)) {
  keyspace_.keeps_stored_values = feeds_mysql_;
  request_.mark = {};
}

void VitessReader::read(Batch& batch) {
  if (failure_) throw keyspace_.explained(*failure_, bookmark_.vgtid);
  if (first_entries_) {
    batch.tables = schema_.tables();
    batch.progress.entries = *std::exchange(first_entries_, std::nullopt);
  } else {
    try {
      for (const auto overdue = Clock::now() + 1s; !step(batch) && Clock::now() < overdue;) {
        if (batch.weight >= request_.batch_bytes) break;
      }
    } catch (const Failure& failure) {
      // Whatever has moved the position so far is whole, unless the file of a large transaction has failed.
      if (writer_.inside_transaction()) throw;
      // A stop cuts the connection.
      batch.last = request_.stop.stop_requested() && failure.fault() == Fault::transient;
      failure_ = failure;
    }
  }
  add_changes(batch.progress.entries, schema_.take_changes());
  copier_.report(batch.progress);
  batch.progress.position = bookmark_.encode();
  batch.progress.next_ordinal = writer_.next_ordinal();
  batch.progress.between_transactions = !writer_.inside_transaction();
  batch.progress.source_time = source_time_;
}

bool VitessReader::step(Batch& batch) {
  if (writer_.inside_transaction()) return take_transaction(batch);
  batch.last = request_.stop.stop_requested();
  if (batch.last) return true;
  if (unit_ != nullptr) {
    if (unit_->kind == Unit::Kind::transaction) return take_transaction(batch);
    return unit_->kind == Unit::Kind::statement ? take_statement(batch) : take_reshard(batch);
  }
  try {
    if (phase_ == Phase::open || (phase_ == Phase::leading && bookmark_.leader.empty())) return choose_phase(batch);
    if (phase_ == Phase::copying) return copy(batch);
    return at_goal() ? reach_goal(batch) : receive(batch);
  } catch (const Setback& setback) {
    copier_.give_up(setback);
    enter(Phase::open);
    return true;
  }
}

bool VitessReader::choose_phase(Batch& batch) {
  if (!bookmark_.leader.empty()) {
    enter(Phase::leading);
    return false;
  }
  if (!copier_.active()) {
    if (end_) end_ = for_every_shard(*end_);
    enter(Phase::streaming, end_);
    return false;
  }
  // Copied rows get other ordinals on each run, so a run that is to end before one copies none.
  batch.last = request_.end_before_ordinal.has_value();
  if (batch.last || !batch.runs.empty()) return true;
  while (const std::optional<std::string> name = copier_.take_truncation()) {
    const TablePtr table = schema_.table(*name);
    if (!table) continue;
    writer_.add_statement(batch, {.time = milliseconds_now() / 1000},
                          {Operation::truncate, table, "TRUNCATE TABLE " + quoted(table->name), "", TableEffect::none});
    return true;
  }
  enter(Phase::catching_up, for_every_shard(keyspace_.newest_after(bookmark_.vgtid)));
  return false;
}

/// A goal names the shards that vtgate listed when it was taken. Reshards may lead through others, or beyond them.
Vgtid VitessReader::for_every_shard(Vgtid goal) {
  for (const auto& [shard, position] : bookmark_.vgtid) {
    if (!goal.contains(shard)) goal.emplace(shard, keyspace_.end_of_log(shard));
  }
  return goal;
}

bool VitessReader::reach_goal(Batch& batch) {
  if (phase_ == Phase::streaming) {
    batch.last = true;
  } else if (phase_ == Phase::closing_in) {
    close_stream();
    copier_.reach_snapshots(bookmark_.vgtid);
    enter(Phase::copying);
  } else if (batch.runs.empty()) {
    close_stream();
    Vgtid goal = copier_.begin_round(bookmark_.vgtid);
    goal.insert(bookmark_.vgtid.begin(), bookmark_.vgtid.end());
    enter(Phase::closing_in, std::move(goal));
  }
  return batch.last || !batch.runs.empty();
}

bool VitessReader::copy(Batch& batch) {
  const size_t first_run = batch.runs.size();
  const bool goes_on = copier_.deliver(batch, bookmark_.vgtid);
  writer_.number_copied(batch, first_run);
  source_time_ = 0;
  if (!goes_on) enter(Phase::open);
  return !goes_on;
}

bool VitessReader::receive(Batch& batch) {
  const auto has_missed = [&](const auto& shard) { return stream_->is_muted(shard.first) && is_wanted(shard.first); };
  if (!stream_ || std::ranges::any_of(bookmark_.vgtid, has_missed)) {
    stream_.emplace(keyspace_, schema_, copier_, bookmark_.vgtid, rows_);
    mute_unwanted();
  }
  // In a backlog, more is sure to follow.
  const auto wait_for_more = late_ ? 20ms : 0ms;
  unit_ = stream_->next(batch.runs.empty() ? 1s : wait_for_more);
  if (unit_ != nullptr) {
    late_ = unit_->late;
    return false;
  }
  meeting_.warn_if_slow();
  if (batch.runs.empty() || !late_) source_time_ = meeting_.empty() ? 0 : waiting_since_;
  return true;
}

bool VitessReader::take_transaction(Batch& batch) {
  if (!writer_.inside_transaction()) {
    const uint64_t changes = rows_.change_count();
    if (bookmark_.delivered_changes > changes) {
      throw Failure(Fault::blocked,
                    fmt::format("the sink has {} changes of shard {}'s next transaction, which has only {}",
                                bookmark_.delivered_changes, unit_->shard, changes),
                    "copy the tables again with `millrace resnapshot`");
    }
    const uint64_t end = writer_.next_ordinal() + changes - bookmark_.delivered_changes;
    batch.last = end > request_.end_before_ordinal.value_or(UINT64_MAX);
    // A sink commits only at the end of a batch, so a transaction that must be split gets batches of its own.
    if (batch.last || (rows_.weight() > request_.batch_bytes && !batch.runs.empty())) return true;
  }
  const bool large = rows_.weight() > request_.batch_bytes;
  if (rows_.more() && !writer_.add_transaction(batch, *unit_, rows_, bookmark_.delivered_changes)) {
    bookmark_.leader = unit_->shard;
    return true;
  }
  rows_.clear();
  pass(unit_->shard, unit_->position);
  return large;
}

bool VitessReader::take_statement(Batch& batch) {
  if (!batch.runs.empty()) return true;
  const Unit unit = *unit_;
  Alteration alteration = schema_.follow(unit.shard, unit.sql, unit.position);
  copier_.require_followable(alteration);
  const bool is_news = !schema_.is_old_news(alteration);
  if (is_news) require_whole_job("a statement comes next");
  // A sink may run it before it can commit the mark that follows, so after a crash it must come first again.
  if (is_news && !std::exchange(leader_sent_, true)) {
    bookmark_.leader = unit.shard;
    return true;
  }
  batch.last =
      is_news && writer_.next_ordinal() + alteration.changes.size() > request_.end_before_ordinal.value_or(UINT64_MAX);
  if (batch.last) return true;

  const bool meets = is_news && !can_go_ahead(alteration, feeds_mysql_);
  if (meets && !meeting_.arrive(alteration)) {
    wait_for_others();
    return false;
  }
  std::map<std::string, Alteration> passed = meets ? meeting_.statements() : std::map<std::string, Alteration>();
  passed.emplace(unit.shard, std::move(alteration));
  const Alteration& first = passed.begin()->second;
  std::vector<std::string> lagging;
  for (const auto& [shard, position] : bookmark_.vgtid) {
    if (is_news && !passed.contains(shard) && !schema_.has_outcome(shard, first)) lagging.push_back(shard);
  }
  if (is_news) {
    for (SchemaChange& record : schema_.announce(first, lagging)) writer_.add_statement(batch, unit, std::move(record));
  }
  stream_->forget_plans();
  for (const auto& [shard, each] : passed) {
    schema_.accept(each);
    copier_.note(each);
    pass(shard, each.position);
  }
  if (meets) meeting_.clear();
  if (copier_.active() && !first.changes.empty()) enter(Phase::open);
  return is_news;
}

bool VitessReader::take_reshard(Batch& batch) {
  require_whole_job("its shard was resharded");
  const Journal journal = unit_->journal;
  if (!meeting_.arrive(unit_->shard, journal)) {
    wait_for_others();
    return false;
  }
  close_stream();
  schema_.reshard(journal);
  copier_.note_reshard();
  for (const std::string& shard : journal.participants) bookmark_.vgtid.erase(shard);
  bookmark_.vgtid.insert(journal.successors.begin(), journal.successors.end());
  bookmark_.leader.clear();
  meeting_.clear();
  enter(Phase::open);
  batch.last = keyspace_.config().stop_on_reshard;
  log_info(fmt::format("{} was resharded; {} VGTID {}", keyspace_.name(),
                       batch.last ? "stop-on-reshard ends the job at" : "going on from",
                       vgtid_json(bookmark_.vgtid, keyspace_.name())));
  return true;
}

void VitessReader::require_whole_job(std::string occasion) const {
  if (keyspace_.config().is_part) throw Failure(Fault::blocked, std::move(occasion));
}

void VitessReader::enter(Phase phase, std::optional<Vgtid> goal) {
  if (phase == Phase::open) copier_.drop_round();
  phase_ = phase;
  goal_ = std::move(goal);
  arrived_.clear();
  for (const auto& [shard, end] : goal_.value_or(Vgtid())) {
    const auto position = bookmark_.vgtid.find(shard);
    if (position != bookmark_.vgtid.end() && includes(position->second, end)) arrived_.insert(shard);
  }
  if (stream_) mute_unwanted();
}

void VitessReader::pass(const std::string& shard, const std::string& position) {
  bookmark_.vgtid.at(shard) = position;
  if (unit_ != nullptr) bookmark_.time = unit_->time;
  source_time_ = bookmark_.time * microseconds;
  finish_unit();
  if (!goal_) return;
  if (const auto end = goal_->find(shard); end != goal_->end() && includes(position, end->second)) {
    arrived_.insert(shard);
    mute_unwanted();
  }
}

void VitessReader::wait_for_others() {
  source_time_ = waiting_since_ = unit_->time * microseconds;
  finish_unit();
  mute_unwanted();
  if (phase_ == Phase::closing_in) enter(Phase::open);
}

void VitessReader::finish_unit() {
  unit_ = nullptr;
  leader_sent_ = false;
  bookmark_.leader.clear();
}

bool VitessReader::is_wanted(const std::string& shard) const {
  if (!bookmark_.leader.empty()) return shard == bookmark_.leader;
  // No copy can begin while a shard waits, and the others may have to go beyond their goal to end that.
  const bool goes_beyond = phase_ != Phase::streaming && !meeting_.empty();
  return !meeting_.has(shard) && (goes_beyond || !arrived_.contains(shard));
}

void VitessReader::mute_unwanted() {
  for (const auto& [shard, position] : bookmark_.vgtid) {
    if (!is_wanted(shard)) stream_->mute(shard);
  }
}

void VitessReader::close_stream() {
  stream_.reset();
  unit_ = nullptr;
}

bool VitessReader::at_goal() const {
  return goal_ && std::ranges::none_of(bookmark_.vgtid, [&](const auto& shard) { return is_wanted(shard.first); });
}

}  // namespace millrace::vitess
