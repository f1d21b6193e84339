#include <fmt/core.h>

#include "connectors/browsers.h"
#include "connectors/deadline.h"
#include "connectors/job.h"
#include "connectors/kafka/source/sample.h"
#include "model/text.h"

namespace millrace {
namespace {

/// A data source serves sources and sinks alike, so its properties may be those of either.
KafkaClientConfig read_either_role(const Settings& settings) {
  try {
    return read_kafka_client(settings, KafkaRole::consumer);
  } catch (const Failure& as_consumer) {
    try {
      return read_kafka_client(settings, KafkaRole::producer);
    } catch (const Failure&) {
      throw Failure(as_consumer);
    }
  }
}

class KafkaBrowser final : public Browser {
 public:
  explicit KafkaBrowser(KafkaClientConfig config) : config_(std::move(config)) {}

  std::string test() override {
    const size_t topics = list({.kind = ObjectKind::topics}).size();
    return fmt::format("Kafka at {}, {} TLS, has {}", config_.servers,
                       config_.properties.at("security.protocol").ends_with("ssl") ? "with" : "without",
                       counted(topics, "topic"));
  }

  std::vector<ListedObject> list(const ObjectQuery& query) override {
    if (query.kind != ObjectKind::topics) reject_query({.kind = ObjectKind::topics});
    Deadline deadline;
    KafkaClient client(RD_KAFKA_CONSUMER, config_, {}, deadline.token());
    std::vector<ListedObject> topics;
    for (std::string& name : deadline.within("Kafka at " + config_.servers, [&] { return list_topics(client); })) {
      if (!name.starts_with("__")) topics.push_back({std::move(name)});
    }
    return topics;
  }

 private:
  KafkaClientConfig config_;
};

}  // namespace

std::unique_ptr<Browser> kafka_browser(const Settings& settings) {
  return std::make_unique<KafkaBrowser>(read_either_role(settings));
}

SourceSample sample_kafka(const Job& job) {
  struct Owner {
    /// The sample's decoders point to it.
    KafkaSourceConfig config;
    std::unique_ptr<Sample> sample;
  };
  const auto owner = std::make_shared<Owner>(Owner{read_kafka_source(job.file().source.settings, job.file())});
  Deadline deadline;
  SourceCluster cluster(owner->config, deadline.token());
  owner->sample = deadline.within("Kafka at " + owner->config.client.servers, [&] {
    cluster.find_topics();
    deadline.note_contact();
    return take_sample(cluster, locate_start(cluster, {}));
  });
  return {owner, &owner->sample->batch};
}

}  // namespace millrace
