#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/kafka/client/producer.h"
#include "connectors/kafka/sink_config.h"
#include "model/sink.h"

// A job's dead letters in partition 0 of a topic of its own, which is made for the first.

namespace millrace {

/// What the names of all such topics beside a marks topic start with.
inline std::string letters_topic_prefix(const std::string& marks_topic) {
  return marks_topic + "-letters-";
}

std::string letters_topic(const KafkaSinkConfig& config, const std::string& job);

TopicShape letters_topic_shape(int32_t replication_factor);

/// Adds a lane's letters to the producer's open transaction. All arguments must outlive it.
class LetterSender {
 public:
  LetterSender(const KafkaSinkConfig& config, const SinkRequest& request, KafkaProducer& producer)
      : config_(&config), request_(&request), producer_(&producer) {}

  void send(std::vector<std::string> letters);

 private:
  const KafkaSinkConfig* config_;
  const SinkRequest* request_;
  KafkaProducer* producer_;
  OutgoingPartition* partition_ = nullptr;
};

void read_kafka_letters(const KafkaSinkConfig& config, const SinkRequest& request,
                        const std::function<void(std::string_view)>& use);

}  // namespace millrace
