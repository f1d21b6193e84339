#include "connectors/kafka/marks_topic.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>
#include <utility>

#include "connectors/kafka/client/producer.h"
#include "connectors/kafka/stamp.h"
#include "model/log.h"
#include "model/wait_note.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

/// Without `group.id`, there is no coordinator to find and nothing to leave.
KafkaProperties reader_properties(const char* isolation) {
  return {
      {"isolation.level", isolation},   {"auto.offset.reset", "earliest"},
      {"enable.partition.eof", "true"}, {"enable.auto.commit", "false"},
      {"fetch.wait.max.ms", "1"},       {"fetch.error.backoff.ms", "10"},
      {"fetch.queue.backoff.ms", "1"},  {"queued.max.messages.kbytes", "4096"},
      {"check.crcs", "true"},
  };
}

/// The records of partition 0 from one offset to before another.
class MarkStretch {
 public:
  MarkStretch(KafkaClient& client, const std::string& topic, int64_t start, int64_t end)
      : client_(client), action_("read the topic " + topic), topic_(client.topic(topic)), next_(start), end_(end) {
    if (rd_kafka_consume_start(topic_.get(), 0, start) != 0) throw client.failure(action_, rd_kafka_last_error());
  }
  MarkStretch(const MarkStretch&) = delete;
  MarkStretch& operator=(const MarkStretch&) = delete;
  ~MarkStretch() { rd_kafka_consume_stop(topic_.get(), 0); }

  /// Null after the last.
  KafkaMessage next() {
    while (next_ < end_) {
      KafkaMessage message = fetch(0);
      if (!message) client_.await(action_, {}, [&] { return (message = fetch(KafkaClient::slice_ms)) != nullptr; });
      if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
        next_ = message->offset + 1;
        return message;
      }
      if (message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF) throw client_.failure(action_, message->err);
      next_ = message->offset;
    }
    return nullptr;
  }

 private:
  KafkaMessage fetch(int timeout_ms) { return KafkaMessage(rd_kafka_consume(topic_.get(), 0, timeout_ms)); }

  KafkaClient& client_;
  std::string action_;
  KafkaTopic topic_;
  int64_t next_;
  int64_t end_;
};

/// Where marks were last seen. One that rests, as a spread job's does while its parts run, falls ever further behind
/// the topic's end, and is looked up every few seconds. Thread-safe.
class Sightings {
 public:
  /// The mark's records lie from `first` to before `next`, and none from there to `end`.
  struct Sighting {
    int64_t first;
    int64_t next;
    int64_t end;
  };

  std::optional<Sighting> of(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    const auto found = all_.find(name);
    return found == all_.end() ? std::nullopt : std::optional(found->second);
  }

  void note(const std::string& name, Sighting sighting) {
    constexpr size_t most_kept = 20'000;
    const std::scoped_lock lock(mutex_);
    if (all_.size() == most_kept) all_.clear();
    all_[name] = sighting;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Sighting> all_;
};

std::string loss_in(const FoundMark& found, const MarkHead& stored) {
  if (!found.mark) return stored.position.empty() ? "" : "has vanished";
  if (!found.whole) return "has lost table definitions";
  const MarkHead& head = found.mark->head;
  return std::tie(head.epoch, head.next_ordinal) < std::tie(stored.epoch, stored.next_ordinal) ? "has gone backwards"
                                                                                               : "";
}

}  // namespace

TopicShape marks_topic_shape(int32_t replication_factor) {
  return {.partitions = 1,
          .replication_factor = replication_factor,
          .config = {{"cleanup.policy", "compact"},
                     {"segment.bytes", "4194304"},
                     {"min.cleanable.dirty.ratio", "0.1"},
                     // Also how long the markers of finished transactions stay.
                     {"delete.retention.ms", "600000"},
                     {"max.message.bytes", "4000000"}}};
}

KafkaHeaders mark_headers() {
  KafkaHeaders headers(rd_kafka_headers_new(1));
  add_header(headers, stamp_header, mark_stamp);
  return headers;
}

MarkReader::MarkReader(const KafkaClientConfig& config, std::string topic, const SinkRequest& request)
    : config_(config),
      stop_(request.stop),
      topic_(std::move(topic)),
      keys_(request.job, request.lane),
      start_afresh_(request.start_afresh),
      client_(RD_KAFKA_CONSUMER, config, reader_properties("read_committed"), request.stop) {}

FoundMark MarkReader::read_settled() {
  Ends ends = find_ends();
  while (const std::optional<std::string> key = key_that_hides_mark(ends)) {
    await_transaction(ends.stable, MarkKeys::job_of(*key));
    ends = find_ends();
  }
  return read_until(ends.stable);
}

std::optional<std::string> MarkReader::key_that_hides_mark(Ends ends) const {
  if (ends.stable >= ends.written) return std::nullopt;
  KafkaClient client(RD_KAFKA_CONSUMER, config_, reader_properties("read_uncommitted"), stop_);
  MarkStretch hidden(client, topic_, ends.stable, ends.written);
  std::optional<std::string> first;
  while (const KafkaMessage message = hidden.next()) {
    const std::string_view key = view_of(message->key, message->key_len);
    if (!first) first = key;
    if (keys_.owns(key)) return first;
  }
  return std::nullopt;
}

// Kafka 4 takes a partition without a leader for a deleted one, and so never tells it how a transaction has ended.
// Other partitions may have heard, so neither ending it nor going on from the visible mark would be safe.
void MarkReader::await_transaction(int64_t first_offset, const std::string& job) {
  const std::string transaction =
      fmt::format("a transaction{}{} on the Kafka topic {}", job.empty() ? "" : " of the job ", job, topic_);
  const std::string reason = "waiting for " + transaction + " to end or time out";
  const WaitNote wait(reason);
  log_info(reason);
  // Brokers look for transactions that have timed out every 10 s.
  const auto limit = std::chrono::ceil<std::chrono::seconds>(transaction_timeout(config_) + 12s);
  const auto give_up_at = std::chrono::steady_clock::now() + limit;
  client_.await_polling("see the end of " + transaction, {.limit = 2 * limit}, [&] {
    if (end_for(RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED) > first_offset) return true;
    if (std::chrono::steady_clock::now() < give_up_at) return false;
    throw Failure(Fault::transient,
                  fmt::format("{} has not ended in {} s, and hides this job's mark", transaction, limit.count()),
                  fmt::format("Kafka has lost its end, unless it has a longer timeout: run `kafka-transactions.sh "
                              "--bootstrap-server {} abort --topic {} --partition 0 --start-offset {}`, abort what "
                              "`find-hanging` lists too, and `millrace resnapshot` the job that wrote it",
                              config_.servers, topic_, first_offset));
  });
}

FoundMark MarkReader::read_visible(bool& held_back, const std::string& topic_id) {
  const auto [end, written] = find_ends();
  held_back = end < written;
  if (topic_id.empty()) return read_until(end);
  static Sightings sightings;
  const std::string name = topic_id + keys_.head();
  std::optional<FoundMark> found;
  if (const auto seen = sightings.of(name); seen && seen->end <= end) {
    found = read_ranges({{seen->first, seen->next}, {seen->end, end}});
    if (found->mark && found->first_offset < seen->first) found.reset();
  }
  if (!found) found = read_until(end);
  sightings.note(name, found->mark ? Sightings::Sighting{found->first_offset, std::min(found->next_offset, end), end}
                                   : Sightings::Sighting{end, end, end});
  return *std::move(found);
}

void MarkReader::read_records(const Use& use) {
  scan(0, find_ends().stable, use);
}

MarkReader::Ends MarkReader::find_ends() {
  const int64_t end = end_for(RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED);
  // A transaction that is being committed ends within this time.
  const auto give_up_at = std::chrono::steady_clock::now() + 100ms;
  int64_t stable = 0;
  client_.await_polling("read the topic " + topic_, {}, [&] {
    stable = end_for(RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED);
    return stable >= end || std::chrono::steady_clock::now() > give_up_at;
  });
  return {stable, end};
}

FoundMark MarkReader::read_until(int64_t end) {
  constexpr int64_t first_span = 2500;
  constexpr int64_t growth = 8;
  int64_t start = std::max<int64_t>(0, end - first_span);
  while (true) {
    FoundMark found = read_ranges({{start, end}});
    if (start == 0 || (found.mark && found.first_offset >= start)) return found;
    start = found.mark ? found.first_offset : std::max<int64_t>(0, end - ((end - start) * growth));
  }
}

void MarkReader::scan(int64_t start, int64_t end, const Use& use) {
  if (start >= end) return;
  MarkStretch stretch(client_, topic_, start, end);
  while (const KafkaMessage message = stretch.next()) {
    use(message->offset, view_of(message->key, message->key_len),
        message->payload == nullptr ? std::nullopt : std::optional(view_of(message->payload, message->len)));
  }
}

FoundMark MarkReader::read_ranges(std::initializer_list<std::pair<int64_t, int64_t>> ranges) {
  MarkReplay replay(keys_);
  for (const auto& [from, to] : ranges) scan(from, to, std::bind_front(&MarkReplay::add, &replay));
  const int64_t end = std::rbegin(ranges)->second;
  try {
    return replay.finish(end);
  } catch (const Failure& failure) {
    if (start_afresh_) return {.end_offset = end};
    throw failure.at("Kafka topic " + topic_);
  }
}

Mark choose_mark(const FoundMark& found, const SinkRequest& request, const std::string& topic) {
  const std::string loss = loss_in(found, request.stored.head);
  if (loss.empty()) return found.mark.value_or(request.stored);
  if (!request.start_afresh) {
    throw Failure(Fault::blocked, "the mark of the job " + request.job + " in the Kafka topic " + topic + ' ' + loss,
                  "check that bootstrap.servers and marks_topic are those of earlier runs; if records were lost, "
                  "choose where to go on with millrace state set or state reset");
  }
  Mark mark = request.stored;
  if (found.mark) mark.head.epoch = std::max(mark.head.epoch, found.mark->head.epoch);
  return mark;
}

}  // namespace millrace
