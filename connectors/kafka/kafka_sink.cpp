#include "connectors/kafka/kafka_sink.h"

#include <fmt/core.h>

#include <utility>

#include "connectors/kafka/kafka_mapper.h"
#include "connectors/kafka/kafka_packer.h"
#include "connectors/kafka/kafka_writer.h"
#include "connectors/kafka/letters_topic.h"
#include "connectors/kafka/sink_check.h"
#include "connectors/kafka/stamping_mapper.h"

namespace millrace {
namespace {

class KafkaSink final : public Sink {
 public:
  explicit KafkaSink(KafkaSinkConfig config) : config_(std::move(config)) {}

  /// Without the brokers, so that a job keeps its mark when their addresses change.
  [[nodiscard]] std::string destination() const override { return "Kafka " + config_.rules.topic; }

  void check(const SinkRequest& request, std::span<const TablePtr> tables, Report& report) const override {
    check_kafka_sink(config_, request, tables, report);
  }

  [[nodiscard]] Mark peek_mark(const SinkRequest& request) const override { return peek_kafka_mark(config_, request); }

  [[nodiscard]] bool keeps_letters() const override { return true; }

  void read_letters(const SinkRequest& request, const std::function<void(std::string_view)>& use) const override {
    read_kafka_letters(config_, request, use);
  }

  [[nodiscard]] std::string remains(const std::string& job) const override {
    return fmt::format(
        "Kafka at {} keeps the job's topics, any dead letters in {}, and its position in {}, so a new job of this name "
        "asks whether to go on from there",
        config_.client.servers, letters_topic(config_, job), config_.marks_topic);
  }

  [[nodiscard]] std::unique_ptr<Mapper> make_mapper() const override {
    auto mapper = make_kafka_mapper(config_.rules);
    return config_.stamps_records ? with_stamp_flags(std::move(mapper)) : std::move(mapper);
  }

  [[nodiscard]] std::unique_ptr<SinkWriter> open(const SinkRequest& request) const override {
    return open_kafka_writer(config_, learned_, request);
  }

 private:
  KafkaSinkConfig config_;
  mutable LearnedLimits learned_;
};

std::unique_ptr<Sink> make_sink(const Settings& settings, const JobFile& job) {
  return std::make_unique<KafkaSink>(read_kafka_sink(settings, job));
}

}  // namespace

const SinkPlugin& kafka_sink_plugin() {
  static const SinkPlugin plugin{
      .declaration = {"Kafka",
                      "Writes each change as a Kafka record, exactly once for consumers that read committed records.",
                      kafka_sink_options()},
      .make = make_sink,
      .make_packer = make_kafka_packer,
      .is_at_least_once = [](const Settings& settings) { return !is_transactional(settings); }};
  return plugin;
}

}  // namespace millrace
