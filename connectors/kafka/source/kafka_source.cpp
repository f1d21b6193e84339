#include "connectors/kafka/source/kafka_source.h"

#include <deque>
#include <utility>

#include "connectors/kafka/source/group_mirror.h"
#include "connectors/kafka/source/kafka_reader.h"
#include "connectors/kafka/source/partition_parts.h"
#include "connectors/kafka/source/retention.h"
#include "connectors/kafka/source/source_check.h"
#include "connectors/kafka/source/start.h"

namespace millrace {
namespace {

constexpr size_t briefly_named = 4;

KafkaPosition position_in(std::string_view head) {
  return head.empty() ? KafkaPosition() : KafkaPosition::of({.head = {.position = std::string(head)}});
}

class KafkaSource final : public Source, public Spreadable {
 public:
  KafkaSource(KafkaSourceConfig config, size_t lanes)
      : config_(std::move(config)), lanes_(lanes), mirror_(config_, lanes) {}

  [[nodiscard]] const Divisible& parts() const override { return parts_; }
  [[nodiscard]] bool bounded() const override { return config_.bounded; }

  std::vector<TablePtr> check(const Mark& mark, Report& report) const override {
    return check_kafka_source(config_, mark, report);
  }

  [[nodiscard]] std::string check_start(const Mark& mark) const override {
    SourceCluster cluster(config_);
    return locate_start(cluster, mark).position.describe(briefly_named).brief;
  }

  [[nodiscard]] std::unique_ptr<SourceReader> open(const SourceRequest& request) const override {
    auto reader = open_kafka_reader(config_, lanes_.at(request.lane_index), request);
    mirror_.open(request.lane_index, request.mark);
    return reader;
  }

  void note_commit(size_t lane_index, const MarkUpdate& update) const override {
    lanes_.at(lane_index).journal.note_commit(update.head.next_ordinal);
    mirror_.note_commit(lane_index, update);
  }

  void move(Mark& mark, const PositionChoice& choice) const override {
    SourceCluster cluster(config_);
    put_position(locate_choice(cluster, mark, choice), mark);
  }

  void copy_again(Mark& /*mark*/, const std::vector<std::string>& /*tables*/) const override {
    throw Failure(Fault::usage, "a Kafka source has no tables to copy",
                  "run resnapshot on the job that writes the topics, or read them again with `millrace state set JOB "
                  "--offsets earliest`");
  }

  [[nodiscard]] std::vector<std::pair<std::string, uint64_t>> unfinished_copies(const Mark& /*mark*/) const override {
    return {};
  }

  [[nodiscard]] PositionDescription describe(std::string_view position) const override {
    return position_in(position).describe(briefly_named);
  }

  [[nodiscard]] PositionDescription describe_whole(const Mark& mark) const override {
    return KafkaPosition::of(mark).describe(SIZE_MAX);
  }

  [[nodiscard]] Headroom headroom(std::string_view position) const override {
    SourceCluster cluster(config_);
    return topic_headroom(cluster, position_in(position));
  }

 private:
  KafkaSourceConfig config_;
  PartitionParts parts_{config_};
  mutable std::deque<LaneMemory> lanes_;
  mutable GroupMirror mirror_;
};

std::unique_ptr<Source> make_source(const Settings& settings, const JobFile& job) {
  return std::make_unique<KafkaSource>(read_kafka_source(settings, job), job.sinks.size());
}

LaneRules read_rules(const Settings& /*settings*/, JobFile& /*job*/) {
  return {};
}

}  // namespace

const SourcePlugin& kafka_source_plugin() {
  static const SourcePlugin plugin{
      {"Kafka", "Reads changes from Kafka topics, exactly once.", kafka_source_options()}, make_source, read_rules};
  return plugin;
}

}  // namespace millrace
