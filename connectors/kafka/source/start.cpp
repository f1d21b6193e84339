#include "connectors/kafka/source/start.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <thread>

#include "connectors/kafka/client/group.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

Offsets to_read(const KafkaSourceConfig& config, const FoundTopics& topics) {
  Offsets partitions = partitions_of(topics);
  if (config.part) std::erase_if(partitions, [&](const auto& each) { return each.first != *config.part; });
  return partitions;
}

/// The selected topics and the extent of their partitions, at one moment.
struct Logs {
  explicit Logs(SourceCluster& cluster)
      : topics(cluster.find_topics()),
        starts(cluster.starts(to_read(cluster.config(), topics))),
        ends(cluster.written_ends(starts)) {}

  FoundTopics topics;
  Offsets starts;
  Offsets ends;
};

std::string set_command(const Offsets& offsets) {
  return "`millrace state set JOB --offsets " + offsets_text(offsets) + '`';
}

void require_within(const Logs& logs, const Offsets& offsets, std::string_view origin) {
  for (const auto& [partition, offset] : offsets) {
    if (!logs.starts.contains(partition)) {
      throw Failure(Fault::blocked, fmt::format("{} names {}, which the job does not read", origin, partition.text()),
                    "name partitions of the job's topics, as TOPIC-PARTITION");
    }
    const int64_t start = logs.starts.at(partition);
    const int64_t end = logs.ends.at(partition);
    if (offset >= start && offset <= end) continue;
    throw Failure(Fault::blocked,
                  fmt::format("{} gives topic {}, partition {} the offset {}, which is {}", origin, partition.topic,
                              partition.index, offset, offset < start ? "lost to retention" : "past its end"),
                  fmt::format("choose an offset from {} to {}, or start at earliest or latest", start, end));
  }
}

Offsets offsets_of_group(SourceCluster& cluster, const Logs& logs, const Offsets& starts) {
  const KafkaSourceConfig& config = cluster.config();
  Offsets offsets = KafkaGroup(config.client, config.group).offsets(starts);
  require_within(logs, offsets, "the consumer group " + config.group);
  if (offsets.size() < starts.size() && config.client.offset_reset == "none") {
    throw Failure(Fault::blocked,
                  "the consumer group " + config.group + " lacks offsets, and auto.offset.reset is none",
                  "commit offsets for every partition, or choose another start_mode");
  }
  offsets.merge(config.client.offset_reset == "latest" ? cluster.committed_ends(starts) : Offsets(starts));
  return offsets;
}

/// For the keys of `starts`.
Offsets offsets_for(SourceCluster& cluster, const Logs& logs, const StartChoice& choice, Offsets starts) {
  if (choice.mode == KafkaStartMode::latest) return cluster.committed_ends(starts);
  if (choice.mode == KafkaStartMode::timestamp) return cluster.offsets_at(starts, choice.timestamp);
  if (choice.mode == KafkaStartMode::group_offsets) return offsets_of_group(cluster, logs, starts);
  require_within(logs, choice.offsets, "start_mode.offsets");
  for (auto& [partition, offset] : starts) {
    const auto named = choice.offsets.find(partition);
    offset = named == choice.offsets.end() ? choice.offset.value_or(offset) : named->second;
  }
  require_within(logs, starts, "start_mode.offset");
  return starts;
}

void put(const Offsets& offsets, KafkaPosition& position) {
  for (const auto& [partition, offset] : offsets) {
    position.partitions[partition] = {.next = offset};
    if (offset > 0) position.chosen_at = kafka_time_now();
  }
}

/// Starts the partitions that the position lacks as the job file says.
void put_as_configured(SourceCluster& cluster, const Logs& logs, KafkaPosition& position) {
  std::map<const Subscription*, Offsets> lacking;
  for (const auto& [partition, start] : logs.starts) {
    if (!position.partitions.contains(partition)) {
      lacking[cluster.config().subscription_of(partition.topic)][partition] = start;
    }
  }
  for (const auto& [subscription, starts] : lacking)
    put(offsets_for(cluster, logs, subscription->start, starts), position);
}

void put_at_log_start(const Logs& logs, KafkaPosition& position) {
  Offsets lacking = logs.starts;
  std::erase_if(lacking, [&](const auto& each) { return position.partitions.contains(each.first); });
  put(lacking, position);
}

/// How it shows that the position's partition is not in the topic that now has its name. Empty if it does not.
std::string sign_of_recreation(const KafkaPosition& position, const TopicPartition& partition,
                               const TopicDescription& topic) {
  const auto id = position.topic_ids.find(partition.topic);
  if (id != position.topic_ids.end() && !topic.id.empty() && id->second != topic.id) return "its id has changed";
  return partition.index < topic.partitions ? "" : "it has fewer partitions";
}

void require_same_topics(const KafkaSourceConfig& config, const Logs& logs, const KafkaPosition& position) {
  for (const auto& [partition, place] : position.partitions) {
    const auto topic = logs.topics.find(partition.topic);
    if (topic != logs.topics.end()) {
      const std::string sign = sign_of_recreation(position, partition, topic->second);
      if (!sign.empty()) throw recreated_topic(partition.topic, topic->second.partitions, sign);
    } else if (config.subscription_of(partition.topic) != nullptr) {
      throw Failure(Fault::blocked,
                    "the topic " + partition.topic +
                        " was deleted, perhaps with records that the job had not read, or "
                        "the user may no longer see it",
                    "check bootstrap.servers and the user's rights; to go on without it, run `millrace state set JOB "
                    "--offsets keep`");
    }
  }
}

void require_offsets_present(const Logs& logs, const KafkaPosition& position) {
  Offsets restarts;
  std::string cause;
  for (const auto& [partition, start] : logs.starts) {
    const PartitionPlace& place = position.partitions.at(partition);
    const int64_t end = logs.ends.at(partition);
    const int64_t reached = std::max(place.next, place.last.offset + 1);
    if (place.next >= start && reached <= end) continue;
    restarts[partition] = start;
    if (!cause.empty()) continue;
    cause = fmt::format("topic {}, partition {}: ", partition.topic, partition.index);
    cause += place.next < start
                 ? fmt::format("offsets {} to {} were lost to retention before they were read", place.next, start - 1)
                 : fmt::format(
                       "the job has reached offset {}, but the log ends at {}: it was truncated, or the topic "
                       "was recreated",
                       reached, end);
  }
  if (restarts.empty()) return;
  throw Failure(Fault::blocked, cause,
                "have the producer send its rows again, or accept the loss; then go on from the oldest records with " +
                    set_command(restarts));
}

void note_topics(const KafkaSourceConfig& config, const Logs& logs, KafkaPosition& position) {
  for (const auto& [name, topic] : logs.topics) position.topic_ids[name] = topic.id;
  position.selection = config.selection;
}

KafkaStart start_from(SourceCluster& cluster, const Mark& mark) {
  const KafkaSourceConfig& config = cluster.config();
  Logs logs(cluster);
  KafkaPosition position;
  if (mark.head.position.empty()) {
    require_named_topics(config, logs.topics);
    put_as_configured(cluster, logs, position);
  } else {
    position = KafkaPosition::of(mark);
    require_same_topics(config, logs, position);
    for (const auto& [partition, start] : logs.starts) {
      if (!position.partitions.contains(partition) &&
          position.partitions.contains({partition.topic, partition.index - 1}))
        position.awaited[partition.topic] = partition.index;
    }
    if (position.selection != config.selection) put_at_log_start(logs, position);
    // What has appeared since must be there from its first record.
    for (const auto& [partition, start] : logs.starts) position.partitions.try_emplace(partition);
    require_offsets_present(logs, position);
  }
  note_topics(config, logs, position);
  return {std::move(logs.topics), std::move(position), std::move(logs.starts)};
}

Offsets read_offsets(const std::string& text) {
  Offsets offsets;
  for (const std::string_view entry : split(text, ',')) {
    const auto sides = split(entry, '=');
    if (sides.size() == 2 && add_offset(sides[0], sides[1], offsets)) continue;
    throw Failure(Fault::usage, fmt::format("'{}' in --offsets is not TOPIC-PARTITION=OFFSET, or repeats one", entry),
                  "write orders-0=1200,orders-1=900; or earliest, latest or keep");
  }
  return offsets;
}

/// The offsets of `mark` in the topics that are still the same.
KafkaPosition kept_offsets(const Logs& logs, const Mark& mark) {
  KafkaPosition stored = KafkaPosition::of(mark);
  std::set<std::string> gone;
  for (const auto& [partition, place] : stored.partitions) {
    const auto topic = logs.topics.find(partition.topic);
    if (topic == logs.topics.end() || !sign_of_recreation(stored, partition, topic->second).empty()) {
      gone.insert(partition.topic);
    }
  }
  std::erase_if(stored.partitions, [&](const auto& each) { return gone.contains(each.first.topic); });
  return {.partitions = std::move(stored.partitions)};
}

}  // namespace

KafkaStart locate_start(SourceCluster& cluster, const Mark& mark) {
  // A broker that has just started, or just become a leader, may say less than it has.
  constexpr int second_looks = 3;
  for (int look = 0; look < second_looks && !mark.head.position.empty(); ++look) {
    try {
      return start_from(cluster, mark);
    } catch (const Failure& failure) {
      if (failure.fault() != Fault::blocked) throw;
      std::this_thread::sleep_for(300ms);
    }
  }
  return start_from(cluster, mark);
}

KafkaPosition locate_choice(SourceCluster& cluster, const Mark& mark, const PositionChoice& choice) {
  if (choice.gtids || choice.file) {
    throw Failure(Fault::usage, "--gtid and --file are for a MySQL source", "give --offsets or --timestamp");
  }
  const Logs logs(cluster);
  KafkaPosition position;
  if (choice.timestamp) {
    put(cluster.offsets_at(logs.starts, std::max<int64_t>(*choice.timestamp, 0)), position);
  } else if (choice.offsets == "earliest" || choice.offsets == "latest") {
    put(choice.offsets == "latest" ? cluster.committed_ends(logs.starts) : logs.starts, position);
  } else {
    const Offsets named = choice.offsets == "keep" ? Offsets() : read_offsets(*choice.offsets);
    require_within(logs, named, "--offsets");
    if (!mark.head.position.empty()) position = kept_offsets(logs, mark);
    put(named, position);
    if (mark.head.position.empty()) put_as_configured(cluster, logs, position);
    put_at_log_start(logs, position);
  }
  position.chosen_at = kafka_time_now();
  note_topics(cluster.config(), logs, position);
  return position;
}

void require_named_topics(const KafkaSourceConfig& config, const FoundTopics& topics) {
  for (const Subscription& subscription : config.subscriptions) {
    for (const std::string& name : subscription.names) {
      if (topics.contains(name)) continue;
      throw Failure(Fault::blocked, "the topic " + name + " does not exist, or the user may not see it",
                    "correct topic, create it, or grant the user Read on it; with pattern = true the job waits for it");
    }
  }
}

Failure recreated_topic(const std::string& topic, int32_t partitions, const std::string& sign) {
  return {
      Fault::blocked,
      fmt::format("the topic {} was recreated or truncated, so the job's offsets mean nothing in it: {}", topic, sign),
      "check bootstrap.servers; to read it from its start, run " +
          set_command(partitions_of({{topic, {.partitions = partitions}}}))};
}

}  // namespace millrace
