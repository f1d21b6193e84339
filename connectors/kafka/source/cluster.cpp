#include "connectors/kafka/source/cluster.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace millrace {

SourceCluster::SourceCluster(const KafkaSourceConfig& config, std::stop_token stop)
    : config_(config), client_(RD_KAFKA_CONSUMER, config.client, {{"socket.timeout.ms", "10000"}}, std::move(stop)) {}

FoundTopics SourceCluster::find_topics() {
  found_.clear();
  if (gives_ids_ && std::ranges::all_of(config_.subscriptions, &NameFilter::empty, &Subscription::pattern)) {
    for (const Subscription& each : config_.subscriptions)
      found_.insert(found_.end(), each.names.begin(), each.names.end());
  } else {
    found_ = list_topics(client_);
  }
  std::erase_if(found_, [&](const std::string& name) { return config_.subscription_of(name) == nullptr; });
  return describe(found_);
}

FoundTopics SourceCluster::look_again() {
  return gives_ids_ ? describe(found_) : find_topics();
}

FoundTopics SourceCluster::describe(const std::vector<std::string>& names) {
  FoundTopics topics;
  if (names.empty()) return topics;
  std::vector<TopicDescription> descriptions = describe_topics(client_, names);
  for (size_t i = 0; i < names.size(); ++i) {
    gives_ids_ = gives_ids_ || !descriptions[i].id.empty();
    if (descriptions[i].partitions > 0) topics[names[i]] = std::move(descriptions[i]);
  }
  return topics;
}

void SourceCluster::load_settings(const std::vector<std::string>& topics) {
  if (topics.empty()) return;
  std::vector<TopicConfig> configs(topics.size());
  try {
    configs = describe_topic_configs(client_, topics);
  } catch (const Failure& failure) {
    // Brokers before 0.11 do not know the request.
    if (failure.fault() == Fault::transient) throw;
  }
  for (size_t i = 0; i < topics.size(); ++i) settings_[topics[i]] = std::move(configs[i]);
}

const TopicConfig& SourceCluster::settings_of(const std::string& topic) {
  if (!settings_.contains(topic)) load_settings({topic});
  return settings_.at(topic);
}

bool SourceCluster::is_compacted(const std::string& topic) {
  const TopicConfig& settings = settings_of(topic);
  const auto policy = settings.find("cleanup.policy");
  return policy != settings.end() && policy->second.find("compact") != std::string::npos;
}

Offsets SourceCluster::starts(const Offsets& partitions) {
  return find(partitions, RD_KAFKA_OFFSET_SPEC_EARLIEST, RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED);
}

Offsets SourceCluster::committed_ends(const Offsets& partitions) {
  return find(partitions, RD_KAFKA_OFFSET_SPEC_LATEST, RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED);
}

Offsets SourceCluster::written_ends(const Offsets& partitions) {
  return find(partitions, RD_KAFKA_OFFSET_SPEC_LATEST, RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED);
}

Offsets SourceCluster::offsets_at(const Offsets& partitions, int64_t time) {
  // The ends come first, so that a record written meanwhile is not passed over.
  Offsets offsets = committed_ends(partitions);
  for (const auto& [partition, offset] : find(partitions, time, RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED)) {
    if (offset >= 0) offsets[partition] = offset;
  }
  return offsets;
}

Offsets SourceCluster::find(Offsets partitions, int64_t wanted, rd_kafka_IsolationLevel_t level) {
  for (auto& [partition, offset] : partitions) offset = wanted;
  for (const auto& [partition, found] : find_offsets(client_, partitions, level)) partitions[partition] = found.offset;
  return partitions;
}

Offsets partitions_of(const FoundTopics& topics) {
  Offsets partitions;
  for (const auto& [name, topic] : topics) {
    for (int32_t index = 0; index < topic.partitions; ++index) partitions[{name, index}] = 0;
  }
  return partitions;
}

int64_t kafka_time_now() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

}  // namespace millrace
