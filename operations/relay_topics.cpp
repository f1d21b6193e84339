#include "operations/relay_topics.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "connectors/kafka/sink_config.h"
#include "connectors/kafka/source/source_config.h"
#include "operations/source_end.h"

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
  SourceEnd left = source_end(consumer, {}, stop);
  // Empty topics are applied even by a job that has never run.
  left.erase("");
  std::string position;
  for (auto moved = Clock::now();; std::this_thread::sleep_for(100ms)) {
    const Mark mark = lane.sink->peek_mark(consumer.sink_request(lane, {}));
    left = left_after(consumer, mark, std::move(left));
    if (left.empty()) return;
    if (std::exchange(position, mark.head.position) != mark.head.position) moved = Clock::now();
    if (Clock::now() - moved >= patience || stop.stop_requested()) {
      throw Failure(Fault::environment, "it differs, and the job has yet to apply what its topics hold",
                    "run the job, and verify again");
    }
  }
}

}  // namespace millrace
