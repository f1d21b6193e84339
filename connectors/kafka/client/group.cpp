#include "connectors/kafka/client/group.h"

#include <span>
#include <utility>

#include "connectors/kafka/client/offsets.h"

namespace millrace {
namespace {

constexpr Patience patience{.limit = std::chrono::seconds(6)};

KafkaProperties group_properties(const std::string& name) {
  return {
      {"group.id", name},
      {"enable.auto.commit", "false"},
      // How long a commit waits for the coordinator, also while the client is destroyed.
      {"session.timeout.ms", "3000"},
      {"heartbeat.interval.ms", "1000"},
      {"socket.timeout.ms", "5000"},
  };
}

Offsets offsets_in(const KafkaClient& client, std::string_view action, const rd_kafka_topic_partition_list_t& list) {
  Offsets offsets;
  for (const rd_kafka_topic_partition_t& each : std::span(list.elems, static_cast<size_t>(list.cnt))) {
    if (each.err != RD_KAFKA_RESP_ERR_NO_ERROR) throw client.failure(action, each.err);
    if (each.offset >= 0) offsets[{each.topic, each.partition}] = each.offset;
  }
  return offsets;
}

}  // namespace

KafkaGroup::KafkaGroup(const KafkaClientConfig& config, std::string name, std::stop_token stop)
    : name_(std::move(name)), client_(RD_KAFKA_CONSUMER, config, group_properties(name_), std::move(stop)) {}

Offsets KafkaGroup::offsets(const Offsets& partitions) {
  if (partitions.empty()) return {};
  constexpr int attempt_ms = 1500;
  const std::string action = "read the offsets of the consumer group " + name_;
  const PartitionList list = list_of(partitions);
  client_.await_polling(action, patience, [&] {
    const auto code = rd_kafka_committed(client_.handle(), list.get(), attempt_ms);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return true;
    throw_if_refused(action);
    client_.throw_unless_transient(action, code);
    return false;
  });
  return offsets_in(client_, action, *list);
}

void KafkaGroup::commit(const Offsets& offsets) {
  const std::string action = "commit offsets to the consumer group " + name_;
  const KafkaQueue queue(rd_kafka_queue_new(client_.handle()));
  if (const auto code =
          rd_kafka_commit_queue(client_.handle(), list_of(offsets).get(), queue.get(), nullptr, nullptr)) {
    throw client_.failure(action, code);
  }
  KafkaEvent answer;
  client_.await(action, patience, [&] {
    throw_if_refused(action);
    answer.reset(rd_kafka_queue_poll(queue.get(), KafkaClient::slice_ms));
    return answer != nullptr;
  });
  if (const auto code = rd_kafka_event_error(answer.get())) throw client_.failure(action, code);
  offsets_in(client_, action, *rd_kafka_event_topic_partition_list(answer.get()));
}

void KafkaGroup::throw_if_refused(std::string_view action) {
  while (const KafkaMessage error{rd_kafka_consumer_poll(client_.handle(), 0)}) {
    client_.throw_unless_transient(action, error->err);
  }
}

}  // namespace millrace
