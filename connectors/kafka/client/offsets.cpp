#include "connectors/kafka/client/offsets.h"

#include <utility>

#include "connectors/kafka/client/admin_request.h"

namespace millrace {

PartitionList list_of(const Offsets& offsets) {
  PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size())));
  for (const auto& [partition, offset] : offsets) {
    rd_kafka_topic_partition_list_add(list.get(), partition.topic.c_str(), partition.index)->offset = offset;
  }
  return list;
}

std::map<TopicPartition, FoundOffset> find_offsets(KafkaClient& client, const Offsets& wanted,
                                                   rd_kafka_IsolationLevel_t level) {
  std::map<TopicPartition, FoundOffset> found;
  if (wanted.empty()) return found;
  const std::string action = "find offsets in the topic " + wanted.begin()->first.topic;
  const PartitionList list = list_of(wanted);
  client.await_polling(action, {}, [&] {
    AdminRequest request(client, RD_KAFKA_ADMIN_OP_LISTOFFSETS);
    const KafkaError unused(rd_kafka_AdminOptions_set_isolation_level(request.options(), level));
    rd_kafka_ListOffsets(client.handle(), list.get(), request.options(), request.queue());
    for (const auto* result : elements(rd_kafka_ListOffsets_result_infos, request.answer(action))) {
      const rd_kafka_topic_partition_t* each = rd_kafka_ListOffsetsResultInfo_topic_partition(result);
      if (each->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
        found[{each->topic, each->partition}] = {each->offset, rd_kafka_ListOffsetsResultInfo_timestamp(result)};
        continue;
      }
      // A new topic, or one on a broker that has just started, has no leader for a moment.
      client.throw_unless_transient(std::string("find offsets in the topic ") + each->topic, each->err);
    }
    return found.size() == wanted.size();
  });
  return found;
}

int64_t end_offset(KafkaClient& client, const std::string& topic, int32_t partition, rd_kafka_IsolationLevel_t level) {
  return find_offsets(client, {{{topic, partition}, RD_KAFKA_OFFSET_SPEC_LATEST}}, level).begin()->second.offset;
}

}  // namespace millrace
