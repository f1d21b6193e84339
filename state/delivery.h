#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "model/batch.h"
#include "model/mark.h"
#include "model/sink.h"
#include "state/lane_status.h"
#include "state/letter_keeper.h"
#include "state/table_meter.h"

namespace millrace {

/// Feeds one sink its batches, in order, and knows when it may commit and under which mark. After a call has thrown,
/// all that is left to do is to destroy it, which discards what was not committed.
class Delivery {
 public:
  using Clock = std::chrono::steady_clock;

  /// Opens the sink, and so fences it. One that is `at_least_once` keeps what was written but not committed.
  Delivery(const Sink& sink, const SinkRequest& request, LaneStatus& status, const LetterRules& letters = {},
           bool at_least_once = false);
  Delivery(const Delivery&) = delete;
  Delivery& operator=(const Delivery&) = delete;

  /// Where the source resumes, under this process's epoch.
  [[nodiscard]] const Mark& start() const { return start_; }

  /// If the sink `gathers`, the batch must stay as it is until the next `flush` or `commit`.
  void write(const Batch& batch);
  [[nodiscard]] bool gathers() const { return writer_->gathers(); }
  void flush();
  [[nodiscard]] bool uncommitted() const { return uncommitted_; }
  [[nodiscard]] bool has_uncommitted_letters() const { return tally_.dead_letters > 0; }
  /// Whether something is uncommitted, and either ends with a source transaction or has been open too long. In a
  /// backlog, a sink that limits its transactions first writes for several times as long as its last commit took.
  [[nodiscard]] bool can_commit(Clock::time_point now) const;
  /// Whether something has been uncommitted for as long as the sink allows.
  [[nodiscard]] bool overdue(Clock::time_point now) const;
  [[nodiscard]] bool limits_transactions() const { return writer_->longest_transaction().has_value(); }
  /// Whether a last commit would leave the sink between transactions, or no worse off than it was.
  [[nodiscard]] bool can_close() const { return written_ && (between_transactions_ || !uncommitted_); }
  /// Returns what the state folder's copy of the mark lacks.
  MarkUpdate commit(bool last);

 private:
  /// `request`, with the writer's rejections coming here.
  SinkRequest with_rejections(SinkRequest request);
  /// Throws unless that change becomes a dead letter.
  void set_aside(const Batch& batch, const Rejection& rejection);
  [[nodiscard]] bool is_too_soon(Clock::time_point now) const;

  /// Empty while the writer opens, which may commit.
  std::optional<LetterKeeper> letters_;
  std::unique_ptr<SinkWriter> writer_;
  LaneStatus* status_;
  Mark start_;
  /// How the sink's own mark differed from the stored one.
  EntryChanges store_lacks_;
  /// The batches that the writer may still reject changes of.
  std::vector<const Batch*> writing_;
  MarkUpdate update_;
  Tally tally_;
  TableMeter tables_;
  /// Of the last batch. Empty for one that tells nothing of the lag.
  std::optional<int64_t> source_time_;
  Clock::time_point taken_;
  Clock::time_point opened_;
  /// Zero if the last commit had no records.
  Clock::duration commit_took_{};
  bool source_has_more_ = false;
  bool at_least_once_;
  /// The mark has the entry of an open run.
  bool is_open_ = false;
  bool written_ = false;
  bool uncommitted_ = false;
  bool between_transactions_ = true;
};

}  // namespace millrace
