#include "connectors/kafka/marks_topic.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>
#include <utility>

#include "model/log.h"
#include "model/wait_note.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

/// Without `group.id`, there is no coordinator to find and nothing to leave.
KafkaProperties reader_properties() {
  return {
      {"isolation.level", "read_committed"},
      {"auto.offset.reset", "earliest"},
      {"enable.partition.eof", "true"},
      {"enable.auto.commit", "false"},
      {"fetch.wait.max.ms", "1"},
      {"fetch.error.backoff.ms", "10"},
      {"fetch.queue.backoff.ms", "1"},
      {"queued.max.messages.kbytes", "4096"},
      {"check.crcs", "true"},
  };
}

/// Fetches partition 0 for as long as it lives.
class Fetcher {
 public:
  Fetcher(KafkaClient& client, const std::string& topic, int64_t start) : topic_(client.topic(topic)) {
    if (rd_kafka_consume_start(topic_.get(), 0, start) != 0) {
      throw client.failure("read the topic " + topic, rd_kafka_last_error());
    }
  }
  Fetcher(const Fetcher&) = delete;
  Fetcher& operator=(const Fetcher&) = delete;
  ~Fetcher() { rd_kafka_consume_stop(topic_.get(), 0); }

  using Message = Owned<rd_kafka_message_t, rd_kafka_message_destroy>;
  Message next(int timeout_ms) { return Message(rd_kafka_consume(topic_.get(), 0, timeout_ms)); }

 private:
  KafkaTopic topic_;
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

std::string_view view_of(const void* data, size_t size) {
  return {static_cast<const char*>(data), size};
}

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

MarkReader::MarkReader(const KafkaClientConfig& config, std::string topic, const SinkRequest& request)
    : topic_(std::move(topic)),
      keys_(request.job, request.lane),
      start_afresh_(request.start_afresh),
      client_(RD_KAFKA_CONSUMER, config, reader_properties(), request.stop) {}

FoundMark MarkReader::read_settled() {
  const int64_t end = end_for(RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED);
  const std::string reason =
      "waiting for another job's transaction on the Kafka topic " + topic_ + " to end or time out";
  const WaitNote wait(reason);
  auto explain_at = std::chrono::steady_clock::now() + 2s;
  client_.await_polling("see the end of a transaction on the topic " + topic_, {.limit = 20min}, [&] {
    if (std::chrono::steady_clock::now() > explain_at) {
      log_info(reason);
      explain_at += 30s;
    }
    return end_for(RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED) >= end;
  });
  return read_until(end);
}

FoundMark MarkReader::read_visible(bool& held_back, const std::string& topic_id) {
  const int64_t end = visible_end(held_back);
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
  bool held_back = false;
  scan(0, visible_end(held_back), use);
}

int64_t MarkReader::visible_end(bool& held_back) {
  const int64_t end = end_for(RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED);
  // A transaction that is being committed ends within this time.
  const auto give_up_at = std::chrono::steady_clock::now() + 100ms;
  int64_t stable = 0;
  client_.await_polling("read the topic " + topic_, {}, [&] {
    stable = end_for(RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED);
    return stable >= end || std::chrono::steady_clock::now() > give_up_at;
  });
  held_back = stable < end;
  return stable;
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
  const std::string action = "read the topic " + topic_;
  Fetcher fetcher(client_, topic_, start);
  for (int64_t next = start; next < end;) {
    Fetcher::Message message = fetcher.next(0);
    if (!message) client_.await(action, {}, [&] { return (message = fetcher.next(KafkaClient::slice_ms)) != nullptr; });
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      next = message->offset;
      continue;
    }
    if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) throw client_.failure(action, message->err);
    use(message->offset, view_of(message->key, message->key_len),
        message->payload == nullptr ? std::nullopt : std::optional(view_of(message->payload, message->len)));
    next = message->offset + 1;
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
