#include "connectors/kafka/sink_check.h"

#include <fmt/core.h>

#include <map>

#include "connectors/kafka/letters_topic.h"
#include "connectors/kafka/marks_topic.h"
#include "connectors/kafka/record_sender.h"

namespace millrace {
namespace {

/// The tables of each topic whose name does not depend on a row.
using TopicTables = std::map<std::string, std::vector<TablePtr>>;

Mark visible_mark(MarkReader& reader, const TopicDescription& topic, const KafkaSinkConfig& config,
                  const SinkRequest& request) {
  bool held_back = false;
  const FoundMark found = topic.partitions > 0 ? reader.read_visible(held_back, topic.id) : FoundMark();
  if (!held_back) return choose_mark(found, request, config.marks_topic);
  // What seems lost may only be hidden.
  SinkRequest lenient = request;
  lenient.start_afresh = true;
  return choose_mark(found, lenient, config.marks_topic);
}

void require_writable(const KafkaClient& client, const std::string& name, const TopicDescription& topic) {
  if (!topic.writable) throw client.failure("write to the topic " + name, RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED);
}

class SinkCheck {
 public:
  SinkCheck(const KafkaSinkConfig& config, const SinkRequest& request, Report& report)
      : config_(config), request_(request), report_(report) {}

  void run(std::span<const TablePtr> tables) {
    for (const std::string& name : config_.client.java_only) {
      report_.warn("kafka.config", name + " only tunes Java's client, and has no effect", "remove it");
    }
    report_.attempt("Kafka keys", [&] { return check_columns(tables); });
    if (!report_.attempt("Kafka connection", [&] { return connect(); })) return;
    report_.attempt("Kafka topics", [&] { return check_topics(); });
    report_.attempt("Kafka mark", [&] { return check_mark(); });
    if (config_.expects_letters) report_.attempt("Kafka dead letters", [&] { return check_letters(); });
  }

 private:
  std::string check_columns(std::span<const TablePtr> tables) {
    size_t keyless = 0;
    for (const TablePtr& table : tables) {
      const TableRoute route = route_table(config_.rules, *table);
      if (route.key_columns.empty()) ++keyless;
      if (route.topic_columns.empty()) topics_[route.topic_texts.front()].push_back(table);
    }
    if (keyless == 0) return "every table has a key";
    return fmt::format("tables without a key, each kept in order in one partition: {}", keyless);
  }

  std::string connect() {
    reader_ = std::make_unique<MarkReader>(config_.client, config_.marks_topic, request_);
    marks_ = describe_topics(reader_->client(), {&config_.marks_topic, 1}).front();
    return fmt::format("{} ({})", config_.client.servers, config_.client.properties.at("security.protocol"));
  }

  std::string check_topics() {
    if (topics_.empty()) return "each is created when a record first needs it";
    std::vector<std::string> names;
    for (const auto& topic : topics_) names.push_back(topic.first);
    const auto descriptions = describe_topics(reader_->client(), names);
    std::vector<std::string> missing;
    std::vector<std::string> present;
    for (size_t i = 0; i < names.size(); ++i) {
      const bool exists = descriptions[i].partitions > 0;
      require_writable(reader_->client(), names[i], descriptions[i]);
      require_usable_topic(config_, names[i], exists ? descriptions[i].partitions : config_.rules.partitions_needed());
      (exists ? present : missing).push_back(names[i]);
    }
    if (!missing.empty()) rehearse_creation(reader_->client(), missing, config_.shape);
    if (!present.empty()) check_compaction(present);
    return fmt::format("{} present, {} to be created", present.size(), missing.size());
  }

  void check_compaction(const std::vector<std::string>& names) {
    auto configs = describe_topic_configs(reader_->client(), names);
    for (size_t i = 0; i < names.size(); ++i) {
      if (configs[i]["cleanup.policy"].find("compact") == std::string::npos) continue;
      const std::vector<TablePtr>& tables = topics_[names[i]];
      for (const TablePtr& table : tables) {
        if (!route_table(config_.rules, *table).key_columns.empty()) continue;
        throw Failure(Fault::blocked,
                      fmt::format("a record of {} has no key, and the compacted topic {} needs one",
                                  table->name.dotted(), names[i]),
                      "set partition_key_fields, or the topic's cleanup.policy to delete");
      }
      if (tables.size() > 1) {
        report_.fail("Kafka compaction",
                     names[i] + " is compacted, so rows of different tables with equal keys would replace each other",
                     "put ${table_name} in topic, or set the topic's cleanup.policy to delete");
      }
    }
  }

  std::string check_mark() {
    const bool exists = marks_.partitions > 0;
    const Mark mark = visible_mark(*reader_, marks_, config_, request_);
    const std::span<const std::string> name(&config_.marks_topic, 1);
    if (!exists) {
      rehearse_creation(reader_->client(), name, marks_topic_shape(config_.shape.replication_factor));
      return "the topic " + config_.marks_topic + " is to be created";
    }
    require_writable(reader_->client(), config_.marks_topic, marks_);
    const std::string policy = describe_topic_configs(reader_->client(), name).front()["cleanup.policy"];
    if (!policy.empty() && policy != "compact") {
      throw Failure(Fault::blocked, config_.marks_topic + " has cleanup.policy " + policy + ", so marks would expire",
                    "set its cleanup.policy to compact");
    }
    return (mark.head.position.empty() ? "none yet in " : "found in ") + config_.marks_topic;
  }

  std::string check_letters() {
    const std::string name = letters_topic(config_, request_.job);
    const TopicDescription topic = describe_topics(reader_->client(), {&name, 1}).front();
    require_writable(reader_->client(), name, topic);
    if (topic.partitions == 0) {
      rehearse_creation(reader_->client(), {&name, 1}, letters_topic_shape(config_.shape.replication_factor));
    }
    return "they go to the topic " + name;
  }

  const KafkaSinkConfig& config_;
  const SinkRequest& request_;
  Report& report_;
  TopicTables topics_;
  std::unique_ptr<MarkReader> reader_;
  TopicDescription marks_;
};

}  // namespace

void check_kafka_sink(const KafkaSinkConfig& config, const SinkRequest& request, std::span<const TablePtr> tables,
                      Report& report) {
  SinkCheck(config, request, report).run(tables);
}

Mark peek_kafka_mark(const KafkaSinkConfig& config, const SinkRequest& request) {
  MarkReader reader(config.client, config.marks_topic, request);
  return visible_mark(reader, describe_topics(reader.client(), {&config.marks_topic, 1}).front(), config, request);
}

}  // namespace millrace
