#include "connectors/kafka/sink_config.h"

#include <algorithm>

#include "connectors/kafka/topic_template.h"
#include "connectors/sink_formats.h"
#include "connectors/sink_options.h"

namespace millrace {
namespace {

constexpr int64_t most_partitions = 100'000;
constexpr std::string_view table_topics = ".${database_name}.${table_name}";

std::vector<Option> record_options() {
  return {
      {.name = "topic",
       .help = "The topic. May hold `${database_name}`, `${table_name}`, `${table_full_name}` and `${COLUMN}`. "
               "Required, unless the source sets `debezium.topic.prefix`."},
      {.name = "partition_key_fields",
       .type = OptionType::list,
       .help = "The columns of a record's key. By default the table's key."},
      {.name = "partition",
       .type = OptionType::integer,
       .help = "Sends every record to this partition.",
       .most = most_partitions - 1},
      {.name = "assign_partitions",
       .type = OptionType::list,
       .help = "A record whose value holds the first text goes to partition 0, the second to 1, and so on. Others are "
               "hashed over the remaining partitions. A key's records can then be in several partitions."},
      {.name = "kafka_headers_fields",
       .type = OptionType::list,
       .help = "Columns to move from the value into headers."},
      {.name = "tombstones",
       .type = OptionType::boolean,
       .help = "Follows each delete with a record without a value, so that compaction can drop the key. Unset: `true`, "
               "except with `canal_json` and `maxwell_json`.",
       .aliases = {"tombstones.on.delete"}},
  };
}

std::vector<Option> delivery_options() {
  return {
      {.name = "semantics",
       .type = OptionType::choice,
       .fallback = "EXACTLY_ONCE",
       .help = "`EXACTLY_ONCE` writes in transactions. The other two use none, and may repeat records after a crash.",
       .choices = {"EXACTLY_ONCE", "AT_LEAST_ONCE", "NON"}},
      {.name = "whole_transactions",
       .type = OptionType::boolean,
       .fallback = "true",
       .help = "Gives records the headers by which a Millrace source restores their order and their transactions. "
               "Where none reads them, the sink is faster without."},
      {.name = "transaction_prefix", .fallback = "millrace", .help = "The start of the transactional id."},
      {.name = "marks_topic",
       .fallback = "millrace-marks",
       .help = "The compacted topic in which jobs keep their positions."},
      {.name = "topic_partitions",
       .type = OptionType::integer,
       .help = "Partitions of a topic that the sink creates. By default the broker's `num.partitions`.",
       .least = 1,
       .most = most_partitions},
      {.name = "topic_replication_factor",
       .type = OptionType::integer,
       .help = "Replicas of a topic that the sink creates. By default the broker's `default.replication.factor`.",
       .least = 1,
       .most = 1000},
  };
}

std::vector<Option> refused_options() {
  constexpr std::string_view no_protobuf = "It belongs to the `protobuf` format, which Millrace does not write.";
  return {
      {.name = "field_delimiter",
       .help = "It belongs to the `text` format, which Millrace does not write.",
       .support = Support::refused},
      {.name = "protobuf_message_name", .help = no_protobuf, .support = Support::refused},
      {.name = "protobuf_schema", .help = no_protobuf, .support = Support::refused},
  };
}

std::vector<std::string> read_columns(const Settings& settings, std::string_view option) {
  std::vector<std::string> columns = settings.list(option);
  for (const std::string& column : columns) {
    if (column == "${unique_key}" || column == "${partition_keys}") {
      settings.reject(option, std::string(option) + " has " + column + ", which Millrace does not track",
                      "use ${primary_key}, or name the columns");
    }
  }
  return columns;
}

std::string read_topic(const Settings& settings, const JobFile& job) {
  if (!settings.has("topic") && !job.topic_prefix.empty()) return job.topic_prefix + std::string(table_topics);
  if (settings.text("topic").empty()) settings.reject("topic", "the Kafka sink needs the option 'topic'", "add it");
  return settings.text("topic");
}

bool read_tombstones(const Settings& settings, const JobFile& job, const RecordRules& rules) {
  const Format format = rules.spelling.format;
  if (!settings.has("tombstones"))
    return job.tombstones && format != Format::canal_json && format != Format::maxwell_json;
  return settings.boolean("tombstones");
}

/// A connector's name is the start of its topics, and alone that of its schema changes.
void name_after_debezium(const Settings& settings, const JobFile& job, RecordRules& rules) {
  if (!settings.has("topic")) rules.ddl_topic = legal_topic(job.topic_prefix);
  if (!job.topic_prefix.empty() || !rules.topic.ends_with(table_topics)) return;
  const std::string prefix = rules.topic.substr(0, rules.topic.size() - table_topics.size());
  if (is_legal_topic(prefix)) rules.spelling.debezium.name = prefix;
}

RecordRules read_rules(const Settings& settings, const JobFile& job) {
  for (const std::string_view name : {"kafka_headers_fields", "partition_key_fields", "assign_partitions"}) {
    if (!job.archives || !settings.has(name)) continue;
    settings.reject(name, std::string(name) + " applies to single records, and `batching` makes archives of them",
                    "remove one of the two");
  }
  RecordRules rules{.spelling = read_format(settings, job),
                    .metadata = job.archives ? Metadata::in_value : Metadata::in_headers,
                    .topic = read_topic(settings, job),
                    .key_columns = read_columns(settings, "partition_key_fields"),
                    .header_columns = read_columns(settings, "kafka_headers_fields"),
                    .assigned_texts = settings.list("assign_partitions")};
  rules.tombstones = read_tombstones(settings, job, rules);
  if (rules.spelling.format == Format::debezium_json) name_after_debezium(settings, job, rules);
  try {
    const TopicTemplate parsed(rules.topic);
  } catch (const Failure& failure) {
    settings.reject("topic", failure.cause(), failure.remedy());
  }
  if (settings.has("partition")) rules.partition = static_cast<int32_t>(settings.integer("partition"));
  if (rules.partition && !rules.assigned_texts.empty()) {
    settings.reject("assign_partitions", "partition and assign_partitions contradict each other",
                    "keep one of the two");
  }
  return rules;
}

TopicShape read_shape(const Settings& settings, const RecordRules& rules) {
  TopicShape shape;
  if (settings.has("topic_replication_factor")) {
    shape.replication_factor = static_cast<int32_t>(settings.integer("topic_replication_factor"));
  }
  const int32_t needed = rules.partitions_needed();
  if (settings.has("topic_partitions")) {
    shape.partitions = static_cast<int32_t>(settings.integer("topic_partitions"));
    if (shape.partitions < needed) {
      settings.reject("topic_partitions", "topic_partitions is too few for partition or assign_partitions",
                      "raise it to " + std::to_string(needed));
    }
  } else if (needed > 1) {
    shape.partitions = needed;
  }
  return shape;
}

}  // namespace

std::vector<Option> kafka_sink_options() {
  return joined(
      {kafka_client_options(), record_options(), record_sink_options(), delivery_options(), refused_options()});
}

bool is_transactional(const Settings& settings) {
  return settings.text("semantics") == "EXACTLY_ONCE";
}

KafkaSinkConfig read_kafka_sink(const Settings& settings, const JobFile& job) {
  KafkaSinkConfig config{.client = read_kafka_client(settings),
                         .rules = read_rules(settings, job),
                         .marks_topic = settings.text("marks_topic"),
                         .transactional = is_transactional(settings),
                         .stamps_records = settings.boolean("whole_transactions"),
                         .transaction_prefix = settings.text("transaction_prefix"),
                         .expects_letters = settings.has("on_error") && settings.text("on_error") == "dead_letter"};
  config.shape = read_shape(settings, config.rules);
  if (!is_legal_topic(config.marks_topic) || config.marks_topic == config.rules.topic) {
    settings.reject("marks_topic", "marks_topic is not a legal topic name of its own",
                    "use ASCII letters, digits, '.', '_' and '-', and another name than topic");
  }
  return config;
}

}  // namespace millrace
