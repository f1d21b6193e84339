#include "connectors/kafka/source/source_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "connectors/kafka/client/group.h"
#include "connectors/kafka/source/sample_check.h"
#include "model/text.h"

namespace millrace {
namespace {

class SourceCheck {
 public:
  SourceCheck(const KafkaSourceConfig& config, Report& report) : config_(config), report_(report) {}

  std::vector<TablePtr> run(const Mark& mark) {
    for (const std::string& name : config_.client.java_only) {
      report_.warn("kafka.config", name + " has no effect: it tunes Java's client, or a group that the job never joins",
                   "remove it");
    }
    if (!report_.attempt("Kafka source", [&] { return connect(); })) return {};
    if (topics_.empty() && config_.subscriptions.front().names.empty()) {
      report_.warn("source topics", "no topic matches yet", "check the pattern; the job waits for such topics");
      return {};
    }
    if (!report_.attempt("source topics", [&] { return check_topics(mark); })) return {};
    // Finding the group's coordinator takes about as long as the sample.
    auto offsets = std::async(config_.mirrors_offsets ? std::launch::async : std::launch::deferred, [this] {
      return KafkaGroup(config_.client, config_.group).offsets(partitions_of(topics_));
    });
    std::vector<TablePtr> tables = check_records(mark);
    if (config_.mirrors_offsets) check_group(offsets);
    return tables;
  }

 private:
  std::vector<TablePtr> check_records(const Mark& mark) {
    try {
      const auto sample = take_sample(*cluster_, locate_start(*cluster_, mark));
      check_order(*sample);
      return check_sample(*sample, config_.shown_transforms, report_);
    } catch (const Failure& failure) {
      // A position that cannot be used has a finding of its own.
      report_.warn("sample", "none was taken: " + failure.cause(), failure.remedy());
      return {};
    }
  }

  std::string connect() {
    cluster_ = std::make_unique<SourceCluster>(config_);
    topics_ = cluster_->find_topics();
    return fmt::format("{} ({})", config_.client.servers, config_.client.properties.at("security.protocol"));
  }

  std::string check_topics(const Mark& mark) {
    // The reader says more of a topic that was deleted.
    if (mark.head.position.empty() || KafkaPosition::of(mark).selection != config_.selection) {
      require_named_topics(config_, topics_);
    }
    for (const auto& [name, topic] : topics_) {
      if (topic.readable) continue;
      throw Failure(Fault::blocked, "the user may not read the topic " + name, "grant it Read on that topic");
    }
    return fmt::format("{}, with {}", topics_.size(), counted(partitions_of(topics_).size(), "partition"));
  }

  void check_group(std::future<Offsets>& offsets) {
    try {
      report_.pass("consumer group",
                   fmt::format("{} has offsets for {}", config_.group, counted(offsets.get().size(), "partition")));
    } catch (const Failure& failure) {
      report_.warn("consumer group", failure.cause() + ", so lag monitors will not see the job", failure.remedy());
    }
  }

  /// Returns one that is, or nothing.
  std::string check_compaction() {
    std::vector<std::string> names;
    for (const auto& [name, topic] : topics_) names.push_back(name);
    cluster_->load_settings(names);
    std::erase_if(names, [&](const std::string& name) { return !cluster_->is_compacted(name); });
    if (names.empty()) return {};
    report_.warn("compaction",
                 fmt::format("{} of the topics, such as {}, keep only the last change of each key, and drop deletes "
                             "after delete.retention.ms",
                             names.size(), names.front()),
                 "keep the job from falling that far behind, or set their cleanup.policy to delete");
    return names.front();
  }

  void check_order(const Sample& sample) {
    const std::string compacted = check_compaction();
    const auto unread = std::ranges::find_if(
        sample.neighbour_topics, [&](const std::string& topic) { return config_.subscription_of(topic) == nullptr; });
    const auto warn = [&](const std::string& why, const std::string& remedy) {
      report_.warn("transactions", "not kept whole, and order is per partition: " + why, remedy);
    };
    if (sample.batch.runs.empty()) {
      report_.pass("transactions", "kept whole if a Millrace sink writes these topics; else order is per partition");
    } else if (!config_.whole_transactions) {
      report_.pass("transactions", "whole_transactions is off, so order is per partition");
    } else if (sample.unnumbered > 0) {
      report_.pass("transactions", "the producer marks none, so order is per partition");
    } else if (unread != sample.neighbour_topics.end()) {
      warn("the producer also writes to " + *unread + ", which the job does not read", "read all of its topics");
    } else if (!compacted.empty()) {
      warn(compacted + " is compacted", "set its cleanup.policy to delete");
    } else {
      report_.pass("transactions",
                   "kept whole, and in order across partitions, while the job reads all of the "
                   "producer's topics, as it does those that the sample names");
    }
  }

  const KafkaSourceConfig& config_;
  Report& report_;
  std::unique_ptr<SourceCluster> cluster_;
  FoundTopics topics_;
};

}  // namespace

std::vector<TablePtr> check_kafka_source(const KafkaSourceConfig& config, const Mark& mark, Report& report) {
  return SourceCheck(config, report).run(mark);
}

}  // namespace millrace
