#include "connectors/kafka/record_sender.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "codecs/text/unicode.h"
#include "connectors/kafka/context_headers.h"
#include "connectors/kafka/kafka_packer.h"
#include "model/text.h"

namespace millrace {
namespace {

KafkaHeaders make_headers(std::string_view mapped, std::string_view stamp) {
  if (mapped.empty() && stamp.empty()) return nullptr;
  constexpr size_t usual_count = 5;
  KafkaHeaders headers(rd_kafka_headers_new(mapped.empty() ? 1 : usual_count));
  for (MappedBytes rest(mapped); !rest.empty();) {
    const std::string_view name = rest.take_sized_text();
    add_header(headers, name, rest.take_sized_text());
  }
  if (!stamp.empty()) add_header(headers, stamp_header, stamp);
  return headers;
}

std::string shortened(std::string_view key) {
  constexpr size_t most_shown = 200;
  return std::string(utf8_prefix(key, most_shown)) + (key.size() > most_shown ? "..." : "");
}

}  // namespace

void require_usable_topic(const KafkaSinkConfig& config, const std::string& name, int32_t partitions) {
  if (name == config.marks_topic) {
    throw Failure(Fault::blocked, "records would go to " + name + ", which is the marks_topic", "change topic");
  }
  if (const int32_t needed = config.rules.partitions_needed(); partitions < needed) {
    throw Failure(Fault::blocked,
                  fmt::format("the topic {} has {}, and {} needs {}", name, counted(partitions, "partition"),
                              config.rules.partition ? "partition" : "assign_partitions", needed),
                  "add partitions to the topic, or change that option");
  }
}

void RecordSender::send(const Batch& batch, const Reject& reject) {
  Topic* topic = nullptr;
  for (MappedBytes rest(batch.encoded.view()); !rest.empty();) {
    const MappedRecord record = rest.take_record();
    if (topic == nullptr || !record.topic.empty()) topic = &topic_of(record, rest);
    if (!change_.empty() && change_.back().record.frame.ordinal != record.frame.ordinal) send_change(batch, reject);
    change_.push_back({record, topic});
  }
  if (!change_.empty()) send_change(batch, reject);
  keep_waiting_record();
}

void RecordSender::send_change(const Batch& batch, const Reject& reject) {
  const auto unfit = std::ranges::find_if(
      change_, [&](const Addressed& each) { return size_of(each.record) > each.topic->limit.record; });
  if (unfit == change_.end()) {
    // A statement starts a transaction, so one that an earlier run left unfinished has been given up.
    const bool is_statement = change_.front().record.frame.is_statement;
    if (!std::exchange(after_statement_, is_statement) && is_statement) end_transaction();
    add_context(batch);
    for (const Addressed& each : change_) queue(each);
    if (context_.size() > 0) keep_waiting_record();
  } else {
    reject(too_large(unfit->record, size_of(unfit->record), *unfit->topic));
    if (change_.back().record.frame.flags.ends_transaction) end_transaction();
  }
  change_.clear();
}

void RecordSender::add_context(const Batch& batch) {
  auto& [record, topic] = change_.front();
  context_.clear();
  if (!config_.stamps_records || record.frame.ordinal == archive_ordinal) return;
  bool& introduced = introduced_.get(*record.frame.table, [](const Table&) { return false; });
  if (record.frame.is_statement) {
    append_statement_header(batch.decoded.changes, record.frame.ordinal, context_);
  } else if (!std::exchange(introduced, true)) {
    append_table_header(*record.frame.table, context_);
  }
  if (context_.size() == 0 || size_of(record) + context_.size() > topic->limit.record) return;
  context_.append(record.headers);
  record.headers = context_.view();
}

void RecordSender::queue(const Addressed& next) {
  send_waiting_record(next.topic->name);
  waiting_ = next;
  if (next.record.frame.flags.ends_transaction) send_waiting_record({});
}

void RecordSender::keep_waiting_record() {
  if (waiting_.topic == nullptr) return;
  MappedRecord& record = waiting_.record;
  kept_ = std::string(record.key).append(record.value).append(record.headers);
  const char* next = kept_.data();
  for (std::string_view* part : {&record.key, &record.value, &record.headers}) {
    if (!part->empty()) *part = {std::exchange(next, next + part->size()), part->size()};
  }
}

void RecordSender::end_transaction() {
  if (waiting_.topic == nullptr) {
    if (!stream_.inside_transaction()) return;
    // All its records have been committed, so only one more can tell.
    const MappedRecord marker{.frame = {.placement = {.first = config_.rules.partition.value_or(0)}},
                              .topic = stream_.last_topic(),
                              .key = R"({"millrace":"end"})"};
    waiting_ = {marker, &topic_of(marker, MappedBytes({}))};
  }
  waiting_.record.frame.flags.ends_transaction = true;
  send_waiting_record({});
}

void RecordSender::end_part() {
  waiting_.record.frame.flags.ends_part = true;
  send_waiting_record({});
}

size_t RecordSender::size_of(const MappedRecord& record) const {
  return record.key.size() + record.value.size() + record.headers.size() + record_overhead + stamp_room +
         (2 * longest_topic_);
}

RecordSender::Topic& RecordSender::topic_of(const MappedRecord& record, MappedBytes following) {
  if (const auto known = topics_.find(record.topic); known != topics_.end()) return known->second;
  // One request serves all the new topics of a batch, up to a number that brokers answer quickly.
  constexpr size_t most_at_once = 200;
  std::set<std::string_view> names = {record.topic};
  while (!following.empty() && names.size() < most_at_once) {
    const std::string_view name = following.take_record().topic;
    if (!name.empty() && !topics_.contains(name)) names.insert(name);
  }
  add_topics({names.begin(), names.end()});
  return topics_.find(record.topic)->second;
}

void RecordSender::add_topics(const std::vector<std::string>& names) {
  const auto descriptions = ensure_topics(producer_.client(), names, config_.shape);
  auto configs = describe_topic_configs(producer_.client(), names);
  for (size_t i = 0; i < names.size(); ++i) {
    require_usable_topic(config_, names[i], descriptions[i].partitions);
    Topic topic{.name = names[i], .limit = learned_.of(names[i])};
    longest_topic_ = std::max(longest_topic_, names[i].size());
    for (int32_t index = 0; index < descriptions[i].partitions; ++index) {
      topic.partitions.push_back(&producer_.add_partition(names[i], index));
    }
    const size_t stated = parse_number<size_t>(configs[i]["max.message.bytes"]).value_or(SIZE_MAX);
    const size_t room = stated - std::min(stated, batch_overhead);
    topic.limit.record = std::min({topic.limit.record, room, config_.client.largest_record.value_or(SIZE_MAX)});
    topic.limit.batch = std::min(topic.limit.batch, room);
    if (topic.limit.batch < producer_.batch_bytes()) topic.unflushed.resize(topic.partitions.size());
    topics_.emplace(names[i], std::move(topic));
  }
}

void RecordSender::send_waiting_record(std::string_view next_topic) {
  if (waiting_.topic == nullptr) return;
  const MappedRecord& record = waiting_.record;
  Topic& topic = *std::exchange(waiting_.topic, nullptr);
  const size_t size = size_of(record);
  const auto partition =
      static_cast<size_t>(record.frame.placement.among(static_cast<int32_t>(topic.partitions.size())));
  if (!topic.unflushed.empty()) {
    // The library has one batch size for all topics, so only a flush can cut this one's batches short.
    size_t& unflushed = topic.unflushed[partition];
    if (unflushed + size > topic.limit.batch) {
      producer_.flush();
      std::ranges::fill(topic.unflushed, 0);
    }
    unflushed += size;
  }
  const std::string_view stamp = stream_.stamp(topic.name, next_topic, record.frame.flags);
  producer_.send(*topic.partitions[partition], {record.key, record.value, make_headers(record.headers, stamp)});
}

Failure RecordSender::too_large(const MappedRecord& record, size_t size, const Topic& topic) const {
  const std::string_view name = topic.name;
  if (record.frame.ordinal == archive_ordinal) {
    throw Failure(Fault::blocked, fmt::format("an archive of {} bytes is too large for the Kafka topic {}", size, name),
                  "set batching.byte_size well below the topic's max.message.bytes, or raise that");
  }
  const std::string cause =
      fmt::format("{}: the record {} is too large at {} bytes", record.frame.table->name.dotted(),
                  record.key.empty() ? "of a row without a key" : "with key " + shortened(record.key), size);
  if (size > config_.client.largest_record.value_or(SIZE_MAX)) {
    return Failure(Fault::blocked, cause + ", over the limit in kafka.config",
                   "raise or remove max.request.size or message.max.bytes there")
        .blaming(record.frame.ordinal);
  }
  return Failure(
             Fault::blocked, fmt::format("{}, over the limit of the Kafka topic {}", cause, name),
             fmt::format("raise it, then run the job again: kafka-configs.sh --bootstrap-server {} --alter --topic {} "
                         "--add-config max.message.bytes={}",
                         config_.client.servers, name, size + batch_overhead))
      .blaming(record.frame.ordinal);
}

}  // namespace millrace
