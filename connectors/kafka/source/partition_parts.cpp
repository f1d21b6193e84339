#include "connectors/kafka/source/partition_parts.h"

#include <algorithm>
#include <utility>

#include "connectors/kafka/source/cluster.h"
#include "connectors/kafka/source/position.h"

namespace millrace {

std::vector<std::string> PartitionParts::parts_of(const Mark& whole) const {
  const KafkaPosition position = KafkaPosition::of(whole);
  std::vector<std::string> parts;
  for (const auto& [partition, place] : position.partitions) {
    // A part reads in the partition's order, and so cannot leave out records that have passed others.
    if (!place.ahead.empty()) return {};
    if (config_->subscription_of(partition.topic) == nullptr) continue;
    if (position.awaited.contains(partition.topic)) return {};
    parts.push_back(partition.text());
  }
  return parts;
}

Mark PartitionParts::cut(const Mark& whole, const std::string& part) const {
  KafkaPosition all = KafkaPosition::of(whole);
  const TopicPartition partition = TopicPartition::parse(part).value();
  KafkaPosition own;
  own.partitions[partition] = all.partitions.at(partition);
  own.topic_ids[partition.topic] = all.topic_ids[partition.topic];
  own.selection = all.selection;
  own.divided_into = std::prev(all.partitions.upper_bound({partition.topic, INT32_MAX}))->first.index + 1;
  Mark mark;
  put_position(std::move(own), mark);
  return mark;
}

void PartitionParts::join(Mark& whole, const std::map<std::string, Mark>& parts) const {
  KafkaPosition all = KafkaPosition::of(whole);
  const Offsets before = all.offsets();
  for (const auto& [name, mark] : parts) {
    for (auto& [partition, place] : KafkaPosition::of(mark).partitions) all.partitions[partition] = std::move(place);
  }
  if (all.offsets() == before) return;
  // The parts have left gaps in the producers' numbers, as a person does who chooses offsets.
  all.streams = {};
  all.chosen_at = kafka_time_now();
  Entries others = whole.entries;
  put_position(std::move(all), whole);
  // Pages of offsets are all written again, and what is left is not the source's.
  std::erase_if(others, [](const auto& entry) { return is_page_of_offsets(entry.first); });
  whole.entries.merge(others);
}

bool PartitionParts::has_outgrown(const Mark& whole) const {
  const KafkaPosition position = KafkaPosition::of(whole);
  if (position.selection != config_->selection) return true;
  if (!config_->discovery_interval) return false;
  return std::ranges::any_of(partitions_of(SourceCluster(*config_).find_topics()),
                             [&](const auto& each) { return !position.partitions.contains(each.first); });
}

}  // namespace millrace
