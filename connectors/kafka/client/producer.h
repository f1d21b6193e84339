#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/kafka/client/client.h"

namespace millrace {

/// One partition, as its producer keeps track of it.
struct OutgoingPartition {
  rd_kafka_topic_t* topic = nullptr;
  int32_t index = 0;
  /// Keys and values that have not been delivered yet.
  size_t queued_bytes = 0;
  /// Of the last record that was delivered; negative if unknown.
  int64_t last_offset = -1;
};

struct OutgoingRecord {
  /// A view without data is Kafka's null.
  std::string_view key;
  std::string_view value;
  KafkaHeaders headers;
};

inline void add_header(const KafkaHeaders& headers, std::string_view name, std::string_view value) {
  rd_kafka_header_add(headers.get(), name.data(), std::ssize(name), value.data(), std::ssize(value));
}

/// The first batch that a broker found too large.
struct OversizedBatch {
  std::string topic;
  int32_t partition = 0;
  size_t records = 0;
  size_t bytes = 0;
};

/// Most bytes that Kafka's framing adds to a record, and to a batch.
inline constexpr size_t record_overhead = 32;
inline constexpr size_t batch_overhead = 61;

std::chrono::milliseconds transaction_timeout(const KafkaClientConfig& config);

/// An idempotent producer with a bounded queue. After any Failure it is only fit to be asked why, and destroyed, which
/// aborts an open transaction if the broker answers.
class KafkaProducer {
 public:
  /// Without `transactional_id`, `begin` does nothing and `commit` only flushes.
  KafkaProducer(const KafkaClientConfig& config, const std::optional<std::string>& transactional_id, size_t queue_bytes,
                std::stop_token stop);
  KafkaProducer(const KafkaProducer&) = delete;
  KafkaProducer& operator=(const KafkaProducer&) = delete;
  ~KafkaProducer();

  [[nodiscard]] KafkaClient& client() { return client_; }
  [[nodiscard]] size_t batch_bytes() const { return batch_bytes_; }

  /// Lives as long as the producer.
  OutgoingPartition& add_partition(const std::string& topic, int32_t index);

  /// Shuts out every earlier producer with this id, and settles the transaction that it left open.
  void fence();
  /// Opens a transaction unless one is open, and sets the timestamp of the records that follow.
  void begin();
  /// Copies the record into the queue, once there is room.
  void send(OutgoingPartition& partition, OutgoingRecord record);
  /// Returns once the brokers have everything that was sent.
  void flush();
  void commit();

  /// Whether the broker took the transaction away: for a newer producer, or because it timed out.
  [[nodiscard]] bool fenced() const { return fenced_; }
  [[nodiscard]] const std::optional<OversizedBatch>& oversized() const { return oversized_; }

 private:
  void note_delivery(const rd_kafka_message_t& message);
  void change_queued(OutgoingPartition& partition, size_t queued_bytes);
  void make_room(size_t bytes);
  /// Waits while `more` holds and some partition has a full batch, which the library sends by itself.
  void await_full_batches(const std::function<bool()>& more);
  void await_delivery(const std::function<bool()>& done);
  void require_awaited_topics();
  void throw_if_undelivered();
  /// True on success, false when the call may be repeated.
  bool succeeded(std::string_view action, rd_kafka_error_t* result);
  [[noreturn]] void fail(std::string_view action, rd_kafka_resp_err_t code, const char* detail);

  bool transactional_;
  size_t most_queue_bytes_;
  size_t queue_limit_;
  size_t batch_bytes_;
  Patience patience_;
  size_t queued_bytes_ = 0;
  size_t partitions_with_full_batch_ = 0;
  int64_t timestamp_ = 0;
  bool in_transaction_ = false;
  bool fenced_ = false;
  rd_kafka_resp_err_t delivery_error_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  std::string undelivered_topic_;
  std::optional<OversizedBatch> oversized_;
  std::deque<OutgoingPartition> partitions_;
  KafkaClient client_;
  std::vector<KafkaTopic> topics_;
};

}  // namespace millrace
