#include "connectors/kafka/source/kafka_reader.h"

#include <algorithm>
#include <utility>

#include "connectors/kafka/source/record_feed.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

/// Cuts the merged records into batches.
class KafkaReader final : public SourceReader {
 public:
  KafkaReader(const KafkaSourceConfig& config, LaneMemory& lane, const SourceRequest& request)
      : lane_(lane),
        feed_(config, lane, request),
        merger_(feed_.merger()),
        stop_(request.stop),
        batch_bytes_(request.batch_bytes),
        next_ordinal_(request.mark.head.next_ordinal),
        transaction_(next_ordinal_) {}

  void read(Batch& batch) override {
    if (failure_) throw Failure(*failure_);
    if (std::exchange(started_, true)) fill_or_note_failure(batch);
    batch.decoders.push_back(feed_.decoders());
    feed_.report(batch.progress);
    batch.progress.next_ordinal = next_ordinal_;
    batch.progress.between_transactions = !merger_.inside_transaction();
    const bool idle = batch.runs.empty() && !merger_.inside_transaction();
    batch.progress.source_time = merger_.oldest_waiting_time(opened_at_).value_or(idle ? 0 : level_time_) * 1000;
    lane_.journal.forget_committed();
  }

 private:
  void fill_or_note_failure(Batch& batch) {
    try {
      fill(batch);
    } catch (const Failure& failure) {
      batch.last = stop_.stop_requested() && failure.fault() == Fault::transient;
      // So the lane runs once more, for the transactions that share a commit with the unfinished one.
      const bool cut_short = failure.fault() == Fault::blocked && merger_.inside_transaction();
      failure_ = cut_short ? failure.blaming(next_ordinal_) : failure;
    }
  }

  void fill(Batch& batch) {
    const auto deadline = std::chrono::steady_clock::now() + 1s;
    began_inside_ = merger_.inside_transaction();
    feed_.look_around();
    feed_.steer();
    if (merger_.backlog().has_room()) feed_.fetch(0);
    while (take_due(batch)) {
      const bool whole = !merger_.inside_transaction();
      const bool overdue = std::chrono::steady_clock::now() > deadline;
      batch.last = feed_.finished() || (stop_.stop_requested() && (whole || overdue || merger_.awaits_next_part()));
      if (batch.last || (overdue && !must_stay_together(batch))) return;
      if (feed_.look_around()) continue;
      const bool ready = whole && !batch.runs.empty();
      if (!feed_.fetch(ready ? 0 : patience_ms(deadline)) && ready) return;
    }
  }

  /// A record or a stop ends the wait; only a merger that is held up needs the clock.
  [[nodiscard]] int patience_ms(std::chrono::steady_clock::time_point deadline) const {
    if (merger_.wait()) return KafkaClient::slice_ms;
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    return std::max(static_cast<int>(left.count()), KafkaClient::slice_ms);
  }

  /// False if the batch must leave.
  bool take_due(Batch& batch) {
    while (!is_full(batch)) {
      if (stop_.stop_requested() && !merger_.inside_transaction()) return true;
      const Track* track = merger_.next();
      if (track == nullptr) return true;
      const HeldRecord& record = track->records.front();
      const bool continues_statement = merger_.inside_transaction() && only_statements_;
      if (record.may_be_statement && !batch.runs.empty() && !continues_statement) return false;
      take(*track->partition, record, batch);
      merger_.pop();
    }
    return false;
  }

  /// A sink commits only at the end of a batch, so that is put at the end of a transaction wherever it can be.
  [[nodiscard]] bool is_full(const Batch& batch) const {
    if (batch.runs.empty()) return false;
    if (!merger_.inside_transaction()) return began_inside_ || batch.weight >= batch_bytes_ * 3 / 4;
    return batch.weight >= batch_bytes_ * (must_stay_together(batch) ? most_overrun : 1);
  }

  /// The records of one statement, and the halves of one update.
  [[nodiscard]] bool must_stay_together(const Batch& batch) const {
    return !batch.runs.empty() && merger_.inside_transaction() && !merger_.awaits_next_part() &&
           (only_statements_ || update_goes_on_at_ != 0);
  }

  void take(const SourcePartition& partition, const HeldRecord& record, Batch& batch) {
    if (!merger_.inside_transaction()) transaction_ = next_ordinal_;
    lane_.journal.add(transaction_, partition.slot, record.offset);
    level_time_ = std::max(partition.level_time, record.time);
    const bool completes_update = record.stream != 0 && record.sequence == update_goes_on_at_;
    update_goes_on_at_ = record.stream != 0 && record.flags.continued ? record.sequence + 1 : 0;
    if (record.part(Part::value).empty() || merger_.time_order().is_copy(record)) return;
    if (record.statement_id != 0) lane_.early_rows.note_statement(record.statement_id, next_ordinal_);
    only_statements_ = record.may_be_statement && (batch.runs.empty() || only_statements_);
    next_ordinal_ = (*feed_.decoders())[partition.topic]->add_run(record, next_ordinal_, completes_update, batch);
  }

  static constexpr size_t most_overrun = 64;

  LaneMemory& lane_;
  RecordFeed feed_;
  Merger& merger_;
  std::stop_token stop_;
  BatchSize batch_bytes_;
  int64_t opened_at_ = kafka_time_now();
  int64_t level_time_ = opened_at_;
  uint64_t next_ordinal_;
  /// The first ordinal of the newest transaction.
  uint64_t transaction_;
  /// A sequence number, or 0.
  uint64_t update_goes_on_at_ = 0;
  bool only_statements_ = false;
  bool began_inside_ = false;
  bool started_ = false;
  std::optional<Failure> failure_;
};

}  // namespace

std::unique_ptr<SourceReader> open_kafka_reader(const KafkaSourceConfig& config, LaneMemory& lane,
                                                const SourceRequest& request) {
  return std::make_unique<KafkaReader>(config, lane, request);
}

}  // namespace millrace
