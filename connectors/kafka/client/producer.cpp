#include "connectors/kafka/client/producer.h"

#include <array>
#include <set>
#include <utility>

#include "connectors/kafka/client/admin.h"
#include "model/clock.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

constexpr size_t default_batch_bytes = size_t{512} << 10U;
/// With few partitions a longer queue is no faster, since each has one batch in flight at a time.
constexpr size_t least_queue_bytes = size_t{16} << 20U;

/// A transactional call that has timed out can be resumed. But the library has one slot for the results of all its
/// steps, and a late one then passes for the next step's. So these calls get time enough to end at once.
constexpr int fence_attempt_ms = 1000;
constexpr int commit_attempt_ms = 3000;

KafkaProperties producer_properties(const std::optional<std::string>& transactional_id) {
  KafkaProperties properties = {
      {"enable.idempotence", "true"},
      {"compression.type", "lz4"},
      {"batch.size", std::to_string(default_batch_bytes)},
      {"batch.num.messages", "100000"},
      // A commit sends at once, so this delays nothing. See await_full_batches for why it is long.
      {"linger.ms", "900"},
      // We keep these limits ourselves: the library's would refuse a large record that its topic takes.
      {"message.max.bytes", "1000000000"},
      {"queue.buffering.max.kbytes", "2147483647"},
      {"queue.buffering.max.messages", "0"},
  };
  if (transactional_id) properties["transactional.id"] = *transactional_id;
  return properties;
}

/// What a queued record costs: the library's own structure, and later a copy in the request.
size_t queued_size(size_t key_size, size_t value_size) {
  constexpr size_t bookkeeping = 256;
  return key_size + value_size + bookkeeping;
}

size_t framed_size(const rd_kafka_message_t& message) {
  size_t size = message.key_len + message.len + record_overhead;
  rd_kafka_headers_t* headers = nullptr;
  if (rd_kafka_message_headers(&message, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR) return size;
  const char* name = nullptr;
  const void* value = nullptr;
  size_t value_size = 0;
  for (size_t i = 0; rd_kafka_header_get_all(headers, i, &name, &value, &value_size) == RD_KAFKA_RESP_ERR_NO_ERROR;
       ++i) {
    size += std::string_view(name).size() + value_size;
  }
  return size;
}

bool means_fenced(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR__FENCED || code == RD_KAFKA_RESP_ERR_PRODUCER_FENCED ||
         code == RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH;
}

}  // namespace

std::chrono::milliseconds transaction_timeout(const KafkaClientConfig& config) {
  constexpr int64_t library_default = 60'000;
  return std::chrono::milliseconds(config.number("transaction.timeout.ms").value_or(library_default));
}

KafkaProducer::KafkaProducer(const KafkaClientConfig& config, const std::optional<std::string>& transactional_id,
                             size_t queue_bytes, std::stop_token stop)
    : transactional_(transactional_id.has_value()),
      most_queue_bytes_(std::min(queue_bytes, config.queue_bytes.value_or(SIZE_MAX))),
      queue_limit_(std::min(most_queue_bytes_, config.queue_bytes.value_or(least_queue_bytes))),
      batch_bytes_(static_cast<size_t>(config.number("batch.size").value_or(default_batch_bytes))),
      patience_{.limit = transaction_timeout(config) + 5s, .grace = std::chrono::milliseconds(commit_attempt_ms)},
      client_(RD_KAFKA_PRODUCER, config, producer_properties(transactional_id), std::move(stop),
              [this](const rd_kafka_message_t& message) { note_delivery(message); }) {}

KafkaProducer::~KafkaProducer() {
  // Left open, it would hold back readers of committed records until it timed out.
  constexpr int abort_ms = 1000;
  if (in_transaction_) const KafkaError ignored(rd_kafka_abort_transaction(client_.handle(), abort_ms));
}

OutgoingPartition& KafkaProducer::add_partition(const std::string& topic, int32_t index) {
  topics_.push_back(client_.topic(topic));
  // Emptying the queue takes a request for each partition, however little it holds.
  queue_limit_ = std::clamp(topics_.size() * batch_bytes_, queue_limit_, most_queue_bytes_);
  return partitions_.emplace_back(OutgoingPartition{.topic = topics_.back().get(), .index = index});
}

void KafkaProducer::fence() {
  if (!transactional_) return;
  constexpr std::string_view action = "reach the transaction coordinator";
  const auto give_up_at = std::chrono::steady_clock::now() + 30s;
  client_.await(action, {.limit = 1min}, [&] {
    if (succeeded(action, rd_kafka_init_transactions(client_.handle(), fence_attempt_ms))) return true;
    if (std::chrono::steady_clock::now() < give_up_at) return false;
    // The library does not report that the brokers name none.
    throw client_.failure(action, RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE);
  });
}

void KafkaProducer::begin() {
  timestamp_ = milliseconds_now();
  rd_kafka_poll(client_.handle(), 0);
  throw_if_undelivered();
  if (!transactional_ || in_transaction_) return;
  if (const KafkaError error(rd_kafka_begin_transaction(client_.handle())); error) {
    fail("begin a transaction", rd_kafka_error_code(error.get()), rd_kafka_error_string(error.get()));
  }
  in_transaction_ = true;
}

void KafkaProducer::send(OutgoingPartition& partition, OutgoingRecord record) {
  const size_t bytes = queued_size(record.key.size(), record.value.size());
  if (queued_bytes_ + bytes > queue_limit_) make_room(bytes);
  // NOLINTBEGIN(cppcoreguidelines-pro-type-const-cast): the library only copies from these
  const std::array<rd_kafka_vu_t, 8> fields = {{
      {RD_KAFKA_VTYPE_RKT, {.rkt = partition.topic}},
      {RD_KAFKA_VTYPE_PARTITION, {.i32 = partition.index}},
      {RD_KAFKA_VTYPE_KEY, {.mem = {const_cast<char*>(record.key.data()), record.key.size()}}},
      {RD_KAFKA_VTYPE_VALUE, {.mem = {const_cast<char*>(record.value.data()), record.value.size()}}},
      {RD_KAFKA_VTYPE_HEADERS, {.headers = record.headers.get()}},
      {RD_KAFKA_VTYPE_TIMESTAMP, {.i64 = timestamp_}},
      {RD_KAFKA_VTYPE_OPAQUE, {.ptr = &partition}},
      {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}},
  }};
  // NOLINTEND(cppcoreguidelines-pro-type-const-cast)
  while (const KafkaError error{rd_kafka_produceva(client_.handle(), fields.data(), fields.size())}) {
    if (rd_kafka_error_code(error.get()) != RD_KAFKA_RESP_ERR__QUEUE_FULL) {
      fail(std::string("write to the topic ") + rd_kafka_topic_name(partition.topic), rd_kafka_error_code(error.get()),
           rd_kafka_error_string(error.get()));
    }
    flush();
  }
  std::ignore = record.headers.release();
  queued_bytes_ += bytes;
  change_queued(partition, partition.queued_bytes + record.key.size() + record.value.size());
}

void KafkaProducer::change_queued(OutgoingPartition& partition, size_t queued_bytes) {
  if (partition.queued_bytes > batch_bytes_) --partitions_with_full_batch_;
  partition.queued_bytes = queued_bytes;
  if (partition.queued_bytes > batch_bytes_) ++partitions_with_full_batch_;
}

void KafkaProducer::make_room(size_t bytes) {
  const auto is_full = [&] { return queued_bytes_ + bytes > queue_limit_; };
  await_full_batches(is_full);
  if (is_full()) flush();
}

// The library keeps one request in flight for each partition, and meanwhile its thread spins if more records are due,
// as all are during a flush or after linger.ms. So a backlog is left to drain by batch size alone.
void KafkaProducer::await_full_batches(const std::function<bool()>& more) {
  const auto done = [&] { return partitions_with_full_batch_ == 0 || !more(); };
  while (!done()) {
    const size_t before = queued_bytes_;
    await_delivery([&] {
      if (queued_bytes_ == before) rd_kafka_poll(client_.handle(), KafkaClient::slice_ms);
      return queued_bytes_ < before;
    });
  }
}

void KafkaProducer::flush() {
  await_full_batches([] { return true; });
  await_delivery([&] { return rd_kafka_flush(client_.handle(), KafkaClient::slice_ms) == RD_KAFKA_RESP_ERR_NO_ERROR; });
}

void KafkaProducer::await_delivery(const std::function<bool()>& done) {
  auto look_at = std::chrono::steady_clock::now() + patience_.grace;
  client_.await("deliver records", patience_, [&] {
    const bool finished = done();
    throw_if_undelivered();
    if (!finished && std::chrono::steady_clock::now() > look_at) {
      require_awaited_topics();
      look_at = std::chrono::steady_clock::now() + patience_.grace;
    }
    return finished;
  });
}

// The library would try to add a deleted topic to the transaction until that times out.
void KafkaProducer::require_awaited_topics() {
  std::set<std::string> awaited;
  for (const OutgoingPartition& partition : partitions_) {
    if (partition.queued_bytes > 0) awaited.insert(rd_kafka_topic_name(partition.topic));
  }
  if (awaited.empty()) return;
  const std::vector<std::string> names(awaited.begin(), awaited.end());
  const auto descriptions = describe_topics(client_, names);
  for (size_t i = 0; i < names.size(); ++i) {
    if (descriptions[i].partitions == 0) {
      throw client_.failure("write to the topic " + names[i], RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART);
    }
  }
}

void KafkaProducer::commit() {
  flush();
  if (!in_transaction_) return;
  constexpr std::string_view action = "commit a transaction";
  client_.await(action, patience_,
                [&] { return succeeded(action, rd_kafka_commit_transaction(client_.handle(), commit_attempt_ms)); });
  in_transaction_ = false;
}

void KafkaProducer::note_delivery(const rd_kafka_message_t& message) {
  queued_bytes_ -= queued_size(message.key_len, message.len);
  auto& partition = *static_cast<OutgoingPartition*>(message._private);
  change_queued(partition, partition.queued_bytes - message.key_len - message.len);
  partition.last_offset = message.offset;
  if (message.err == RD_KAFKA_RESP_ERR_NO_ERROR) return;
  const std::string_view topic = rd_kafka_topic_name(message.rkt);
  if (message.err == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE || message.err == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE) {
    if (!oversized_) oversized_ = {.topic = std::string(topic), .partition = message.partition};
    if (oversized_->topic == topic && oversized_->partition == message.partition) {
      ++oversized_->records;
      oversized_->bytes += framed_size(message);
    }
  }
  // One record's error has the library purge the others.
  const bool purged =
      delivery_error_ == RD_KAFKA_RESP_ERR__PURGE_QUEUE || delivery_error_ == RD_KAFKA_RESP_ERR__PURGE_INFLIGHT;
  if (delivery_error_ == RD_KAFKA_RESP_ERR_NO_ERROR || purged) {
    delivery_error_ = message.err;
    undelivered_topic_ = topic;
  }
}

void KafkaProducer::throw_if_undelivered() {
  if (delivery_error_ != RD_KAFKA_RESP_ERR_NO_ERROR) fail("deliver records", delivery_error_, nullptr);
}

bool KafkaProducer::succeeded(std::string_view action, rd_kafka_error_t* result) {
  const KafkaError error(result);
  if (!error) return true;
  if (rd_kafka_error_is_retriable(result) != 0) return false;
  fail(action, rd_kafka_error_code(result), rd_kafka_error_string(result));
}

void KafkaProducer::fail(std::string_view action, rd_kafka_resp_err_t code, const char* detail) {
  // The first sign of an error is often a mere consequence, and the cause follows within a moment.
  rd_kafka_flush(client_.handle(), KafkaClient::slice_ms);
  std::string failed_action(action);
  std::array<char, 512> fatal_detail{};
  KafkaError abortable;
  if (const auto fatal = rd_kafka_fatal_error(client_.handle(), fatal_detail.data(), fatal_detail.size())) {
    code = fatal;
    detail = fatal_detail.data();
  } else if (delivery_error_ != RD_KAFKA_RESP_ERR_NO_ERROR) {
    failed_action = "write to the topic " + undelivered_topic_;
    code = delivery_error_;
    detail = nullptr;
  }
  if (code == RD_KAFKA_RESP_ERR__PURGE_QUEUE && in_transaction_) {
    // Only a commit, which can no longer succeed, tells why the transaction was given up.
    abortable.reset(rd_kafka_commit_transaction(client_.handle(), KafkaClient::slice_ms));
    if (abortable) {
      code = rd_kafka_error_code(abortable.get());
      detail = rd_kafka_error_string(abortable.get());
    }
  }
  fenced_ = means_fenced(code);
  throw client_.failure(failed_action, code, detail);
}

}  // namespace millrace
