#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "connectors/kafka/client/client.h"
#include "connectors/kafka/client/topic_partition.h"

namespace millrace {

/// Fetches the committed records of chosen partitions, and joins no group. Its caller knows each by a slot.
class KafkaConsumer {
 public:
  /// Takes a record, or with `RD_KAFKA_RESP_ERR__PARTITION_EOF` the news that all before its offset was fetched. It
  /// must not start or stop a partition.
  using Use = std::function<void(size_t slot, const rd_kafka_message_t&)>;

  struct Tuning {
    /// About what the library holds.
    size_t memory = 0;
    /// How many are expected.
    size_t partitions = 1;
    /// How long a broker holds a fetch for which it has nothing. A record ends that at once; but the news of a
    /// partition's end, and a partition that is started meanwhile, must wait.
    std::chrono::milliseconds fetch_wait{5};
  };

  KafkaConsumer(const KafkaClientConfig& config, const Tuning& tuning, std::stop_token stop);
  KafkaConsumer(const KafkaConsumer&) = delete;
  KafkaConsumer& operator=(const KafkaConsumer&) = delete;
  ~KafkaConsumer();

  /// Drops what was fetched for the partition and not yet polled.
  void start(size_t slot, const TopicPartition& partition, int64_t offset);
  void stop(const TopicPartition& partition);
  /// Starts each partition that `other` reads, after what that has passed on.
  void start_after(const KafkaConsumer& other);
  void stop_all();
  /// Whether it has found the end of each partition that `other` reads, just where that one is.
  [[nodiscard]] bool has_ends_of(const KafkaConsumer& other) const;
  /// Passes on some of what has arrived, or waits that long for anything or a stop. False if there was nothing.
  bool poll(int timeout_ms, const Use& use);

 private:
  static constexpr size_t stopped = SIZE_MAX;

  struct Place {
    size_t slot = stopped;
    int64_t next = 0;
    bool at_end = false;
  };

  struct Topic {
    KafkaTopic handle;
    /// By partition.
    std::vector<Place> places;
  };

  [[nodiscard]] std::map<TopicPartition, Place> started() const;
  void pass_on(const rd_kafka_message_t& message, const Use& use);

  KafkaClient client_;
  std::map<std::string, Topic, std::less<>> topics_;
  KafkaQueue queue_;
  Topic* last_topic_ = nullptr;
  std::stop_token stop_;
  std::stop_callback<std::function<void()>> end_wait_;
};

}  // namespace millrace
