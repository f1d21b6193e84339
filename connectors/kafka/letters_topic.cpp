#include "connectors/kafka/letters_topic.h"

#include <algorithm>
#include <utility>

#include "connectors/kafka/marks_topic.h"
#include "connectors/kafka/topic_template.h"
#include "model/text.h"
#include "state/letter_pieces.h"

namespace millrace {

TopicShape letters_topic_shape(int32_t replication_factor) {
  return {.partitions = 1,
          .replication_factor = replication_factor,
          .config = {{"cleanup.policy", "delete"},
                     {"retention.ms", "-1"},
                     {"retention.bytes", "-1"},
                     {"max.message.bytes", "4000000"}}};
}

std::string letters_topic(const KafkaSinkConfig& config, const std::string& job) {
  return legal_topic(letters_topic_prefix(config.marks_topic) + job);
}

void LetterSender::send(std::vector<std::string> letters) {
  if (letters.empty()) return;
  if (partition_ == nullptr) {
    const std::string topic = letters_topic(*config_, request_->job);
    ensure_topics(producer_->client(), {&topic, 1}, letters_topic_shape(config_->shape.replication_factor));
    partition_ = &producer_->add_partition(topic, 0);
  }
  const MarkKeys keys(request_->job, request_->lane);
  for (std::string& letter : letters) {
    for_each_piece(std::move(letter), [&](size_t index, std::string_view piece) {
      producer_->send(*partition_, {keys.entry(std::to_string(index)), piece, mark_headers()});
    });
  }
}

void read_kafka_letters(const KafkaSinkConfig& config, const SinkRequest& request,
                        const std::function<void(std::string_view)>& use) {
  const std::string topic = letters_topic(config, request.job);
  MarkReader reader(config.client, topic, request);
  // A user who has no right to it has written no letters either, and is not shown it.
  if (std::ranges::count(list_topics(reader.client()), topic) == 0) return;
  const MarkKeys keys(request.job, request.lane);
  LetterJoiner joiner(use);
  reader.read_records([&](int64_t /*offset*/, std::string_view key, std::optional<std::string_view> piece) {
    const auto index = parse_number<size_t>(keys.entry_name(key).value_or(""));
    if (index && piece) joiner.add(*index, *piece);
  });
}

}  // namespace millrace
