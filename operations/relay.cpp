#include "operations/relay.h"

#include <fmt/core.h>

#include <algorithm>

#include "connectors/kafka/kafka_sink.h"
#include "connectors/mysql/jdbc_sink.h"
#include "connectors/mysql/mysql_source.h"
#include "operations/lane_choice.h"
#include "operations/relay_topics.h"

namespace millrace {
namespace {

size_t feeding_lane(const Job& producer, const std::string& sink) {
  const auto [lanes, names] =
      choose_lanes(producer, sink, [](const Job::Lane& lane) { return lane.plugin == &kafka_sink_plugin(); });
  if (names.empty() || mysql_config_of(producer.source()) == nullptr) {
    throw Failure(Fault::usage, fmt::format("the job {} does not go from MySQL to Kafka", producer.file().name),
                  "give --origin the job that fills the topics");
  }
  if (lanes.size() == 1) return static_cast<size_t>(lanes.front() - producer.lanes().data());
  throw Failure(Fault::usage, "it is not clear which sink fills the topics", "give --origin-sink one of " + names);
}

}  // namespace

Replication relayed_replication(const Job& producer, const std::string& producer_sink, const Job& consumer,
                                const Job::Lane& lane, const std::stop_token& stop) {
  const size_t index = feeding_lane(producer, producer_sink);
  const Job::Lane& feeding = producer.lanes()[index];
  const TargetConfig* const target = target_config_of(*lane.sink);
  Replication replication{.source = lane_source(producer, feeding),
                          .target = target,
                          .marks = {target->own_database, consumer.file().name, lane.name},
                          .transforms = feeding.transforms};
  std::ranges::copy(lane.transforms.steps, std::back_inserter(replication.transforms.steps));
  replication.relayed_mark = [&producer, &feeding, &consumer, &lane, stop](std::chrono::milliseconds patience) {
    Mark mark = feeding.sink->peek_mark(producer.sink_request(feeding, {}));
    await_consumer(consumer, lane, patience, stop);
    return mark;
  };
  replication.carries = tables_relayed(producer, index, consumer);
  return replication;
}

}  // namespace millrace
