#include "connectors/kafka/kafka_writer.h"

#include <fmt/core.h>

#include <chrono>

#include "connectors/displacement.h"
#include "connectors/kafka/letters_topic.h"
#include "connectors/kafka/marks_topic.h"
#include "connectors/kafka/record_sender.h"
#include "model/clock.h"
#include "model/crash_point.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

/// Whether the batch has no record to say that a source transaction has ended. While `batching` holds records back, the
/// progress stays behind them, and says "between" only to allow a commit.
bool ends_transaction_silently(const Batch& batch) {
  return batch.encoded.size() == 0 && batch.progress.between_transactions &&
         (batch.runs.empty() || batch.progress.next_ordinal > batch.runs.back().first_ordinal);
}

uint64_t epoch_of(const FoundMark& found) {
  return found.mark ? found.mark->head.epoch : 0;
}

/// The same for every run of a lane, which is what lets a new process shut out an old one.
std::string transactional_id(const KafkaSinkConfig& config, const SinkRequest& request) {
  return fmt::format("{}-{}-{:08x}", config.transaction_prefix, request.job,
                     murmur2(MarkKeys(request.job, request.lane).head()));
}

class KafkaWriter final : public SinkWriter {
 public:
  KafkaWriter(const KafkaSinkConfig& config, LearnedLimits& learned, const SinkRequest& request)
      : config_(config),
        learned_(learned),
        request_(request),
        producer_(config.client, config.transactional ? std::optional(transactional_id(config, request)) : std::nullopt,
                  request.memory, request.stop),
        sender_(config, learned, producer_, stream_),
        letters_(config, request_, producer_),
        journal_(take_over()) {
    if (claims_) claim();
  }

  [[nodiscard]] const Mark& resume_mark() const override { return resumed_; }

  void write(const Batch& batch) override {
    explained([&] {
      producer_.begin();
      sender_.send(batch, request_.reject);
      if (ends_transaction_silently(batch)) sender_.end_transaction();
      send_letters();
    });
  }

  void commit(MarkUpdate& update, bool /*last*/) override {
    // It counts although the commit goes unanswered, or this run would take itself for its successor.
    if (request_.held_fence != nullptr) *request_.held_fence = update.head.epoch;
    explained([&] {
      producer_.begin();
      send_letters();
      sender_.end_part();
      crash_point("kafka.before_mark");
      std::vector<MarkRecord> records = journal_.records_for(update, stream_.state());
      for (const MarkRecord& entry : std::span(records).first(records.size() - 1)) send_mark(entry);
      // Without a transaction, only the order says that everything under the head is there.
      if (!config_.transactional) producer_.flush();
      crash_point("kafka.before_head");
      send_mark(records.back());
      crash_point("kafka.before_commit");
      producer_.commit();
    });
    journal_.committed(marks_->last_offset);
    committed_epoch_ = update.head.epoch;
  }

  [[nodiscard]] std::optional<std::chrono::milliseconds> longest_transaction() const override {
    if (!config_.transactional) return std::nullopt;
    return transaction_timeout(config_.client) / 2;
  }

 private:
  MarkJournal take_over() {
    MarkReader reader(config_.client, config_.marks_topic, request_);
    ensure_topics(producer_.client(), {&config_.marks_topic, 1}, marks_topic_shape(config_.shape.replication_factor));
    marks_ = &producer_.add_partition(config_.marks_topic, 0);
    if (has_held_lane(request_)) {
      // Fencing first would knock out the very process that we must yield to.
      bool held_back = false;
      require_no_successor(epoch_of(reader.read_visible(held_back)), *request_.held_fence, request_);
    }
    crash_point("kafka.before_fence");
    producer_.fence();
    crash_point("kafka.after_fence");
    const FoundMark found = reader.read_settled();
    committed_epoch_ = epoch_of(found);
    if (has_held_lane(request_)) require_no_successor(committed_epoch_, *request_.held_fence, request_);
    resumed_ = choose_mark(found, request_, config_.marks_topic);
    claims_ = request_.held_fence != nullptr && !has_held_lane(request_) && found.mark == resumed_;
    // A count that may have gone backwards must not be used again.
    if (config_.transactional && config_.stamps_records)
      stream_ = RecordStream(found.mark == resumed_ ? found.stream : "");
    return {MarkKeys(request_.job, request_.lane), found, resumed_};
  }

  /// Shows the last owner that it has a successor, however long the source takes to open.
  void claim() {
    MarkUpdate update{resumed_.head};
    ++update.head.epoch;
    commit(update, false);
    resumed_.head = update.head;
  }

  /// The lane commits nothing but a mark that has passed them, and with it the orders that they have used.
  void send_letters() {
    EntryChanges used_orders;
    letters_.send(request_.take_letters(UINT64_MAX, used_orders));
  }

  void send_mark(const MarkRecord& record) {
    producer_.send(*marks_, {record.key, record.value ? *record.value : std::string_view(), mark_headers()});
  }

  /// Runs `work`, and finds out what lies behind the producer's failure.
  void explained(const auto& work) {
    try {
      work();
    } catch (const Failure& failure) {
      if (failure.fault() != Fault::transient) throw;
      if (const auto& refused = producer_.oversized()) throw learn_from(*refused);
      if (!producer_.fenced()) throw;
      look_for_successor();
      throw Failure(Fault::transient, "the transaction timed out, or a second process began to take over",
                    failure.remedy())
          .at("Kafka at " + config_.client.servers);
    }
  }

  Failure learn_from(const OversizedBatch& refused) {
    const std::string cause =
        fmt::format("the Kafka topic {} refused a batch of {} bytes", refused.topic, refused.bytes);
    const std::string remedy = "raise its max.message.bytes";
    if (refused.topic == config_.marks_topic || refused.topic == letters_topic(config_, request_.job))
      return {Fault::blocked, cause, remedy};
    learned_.learn(refused);
    return {Fault::transient, cause + ", so smaller ones are tried", remedy};
  }

  /// The broker says the same of a timeout as of a second process. But that one commits a higher epoch at once.
  void look_for_successor() const {
    MarkReader reader(config_.client, config_.marks_topic, request_);
    const auto give_up_at = std::chrono::steady_clock::now() + 3s;
    while (!request_.stop.stop_requested() && std::chrono::steady_clock::now() < give_up_at) {
      bool held_back = false;
      require_no_successor(epoch_of(reader.read_visible(held_back)), committed_epoch_, request_);
      sleep_unless_stopped(100ms, request_.stop);
    }
  }

  const KafkaSinkConfig& config_;
  LearnedLimits& learned_;
  SinkRequest request_;
  /// Of the newest mark that this writer has read or committed.
  uint64_t committed_epoch_ = 0;
  KafkaProducer producer_;
  RecordStream stream_;
  RecordSender sender_;
  LetterSender letters_;
  OutgoingPartition* marks_ = nullptr;
  bool claims_ = false;
  Mark resumed_;
  MarkJournal journal_;
};

}  // namespace

std::unique_ptr<SinkWriter> open_kafka_writer(const KafkaSinkConfig& config, LearnedLimits& learned,
                                              const SinkRequest& request) {
  return std::make_unique<KafkaWriter>(config, learned, request);
}

}  // namespace millrace
