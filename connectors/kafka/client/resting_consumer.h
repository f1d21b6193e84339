#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <stop_token>

#include "connectors/kafka/client/consumer.h"

namespace millrace {

/// A KafkaConsumer that costs little while nothing comes. Fetches that wait briefly use the processor, those that wait
/// long hold up a busy reader, and a client cannot change between them. So in a lull a second client takes over.
class RestingConsumer {
 public:
  /// `config` must outlive it.
  RestingConsumer(const KafkaClientConfig& config, const KafkaConsumer::Tuning& tuning, std::stop_token stop);

  void start(size_t slot, const TopicPartition& partition, int64_t offset);
  void stop(const TopicPartition& partition);
  bool poll(int timeout_ms, const KafkaConsumer::Use& use);
  [[nodiscard]] bool rests() const { return state_ == State::resting; }

 private:
  using Clock = std::chrono::steady_clock;

  enum class State : uint8_t {
    awake,
    dozing,   ///< Both fetch, until the patient one has every partition in its fetches. Only the quick one counts.
    resting,  ///< Only the patient one fetches.
    stirred,  ///< It has brought something, and goes on for a moment, for the rest of that transaction.
  };

  void doze();
  void wake();

  const KafkaClientConfig& config_;
  KafkaConsumer::Tuning tuning_;
  std::stop_token stop_;
  KafkaConsumer quick_;
  std::optional<KafkaConsumer> patient_;
  State state_ = State::awake;
  Clock::time_point last_news_ = Clock::now();
};

}  // namespace millrace
