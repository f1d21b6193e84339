#include "connectors/kafka/source/sample.h"

#include <algorithm>
#include <chrono>

#include "connectors/kafka/client/consumer.h"
#include "connectors/kafka/source/intake.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

constexpr size_t most_partitions = 64;
constexpr int64_t records_each = 25;
constexpr size_t most_bytes = size_t{4} << 20U;

struct Stretch {
  TopicPartition partition;
  int64_t from = 0;
  int64_t end = 0;
  const TopicDecoder* decoder = nullptr;
  int64_t wanted = records_each;
};

std::vector<Stretch> choose_stretches(const KafkaStart& start, const Offsets& ends, bool ahead) {
  std::vector<Stretch> stretches;
  for (const auto& [partition, end] : ends) {
    const int64_t from = ahead ? start.position.partitions.at(partition).next
                               : std::max(start.log_starts.at(partition), end - records_each);
    if (from < end) stretches.push_back({partition, from, end});
  }
  // Every topic before any topic's second partition.
  std::ranges::stable_sort(stretches, {}, [](const Stretch& stretch) { return stretch.partition.index; });
  stretches.resize(std::min(stretches.size(), most_partitions));
  return stretches;
}

void add_record(const HeldRecord& record, const TopicDecoder& decoder, uint64_t& ordinal, Sample& sample) {
  if (record.part(Part::value).empty()) return;
  ordinal = decoder.add_run(record, ordinal, false, sample.batch);
  if (record.stream == 0) ++sample.unnumbered;
  for (const Part part : {Part::previous_topic, Part::next_topic}) {
    if (!record.part(part).empty()) sample.neighbour_topics.emplace(record.part(part));
  }
}

}  // namespace

std::unique_ptr<Sample> take_sample(SourceCluster& cluster, const KafkaStart& start) {
  const KafkaSourceConfig& config = cluster.config();
  auto sample = std::make_unique<Sample>();
  const Offsets ends = cluster.committed_ends(start.log_starts);
  std::vector<Stretch> stretches = choose_stretches(start, ends, true);
  if (stretches.empty()) stretches = choose_stretches(start, ends, false);
  if (stretches.empty()) return sample;

  KafkaConsumer consumer(config.client, {most_bytes, stretches.size()}, {});
  const auto tables = std::make_shared<KnownTables>();
  for (size_t slot = 0; slot < stretches.size(); ++slot) {
    Stretch& stretch = stretches[slot];
    sample->decoders.push_back(std::make_unique<TopicDecoder>(stretch.partition.topic, config, tables, sample->lane));
    stretch.decoder = sample->decoders.back().get();
    consumer.start(slot, stretch.partition, stretch.from);
  }
  Intake intake(config.whole_transactions);
  uint64_t ordinal = 1;
  std::vector<size_t> finished;
  const KafkaConsumer::Use use = [&](size_t slot, const rd_kafka_message_t& message) {
    Stretch& stretch = stretches[slot];
    if (stretch.wanted == 0) return;
    const bool is_record = message.err == RD_KAFKA_RESP_ERR_NO_ERROR;
    if (is_record) {
      add_record(intake.take(message, stretch.partition.topic, stretch.decoder->format()), *stretch.decoder, ordinal,
                 *sample);
    }
    stretch.wanted = is_record && message.offset + 1 < stretch.end ? stretch.wanted - 1 : 0;
    if (stretch.wanted == 0) finished.push_back(slot);
  };
  const auto deadline = std::chrono::steady_clock::now() + 5s;
  for (size_t stopped = 0; stopped < stretches.size() && sample->batch.raw.size() < most_bytes &&
                           std::chrono::steady_clock::now() < deadline;) {
    consumer.poll(KafkaClient::slice_ms, use);
    for (; stopped < finished.size(); ++stopped) consumer.stop(stretches[finished[stopped]].partition);
  }
  return sample;
}

}  // namespace millrace
