#include "operations/relay_topics.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "connectors/kafka/sink_config.h"
#include "connectors/kafka/source/cluster.h"
#include "connectors/kafka/source/position.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

KafkaSourceConfig topics_of(const Job& consumer) {
  return read_kafka_source(consumer.file().source.settings, consumer.file());
}

}  // namespace

std::function<bool(const TablePtr&)> tables_relayed(const Job& producer, size_t lane_index, const Job& consumer) {
  const RecordRules records = read_kafka_sink(producer.file().sinks[lane_index].settings, producer.file()).rules;
  return [records, topics = topics_of(consumer), &lane = producer.lanes()[lane_index]](const TablePtr& table) {
    return std::ranges::any_of(Transformer(lane.transforms).outlets_of(table), [&](const Outlet& outlet) {
      const TableRoute route = route_table(records, *outlet.table);
      return !route.topic_columns.empty() || topics.subscription_of(route.topic_texts.front()) != nullptr;
    });
  };
}

void await_consumer(const Job& consumer, const Job::Lane& lane, std::chrono::milliseconds patience,
                    const std::stop_token& stop) {
  const KafkaSourceConfig config = topics_of(consumer);
  SourceCluster cluster(config, stop);
  const Offsets partitions = partitions_of(cluster.find_topics());
  // A transaction may show in the marks topic a moment before it does in the others.
  const Offsets ends = cluster.written_ends(partitions);
  const Offsets starts = cluster.starts(partitions);
  Offsets applied;
  for (auto moved = Clock::now();; std::this_thread::sleep_for(100ms)) {
    const Mark mark = lane.sink->peek_mark(consumer.sink_request(lane, {}));
    Offsets now = mark.head.position.empty() ? Offsets() : KafkaPosition::of(mark).offsets();
    now.insert(starts.begin(), starts.end());
    if (std::ranges::all_of(ends, [&](const auto& end) { return now[end.first] >= end.second; })) return;
    if (std::exchange(applied, now) != now) moved = Clock::now();
    if (Clock::now() - moved >= patience || stop.stop_requested()) {
      throw Failure(Fault::environment, "it differs, and the job has yet to apply what its topics hold",
                    "run the job, and verify again");
    }
  }
}

}  // namespace millrace
