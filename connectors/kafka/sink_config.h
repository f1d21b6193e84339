#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "codecs/formats/format.h"
#include "config/job_file.h"
#include "connectors/kafka/client/admin.h"
#include "connectors/kafka/client/client_config.h"
#include "connectors/kafka/record_rules.h"

namespace millrace {

struct KafkaSinkConfig {
  KafkaClientConfig client;
  RecordRules rules;
  /// Of the topics that the sink creates for records.
  TopicShape shape;
  std::string marks_topic;
  bool transactional = true;
  bool stamps_records = true;
  std::string transaction_prefix;
  /// `on_error` is `dead_letter`.
  bool expects_letters = false;
};

std::vector<Option> kafka_sink_options();

bool is_transactional(const Settings& settings);

KafkaSinkConfig read_kafka_sink(const Settings& settings, const JobFile& job);

}  // namespace millrace
