#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "codecs/messages/message_decoder.h"
#include "config/job_file.h"
#include "connectors/kafka/client/client_config.h"
#include "connectors/kafka/client/topic_partition.h"
#include "transforms/name_filter.h"
#include "transforms/transformer.h"

namespace millrace {

enum class KafkaStartMode : uint8_t { earliest, latest, group_offsets, specific_offsets, timestamp };

struct StartChoice {
  KafkaStartMode mode = KafkaStartMode::earliest;
  /// For every partition that `offsets` does not name.
  std::optional<int64_t> offset;
  Offsets offsets;
  /// Milliseconds since 1970.
  int64_t timestamp = 0;
};

/// Topics that share a format and a start.
struct Subscription {
  /// Empty if there is a pattern.
  std::set<std::string> names;
  NameFilter pattern;
  std::shared_ptr<const MessageDecoder> decoder;
  StartChoice start;
  std::optional<int64_t> end_timestamp;
};

struct KafkaSourceConfig {
  KafkaClientConfig client;
  std::vector<Subscription> subscriptions;
  /// The topics and patterns as written, to tell when they were edited.
  std::string selection;
  std::set<std::string> marks_topics;
  /// Of a spread job, the one partition to read.
  std::optional<TopicPartition> part;
  /// The job file vouches for it of other producers.
  bool partitioned_by_key = false;
  std::string group;
  bool mirrors_offsets = true;
  bool bounded = false;
  /// Empty if new topics and partitions wait for the next start.
  std::optional<std::chrono::milliseconds> discovery_interval;
  bool whole_transactions = true;
  std::chrono::milliseconds schema_wait{};
  bool skips_bad_records = false;
  /// A transform keeps values from the sinks, so a record must not be shown or kept as it is.
  bool hides_values = false;
  /// Those through which `check` shows records: of the first sink that hides values, else of the first.
  TransformRules shown_transforms;
  /// One lane's share of `engine.memory`.
  size_t memory = 0;

  /// The first that selects the topic, or null.
  [[nodiscard]] const Subscription* subscription_of(const std::string& topic) const;
};

std::vector<Option> kafka_source_options();

KafkaSourceConfig read_kafka_source(const Settings& settings, const JobFile& job);

/// Adds an entry of `start_mode.offsets` or `--offsets`. False if it is malformed.
bool add_offset(std::string_view partition, std::string_view offset, Offsets& offsets);

}  // namespace millrace
