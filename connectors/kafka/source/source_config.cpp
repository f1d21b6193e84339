#include "connectors/kafka/source/source_config.h"

#include <algorithm>
#include <array>

#include "config/pattern.h"
#include "connectors/kafka/letters_topic.h"
#include "connectors/kafka/source/format_options.h"
#include "connectors/kafka/topic_template.h"
#include "connectors/spread/divisible.h"
#include "model/failure.h"
#include "transforms/transform_options.h"

namespace millrace {
namespace {

constexpr std::array<std::string_view, 5> start_modes{"earliest", "latest", "group_offsets", "specific_offsets",
                                                      "timestamp"};
constexpr std::array<std::string_view, 4> start_options{"start_mode", "start_mode.offset", "start_mode.offsets",
                                                        "start_mode.timestamp"};

bool is_internal(std::string_view topic) {
  return topic.starts_with("__") || topic.starts_with("_confluent") || topic.starts_with("_redpanda") ||
         topic == "_schemas";
}

KafkaStartMode read_start_mode(const Settings& settings, bool has_group) {
  using enum KafkaStartMode;
  const bool offsets = settings.has("start_mode.offset") || settings.has("start_mode.offsets");
  const bool time = settings.has("start_mode.timestamp");
  KafkaStartMode mode = has_group ? group_offsets : earliest;
  if (offsets || time) mode = offsets ? specific_offsets : timestamp;
  if (settings.has("start_mode")) {
    mode =
        static_cast<KafkaStartMode>(std::ranges::find(start_modes, settings.text("start_mode")) - start_modes.begin());
  }
  if (offsets != (mode == specific_offsets)) {
    settings.reject("start_mode", "start_mode.offset or start_mode.offsets goes with start_mode = specific_offsets",
                    "give both, or neither");
  }
  if (time != (mode == timestamp)) {
    settings.reject("start_mode", "start_mode.timestamp goes with start_mode = timestamp", "give both, or neither");
  }
  return mode;
}

StartChoice read_start(const Settings& settings, bool has_group) {
  StartChoice start{.mode = read_start_mode(settings, has_group),
                    .timestamp = settings.integer("start_mode.timestamp")};
  if (settings.has("start_mode.offset")) start.offset = settings.integer("start_mode.offset");
  for (const MapEntry& entry : settings.map("start_mode.offsets")) {
    if (add_offset(entry.key, entry.value, start.offsets)) continue;
    throw Failure(Fault::usage,
                  entry.place + ": " + entry.key + " in start_mode.offsets is not TOPIC-PARTITION = OFFSET",
                  "write it as orders-0 = 1200");
  }
  return start;
}

void read_topics(const Settings& block, Subscription& subscription, std::string& selection) {
  std::string written;
  for (const std::string& name : block.list("topic")) {
    // The commas of a pattern look like those of a list.
    written += (written.empty() ? "" : ",") + name;
    if (block.boolean("pattern")) continue;
    if (!is_legal_topic(name)) {
      block.reject("topic", "'" + name + "' is not a legal topic name", "for a regular expression, add pattern = true");
    }
    subscription.names.insert(name);
  }
  if (written.empty()) block.reject("topic", "the Kafka source needs the option 'topic'", "add it");
  selection += written + '\n';
  if (block.boolean("pattern"))
    subscription.pattern.include = compile_pattern(block, "topic", written, LetterCase::exact);
}

/// `block` is `source` itself, or one of its `tables_configs`.
void add_subscription(const Settings& block, const Settings& source, KafkaSourceConfig& config) {
  Subscription subscription{.decoder = make_message_decoder(block)};
  read_topics(block, subscription, config.selection);
  for (const Subscription& earlier : config.subscriptions) {
    for (const std::string& name : subscription.names) {
      if (earlier.names.contains(name)) block.reject("topic", "the topic " + name + " is listed twice", "list it once");
    }
  }
  const bool own_start = std::ranges::any_of(start_options, [&](std::string_view name) { return block.has(name); });
  subscription.start = read_start(own_start ? block : source, !config.group.empty());
  const Settings& ending = block.has("start_mode.end_timestamp") ? block : source;
  if (ending.has("start_mode.end_timestamp")) {
    if (!config.bounded) {
      ending.reject("start_mode.end_timestamp", "start_mode.end_timestamp is for a job that ends",
                    "set job.mode = BATCH in env, or remove it");
    }
    subscription.end_timestamp = ending.integer("start_mode.end_timestamp");
  }
  config.subscriptions.push_back(std::move(subscription));
}

void add_subscriptions(const Settings& settings, KafkaSourceConfig& config) {
  const std::vector<Settings> blocks = settings.blocks("tables_configs");
  for (const Settings& block : blocks) add_subscription(block, settings, config);
  if (blocks.empty()) {
    add_subscription(settings, settings, config);
    return;
  }
  for (const Option& option : joined({{{.name = "topic"}, {.name = "pattern"}}, message_format_options()})) {
    if (!settings.has(option.name)) continue;
    settings.reject(option.name, std::string(option.name) + " has no effect beside tables_configs",
                    "move it into each of those blocks");
  }
}

std::string read_group(const Settings& settings, const KafkaClientConfig& client) {
  std::string group = settings.text("consumer.group");
  if (group.empty()) return client.group;
  if (!client.group.empty() && client.group != group) {
    settings.reject("consumer.group", "consumer.group contradicts group.id in kafka.config", "keep one of the two");
  }
  return group;
}

void reject_refused_values(const Settings& settings) {
  if (settings.boolean("ignore_no_leader_partition")) {
    settings.reject("ignore_no_leader_partition",
                    "ignore_no_leader_partition = true is not supported: that partition's rows would be missing",
                    "remove it; the job waits for a leader");
  }
  if (settings.boolean("is_native")) {
    settings.reject("is_native", "is_native = true is not supported: Millrace replicates rows, not whole records",
                    "remove it, and choose a format");
  }
}

void note_kafka_sink(const Settings& sink, KafkaSourceConfig& config) {
  config.marks_topics.insert(sink.text("marks_topic"));
  const std::string topic = sink.text("topic");
  if (is_legal_topic(topic) && config.subscription_of(topic) != nullptr &&
      read_kafka_client(sink).servers == config.client.servers) {
    sink.reject("topic", "the job would read its own output from " + topic, "write to a topic that it does not read");
  }
}

/// New partitions, order between partitions and bad records are left to the whole job.
void narrow_to(const std::string& part, KafkaSourceConfig& config) {
  config.part = TopicPartition::parse(part).value_or(TopicPartition());
  config.discovery_interval.reset();
  config.whole_transactions = false;
  config.skips_bad_records = false;
}

void note_transforms(const PluginBlock& sink, const JobFile& job, KafkaSourceConfig& config) {
  TransformRules rules = read_transforms(job, sink, {});
  const bool hides = Transformer(rules).hides_columns();
  if (&sink == &job.sinks.front() || (hides && !config.hides_values)) config.shown_transforms = std::move(rules);
  config.hides_values = config.hides_values || hides;
}

}  // namespace

const Subscription* KafkaSourceConfig::subscription_of(const std::string& topic) const {
  if (part && topic != part->topic) return nullptr;
  const auto named = std::ranges::find_if(subscriptions, [&](const auto& each) { return each.names.contains(topic); });
  if (named != subscriptions.end()) return &*named;
  const auto serves_marks = [&](const std::string& marks) {
    return topic == marks || topic.starts_with(letters_topic_prefix(marks));
  };
  if (is_internal(topic) || std::ranges::any_of(marks_topics, serves_marks)) return nullptr;
  const auto matched = std::ranges::find_if(
      subscriptions, [&](const Subscription& each) { return !each.pattern.empty() && each.pattern.admits(topic); });
  return matched == subscriptions.end() ? nullptr : &*matched;
}

bool add_offset(std::string_view partition, std::string_view offset, Offsets& offsets) {
  const auto name = TopicPartition::parse(trimmed(partition));
  const auto number = parse_number<int64_t>(trimmed(offset));
  return name && number && *number >= 0 && offsets.emplace(*name, *number).second;
}

KafkaSourceConfig read_kafka_source(const Settings& settings, const JobFile& job) {
  reject_refused_values(settings);
  KafkaSourceConfig config{.client = read_kafka_client(settings, KafkaRole::consumer),
                           .marks_topics = {"millrace-marks"},
                           .partitioned_by_key = settings.boolean("partitioned_by_key"),
                           .mirrors_offsets = settings.boolean("commit_on_checkpoint"),
                           .bounded = job.bounded,
                           .whole_transactions = settings.boolean("whole_transactions"),
                           .schema_wait = settings.duration("schema_wait"),
                           .skips_bad_records = settings.text("format_error_handle_way") == "skip",
                           .memory = job.engine.memory / job.sinks.size()};
  config.group = read_group(settings, config.client);
  add_subscriptions(settings, config);
  if (config.group.empty()) config.group = "millrace-" + job.name;
  if (const int64_t interval = settings.integer("partition-discovery.interval-millis"); interval >= 0) {
    config.discovery_interval = std::chrono::milliseconds(interval);
  }
  for (const PluginBlock& sink : job.sinks) {
    note_transforms(sink, job, config);
    if (sink.declaration->name == "Kafka") note_kafka_sink(sink.settings, config);
  }
  if (is_part(job)) narrow_to(job.part, config);
  return config;
}

}  // namespace millrace
