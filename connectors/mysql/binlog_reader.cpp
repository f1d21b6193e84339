#include "connectors/mysql/binlog_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/clock.h"
#include "model/text.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

std::string gtid_text(const TransactionHeader& header) {
  return header.gtid ? header.gtid->text() : std::string();
}

}  // namespace

BinlogReader::BinlogReader(BinlogStart start, BinlogEnd end, std::optional<uint32_t> server_id,
                           const CopySettings& copy, const SourceRequest& request)
    : server_(std::move(start.server)),
      history_(std::move(start.history)),
      copier_(*server_, *history_, std::move(start.copies), copy, request.batch_bytes),
      stream_(*server_, *history_, copier_, start.position, server_id, {request.spill_bytes, request.spill_folder}),
      echoes_(server_->session(), std::move(start.target)),
      end_(std::move(end)),
      batch_bytes_(request.batch_bytes),
      end_before_ordinal_(request.end_before_ordinal),
      backlog_end_(server_->log_end()),
      next_ordinal_(request.mark.head.next_ordinal),
      delivered_changes_(start.position.delivered_changes),
      delivered_of_(start.position.delivered_of) {}

void BinlogReader::read(Batch& batch) {
  if (failure_) throw Failure(*failure_);
  if (std::exchange(started_, true)) {
    fill(batch);
    batch.tables = history_->take_adopted();
  } else {
    batch.tables = history_->captured_tables();
    batch.progress.entries = history_->take_changes();
  }
  copier_.report(batch.progress);
  report_progress(batch);
  bytes_at_last_batch_ = stream_.bytes_read();
  last_batch_time_ = std::chrono::steady_clock::now();
}

void BinlogReader::fill(Batch& batch) {
  while (!(at_horizon() || truncates_come_first() ? fill_from_copy(batch) : fill_from_log(batch)) && !overdue()) {
  }
}

bool BinlogReader::fill_from_copy(Batch& batch) {
  batch.last = at_end();
  if (batch.last) return true;
  source_time_ = 0;
  const CopyStep step = copier_.step(batch, stream_.cursor().position());
  add_changes(batch.progress.entries, history_->take_changes());
  if (step != CopyStep::filled) return false;
  const int64_t now = microseconds_now();
  const BinlogOffset& place = stream_.cursor().position().place;
  notes_.add(batch, place.file, {}, next_ordinal_, 0);
  for (Run& run : batch.runs) {
    run.event_offset = place.offset;
    run.commit_time = now;
    run.first_ordinal = std::exchange(next_ordinal_, next_ordinal_ + run.count);
  }
  inside_copy_ = !batch.progress.between_transactions;
  return true;
}

bool BinlogReader::fill_from_log(Batch& batch) {
  if (!delivering_ && !stream_.cursor().transaction().inside() && copier_.take_interest_changed()) {
    stream_.forget_plans();
  }
  bool leave = false;
  try {
    for (;; leave = advance(batch)) {
      if (truncates_come_first()) break;
      if (delivering_) {
        // A sink commits only at the end of a batch, so a transaction that must be split gets batches of its own.
        const bool large = stream_.committed().weight() > batch_bytes_;
        const size_t runs_before = batch.runs.size();
        // So does a statement, before which a sink may have to commit.
        if (((large || stream_.has_statement()) && runs_before > 0) || !deliver_transaction(batch)) break;
        // The copier must see DDL while the definitions are still as it left them.
        leave = leave || large || (batch.runs.size() > runs_before && is_statement(batch.runs[runs_before].operation));
      }
      batch.last = at_end();
      if (batch.last || leave || batch.weight >= batch_bytes_ || at_horizon()) break;
    }
  } catch (const Failure& failure) {
    if (delivering_) throw;
    // A stop cuts the connection.
    batch.last = server_->stop().stop_requested() && failure.fault() == Fault::transient;
    failure_ = failure;
  }
  copier_.review(batch);
  // The last statement of a bounded run may call for a copy.
  batch.last = batch.last && (failure_ || at_end());
  return !at_horizon() || batch.weight > 0 || batch.last || failure_;
}

bool BinlogReader::advance(Batch& batch) {
  constexpr uint64_t most_bytes_read_for_a_batch = uint64_t{4} << 20;
  const TransactionStream::Step step = stream_.advance();
  if (step == TransactionStream::Step::idle) {
    source_time_ = 0;
    // The heartbeat may have been waiting for long.
    ended_ = end_.time && !copier_.active() && milliseconds_now() > *end_.time + 1000 &&
             stream_.cursor().place() >= server_->log_end();
    return true;
  }
  if (step == TransactionStream::Step::transaction) begin_transaction();
  if (batch.runs.empty() && !(delivering_ && stream_.committed().more())) {
    return overdue();
  }
  if (stream_.bytes_read() - bytes_at_last_batch_ >= most_bytes_read_for_a_batch) return true;
  // A copy has its own reason to end the batch: the horizon.
  return !copier_.active() && stream_.cursor().place() >= backlog_end_ && !stream_.cursor().bytes_waiting();
}

void BinlogReader::begin_transaction() {
  const TransactionHeader& header = stream_.cursor().transaction().header();
  if (stream_.cursor().seen_before()) {
    stream_.pass();
    return;
  }
  const uint64_t changes = stream_.committed().change_count();
  if (delivered_changes_ > 0 && (delivered_of_ != gtid_text(header) || delivered_changes_ > changes)) {
    throw Failure(
        Fault::blocked,
        fmt::format("the sink has the first {} of transaction {}, but the one at {} is not that",
                    counted(delivered_changes_, "change"), delivered_of_, stream_.cursor().position().place.text()),
        "run the job on the server and with the tables that it had, until that transaction is complete");
  }
  const bool past_end =
      (end_.time && header.commit_time / 1000 > *end_.time) || (end_.place && stream_.cursor().place() > *end_.place);
  ended_ = (end_before_ordinal_ && next_ordinal_ + changes - delivered_changes_ > *end_before_ordinal_) ||
           (past_end && !copier_.active());
  delivering_ = !ended_;
  taken_changes_ = 0;
}

bool BinlogReader::deliver_transaction(Batch& batch) {
  HeldTransaction& transaction = stream_.committed();
  const TransactionHeader& header = stream_.cursor().transaction().header();
  source_time_ = header.commit_time;
  const BinlogPosition& start = stream_.cursor().position();
  batch.places.add(next_ordinal_, start.server, start.place.file, start.place.offset);
  const bool has_changes = transaction.more();
  if (has_changes) notes_.add(batch, start.place.file, header, next_ordinal_, delivered_changes_);
  for (const auto& decoders : transaction.decoders()) {
    if (batch.decoders.empty() || batch.decoders.back() != decoders) batch.decoders.push_back(decoders);
  }
  while (transaction.more()) {
    if (batch.weight >= batch_bytes_ && transaction.weight() > batch_bytes_) {
      delivered_of_ = gtid_text(header);
      return false;
    }
    const size_t offset = batch.raw.size();
    const HeldRun run = transaction.take(batch.raw);
    const bool echo = echoes_.is_echo(stream_.signature(), *run.decoder);
    if (const auto* record = echo ? dynamic_cast<const SchemaRecord*>(run.decoder) : nullptr) {
      copier_.follow_echo(record->change().table->name);
      batch.progress.entries[std::string(echoed_statement)] = start.place.text();
    }
    const uint64_t count = echo || copier_.drops_whole(*run.decoder) ? 0 : run.count;
    const auto skip = static_cast<uint32_t>(std::min(count, delivered_changes_ - taken_changes_));
    taken_changes_ += count;
    if (echo || skip == run.count) {
      batch.raw.truncate(offset);
      continue;
    }
    batch.runs.push_back({run.decoder, offset, run.size, run.count, skip, run.operation, source_time_, next_ordinal_});
    batch.runs.back().event_offset = run.event_offset;
    batch.runs.back().skips_foreign_keys = run.skips_foreign_keys;
    batch.weight += run.weight;
    next_ordinal_ += run.count - skip;
    delivered_changes_ = std::max(delivered_changes_, taken_changes_);
  }
  if (has_changes) batch.transactions.back().ends_here = true;
  stream_.pass();
  add_changes(batch.progress.entries, history_->take_changes());
  delivering_ = false;
  delivered_changes_ = 0;
  return true;
}

void BinlogReader::report_progress(Batch& batch) const {
  BinlogPosition position = stream_.cursor().position();
  position.delivered_changes = delivered_changes_;
  position.delivered_of = delivered_of_;
  batch.progress.position = position.encode();
  batch.progress.next_ordinal = next_ordinal_;
  batch.progress.between_transactions = !inside_copy_ && (!delivering_ || taken_changes_ == 0);
  batch.progress.repeatable = !copier_.active();
  // A large transaction is read for long before any of it is delivered.
  const auto& transaction = stream_.cursor().transaction();
  batch.progress.source_time = transaction.inside() ? transaction.header().commit_time : source_time_;
}

bool BinlogReader::at_end() const {
  if (ended_ || server_->stop().stop_requested()) return true;
  // Copied rows get other ordinals on each run, so a run that is to end before one copies none.
  if (copier_.active()) return end_before_ordinal_ && at_horizon();
  return end_.at_once || (end_.place && stream_.cursor().position().place >= *end_.place);
}

bool BinlogReader::at_horizon() const {
  return copier_.active() && !delivering_ && delivered_changes_ == 0 && !stream_.cursor().transaction().inside() &&
         stream_.cursor().position().place >= copier_.horizon();
}

// Never before a statement: a sink that was cut short in one must meet it first.
bool BinlogReader::truncates_come_first() {
  return copier_.has_stale_rows() && delivering_ && taken_changes_ == 0 && delivered_changes_ == 0 &&
         stream_.committed().more() && !stream_.has_statement();
}

bool BinlogReader::overdue() const {
  return std::chrono::steady_clock::now() - last_batch_time_ >= 1s;
}

}  // namespace millrace
