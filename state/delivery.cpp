#include "state/delivery.h"

#include <algorithm>
#include <utility>

#include "model/crash_point.h"
#include "state/cut_copies.h"

namespace millrace {

Delivery::Delivery(const Sink& sink, const SinkRequest& request, LaneStatus& status, const LetterRules& letters,
                   bool at_least_once)
    : writer_(sink.open(with_rejections(request))),
      status_(&status),
      start_(writer_->resume_mark()),
      store_lacks_(changes_between(request.stored.entries, start_.entries)),
      tables_(status.tables(), request.source, start_.entries),
      at_least_once_(at_least_once) {
  if (request.source != nullptr) restart_cut_copies(*request.source, request.lane, start_);
  update_.entries = changes_between(writer_->resume_mark().entries, start_.entries);
  letters_.emplace(letters, request.lane, start_, sink.keeps_letters());
  if (request.held_epoch == 0 || start_.head.epoch != request.held_epoch) ++start_.head.epoch;
  update_.head = start_.head;
}

SinkRequest Delivery::with_rejections(SinkRequest request) {
  request.reject = [this](const Failure& failure) {
    for (const Batch* batch : writing_) {
      const std::vector<Change>& changes = batch->decoded.changes;
      // Of an update that a Route made a delete and an insert, it is the insert that has the row.
      const auto found = std::ranges::equal_range(changes, failure.blamed_ordinal(), {}, &Change::ordinal);
      if (found.empty()) continue;
      const Change* const change = &found.back();
      set_aside(*batch, {failure, *change});
      --tally_.changes[static_cast<size_t>(change->operation)];
      tables_.take_back(*change);
      return;
    }
    throw Failure(failure);
  };
  request.take_letters = [this](uint64_t next_ordinal, EntryChanges& entries) {
    return letters_ ? letters_->take(next_ordinal, entries) : std::vector<std::string>();
  };
  return request;
}

void Delivery::set_aside(const Batch& batch, const Rejection& rejection) {
  try {
    letters_->judge(batch, rejection);
  } catch (const Failure&) {
    tables_.note_error(batch, rejection, true);
    throw;
  }
  tables_.note_error(batch, rejection, false);
  ++tally_.dead_letters;
}

void Delivery::flush() {
  writer_->flush();
  writing_.clear();
}

void Delivery::write(const Batch& batch) {
  const Progress& progress = batch.progress;
  const bool has_records = !batch.runs.empty() || batch.encoded.size() > 0 || !batch.tables.empty();
  const bool news = !written_ || has_records || !progress.entries.empty() || progress.position != update_.head.position;
  // A reader's first batch only says where it resumes, however far behind that is.
  const bool resumes = !written_ && progress.source_time == 0 && !start_.head.position.empty();
  // Nor does a last batch without changes mean that the source has no more.
  const bool stops = batch.last && progress.source_time == 0 && !has_records;
  source_time_ = resumes || stops ? std::nullopt : std::optional(progress.source_time);
  source_has_more_ = progress.source_time != 0 || progress.copy.has_value();
  taken_ = Clock::now();
  written_ = true;
  status_->note_batch(progress);
  if (!news) {
    if (!uncommitted_ && source_time_) status_->note_level(*source_time_, taken_);
    return;
  }
  if (!std::exchange(uncommitted_, true)) opened_ = taken_;
  tables_.count(batch, tally_);
  // Dead letters are kept in the order of their batches.
  if (!gathers() || !batch.rejections.empty()) flush();
  writing_.push_back(&batch);
  for (const Rejection& rejection : batch.rejections) set_aside(batch, rejection);
  const bool ends_transaction = progress.between_transactions && !between_transactions_;
  if (gathers() || !batch.runs.empty() || batch.encoded.size() > 0 || ends_transaction) writer_->write(batch);
  tally_.bytes += gathers() ? batch.raw.size() : batch.encoded.size();
  update_.head.position = progress.position;
  update_.head.next_ordinal = progress.next_ordinal;
  add_changes(update_.entries, progress.entries);
  between_transactions_ = progress.between_transactions;
}

bool Delivery::can_commit(Clock::time_point now) const {
  return (uncommitted_ && between_transactions_ && !is_too_soon(now)) || overdue(now);
}

// A transaction costs Kafka several requests for each partition in it, however few its records.
bool Delivery::is_too_soon(Clock::time_point now) const {
  constexpr int writing_per_commit = 8;
  const auto longest = writer_->longest_transaction();
  if (!source_has_more_ || !longest) return false;
  // Most of the sink's limit is left to the source transaction that begins last.
  return now - opened_ < std::min<Clock::duration>(commit_took_ * writing_per_commit, *longest / 8);
}

bool Delivery::overdue(Clock::time_point now) const {
  const auto longest = writer_->longest_transaction();
  return uncommitted_ && longest && now - opened_ >= *longest;
}

MarkUpdate Delivery::commit(bool last) {
  flush();
  letters_->sync(update_.entries);
  if (const bool open = at_least_once_ && !last; std::exchange(is_open_, open) != open) {
    update_.entries[open_run_key] = open ? std::optional<std::string>("1") : std::nullopt;
  }
  crash_point("lane.before_commit");
  const auto began = Clock::now();
  writer_->commit(update_, last);
  commit_took_ = tally_.bytes > 0 ? Clock::now() - began : Clock::duration::zero();
  crash_point("lane.after_commit");
  uncommitted_ = false;
  tables_.commit(update_.entries);
  status_->note_commit(std::exchange(tally_, {}), update_.head.position);
  if (source_time_) status_->note_level(*source_time_, taken_);
  MarkUpdate acknowledged{update_.head, std::exchange(store_lacks_, {})};
  add_changes(acknowledged.entries, std::exchange(update_.entries, {}));
  return acknowledged;
}

}  // namespace millrace
