#include "connectors/kafka/client/consumer.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

namespace millrace {
namespace {

KafkaProperties consumer_properties(const KafkaClientConfig& config, const KafkaConsumer::Tuning& tuning) {
  const auto [memory, partitions, fetch_wait] = tuning;
  constexpr size_t least_fetch = size_t{16} << 10U;
  constexpr size_t bookkeeping = 1024;
  // What is fetched is compressed, and grows severalfold in the queue. A larger batch still comes, alone.
  const auto fetch_bytes = static_cast<size_t>(
      config.number("fetch.max.bytes").value_or(std::clamp<size_t>(memory / 8, least_fetch, size_t{32} << 20U)));
  // A fetch brings only one batch that is over its partition's limit, so more memory must raise that too.
  const size_t partition_bytes = std::max({fetch_bytes / std::max<size_t>(partitions, 1), memory / 512, least_fetch});
  return {
      {"isolation.level", "read_committed"},
      {"auto.offset.reset", "error"},
      {"enable.partition.eof", "true"},
      {"enable.auto.commit", "false"},
      {"check.crcs", "true"},
      {"fetch.wait.max.ms", std::to_string(fetch_wait.count())},
      {"fetch.queue.backoff.ms", "2"},
      // See RecordFeed::fetch for why it is not shorter.
      {"fetch.error.backoff.ms", "300"},
      {"socket.timeout.ms", "10000"},
      {"fetch.max.bytes", std::to_string(fetch_bytes)},
      {"message.max.bytes", std::to_string(std::clamp<size_t>(fetch_bytes, 1000, 1'000'000'000))},
      // Past the default of 100 MB, the library drops the connection and fetches the same batch again, without end.
      {"receive.message.max.bytes", "2147483647"},
      {"fetch.message.max.bytes", std::to_string(partition_bytes)},
      {"queued.max.messages.kbytes", std::to_string(std::min<size_t>(memory / 2048, 1'000'000))},
      {"queued.min.messages", std::to_string(std::min<size_t>(memory / bookkeeping, 1'000'000))},
  };
}

/// Destroys what one poll has brought.
struct Polled {
  static constexpr size_t most = 256;

  Polled() = default;
  Polled(const Polled&) = delete;
  Polled& operator=(const Polled&) = delete;
  ~Polled() { std::ranges::for_each(all(), rd_kafka_message_destroy); }

  [[nodiscard]] std::span<rd_kafka_message_t*> all() { return std::span(messages).first(count); }

  std::array<rd_kafka_message_t*, most> messages{};
  size_t count = 0;
};

}  // namespace

KafkaConsumer::KafkaConsumer(const KafkaClientConfig& config, const Tuning& tuning, std::stop_token stop)
    : client_(RD_KAFKA_CONSUMER, config, consumer_properties(config, tuning), stop),
      queue_(rd_kafka_queue_new(client_.handle())),
      stop_(std::move(stop)),
      end_wait_(stop_, [this] { rd_kafka_queue_yield(queue_.get()); }) {}

// Destroying the client would wait for ever for a partition that is still read.
KafkaConsumer::~KafkaConsumer() {
  stop_all();
}

void KafkaConsumer::start(size_t slot, const TopicPartition& partition, int64_t offset) {
  Topic& topic = topics_[partition.topic];
  const auto index = static_cast<size_t>(partition.index);
  if (!topic.handle) topic.handle = client_.topic(partition.topic);
  topic.places.resize(std::max(topic.places.size(), index + 1));
  stop(partition);
  if (rd_kafka_consume_start_queue(topic.handle.get(), partition.index, offset, queue_.get()) != 0) {
    throw client_.failure("read " + partition.text(), rd_kafka_last_error());
  }
  topic.places[index] = {.slot = slot, .next = offset};
}

void KafkaConsumer::stop(const TopicPartition& partition) {
  Topic& topic = topics_.at(partition.topic);
  if (std::exchange(topic.places[static_cast<size_t>(partition.index)].slot, stopped) == stopped) return;
  rd_kafka_consume_stop(topic.handle.get(), partition.index);
}

void KafkaConsumer::start_after(const KafkaConsumer& other) {
  for (const auto& [partition, place] : other.started()) start(place.slot, partition, place.next);
}

void KafkaConsumer::stop_all() {
  for (const auto& [partition, place] : started()) stop(partition);
}

bool KafkaConsumer::has_ends_of(const KafkaConsumer& other) const {
  return std::ranges::equal(started(), other.started(), [](const auto& own, const auto& theirs) {
    return own.first == theirs.first && own.second.at_end && own.second.next == theirs.second.next;
  });
}

std::map<TopicPartition, KafkaConsumer::Place> KafkaConsumer::started() const {
  std::map<TopicPartition, Place> all;
  for (const auto& [name, topic] : topics_) {
    for (size_t index = 0; index < topic.places.size(); ++index) {
      if (topic.places[index].slot != stopped) all[{name, static_cast<int32_t>(index)}] = topic.places[index];
    }
  }
  return all;
}

bool KafkaConsumer::poll(int timeout_ms, const Use& use) {
  Polled polled;
  polled.count = static_cast<size_t>(
      std::max<ssize_t>(rd_kafka_consume_batch_queue(queue_.get(), 0, polled.messages.data(), Polled::most), 0));
  if (polled.count == 0 && timeout_ms > 0) {
    client_.throw_if_refused("fetch records");
    // A stop ends only one call, which may have been the one above.
    if (stop_.stop_requested()) timeout_ms = std::min(timeout_ms, KafkaClient::slice_ms);
    polled.messages[0] = rd_kafka_consume_queue(queue_.get(), timeout_ms);
    polled.count = polled.messages[0] == nullptr ? 0 : 1;
  }
  if (polled.count == 0) return false;
  client_.note_answer();
  for (const rd_kafka_message_t* message : polled.all()) pass_on(*message, use);
  return true;
}

void KafkaConsumer::pass_on(const rd_kafka_message_t& message, const Use& use) {
  const bool at_end = message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
  if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR && !at_end) {
    const std::string what = message.rkt == nullptr ? "" : rd_kafka_topic_name(message.rkt);
    throw client_.failure("read the topic " + what, message.err, rd_kafka_message_errstr(&message));
  }
  if (last_topic_ == nullptr || last_topic_->handle.get() != message.rkt) {
    last_topic_ = &topics_.find(std::string_view(rd_kafka_topic_name(message.rkt)))->second;
  }
  Place& place = last_topic_->places[static_cast<size_t>(message.partition)];
  if (place.slot == stopped) return;
  place.next = message.offset + (at_end ? 0 : 1);
  place.at_end = at_end;
  use(place.slot, message);
}

}  // namespace millrace
