#include "connectors/http/http_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/log.h"
#include "model/random_id.h"
#include "state/mark_format.h"

namespace millrace {
namespace {

std::string new_id() {
  return random_id(8);
}

/// A source that resumes on another server, or with other tables, says so in its first batch.
bool departs_from(const Mark& mark, const Progress& progress) {
  return progress.position != mark.head.position || std::ranges::any_of(progress.entries, [&](const auto& change) {
           return change.second != entry_of(mark.entries, change.first);
         });
}

}  // namespace

HttpWriter::HttpWriter(const HttpConfig& config, SinkRequest request)
    : config_(&config),
      request_(std::move(request)),
      receiver_(config, request_.lane, request_.stop),
      stream_(StreamState::decode(request_.stored.head.sink_state)),
      run_id_(new_id()),
      framing_(config.array_mode ? Archive::json_array : Archive::lines),
      most_bytes_(std::min(config.batch_bytes, request_.memory)) {
  if (!stream_.is_repeatable || request_.start_afresh) stream_.id = new_id();
}

void HttpWriter::write(const Batch& batch) {
  follow(batch.progress);
  for (std::string_view rest = batch.encoded.view(); !rest.empty();) {
    RecordGroup group(rest);
    if (group.head().archive != Archive::none) framing_ = group.head().archive;
    while (group.has_more()) {
      const PostedRecord record = group.next();
      // An array has one byte more than its lines.
      if (waiting_bytes_ + record.text.size() >= most_bytes_) flush();
      waiting_.push_back(record);
      waiting_bytes_ += record.text.size();
      if (waiting_.size() == config_->batch_size) flush();
    }
    if (group.head().stands_alone) flush();
  }
}

void HttpWriter::follow(const Progress& progress) {
  const bool departs = !std::exchange(has_begun_, true) && departs_from(request_.stored, progress);
  if (departs || (stream_.is_repeatable && !progress.repeatable)) {
    flush();
    stream_.id = new_id();
  }
  stream_.is_repeatable = progress.repeatable;
  is_copying_ = progress.copy.has_value();
  is_between_transactions_ = progress.between_transactions;
}

void HttpWriter::flush() {
  deliver(waiting_);
  waiting_.clear();
  waiting_bytes_ = 0;
}

void HttpWriter::deliver(std::span<const PostedRecord> records) {
  // A change may have become two records.
  while (!records.empty() && records.front().ordinal == last_rejected_) records = records.subspan(1);
  if (records.empty()) return;
  join_records(records, framing_ == Archive::json_array, body_);
  // A later run cuts its requests elsewhere. If only some had known keys, older values could overwrite newer ones.
  const std::string& scope = config_->batch_size == 1 ? stream_.id : run_id_;
  const std::optional<Receiver::Refusal> refusal = receiver_.post(
      body_.view(),
      {"Content-Type: " + content_type(), "Millrace-Stream: " + stream_.id,
       fmt::format(R"(Idempotency-Key: "{}")", idempotency_key(scope, records[0].ordinal, body_.view()))});
  if (!refusal) return;
  if (records.size() == 1) {
    reject(records.front(), *refusal);
    return;
  }
  if (!std::exchange(has_halved_, true)) {
    log_warning(fmt::format("{}: {} to {} records; such requests go again in halves, with no further line in the log",
                            request_.lane, refusal->text, records.size()));
  }
  if (refusal->is_too_large) most_bytes_ = std::min(most_bytes_, body_.size() / 2);
  deliver(records.first(records.size() / 2));
  deliver(records.subspan(records.size() / 2));
}

void HttpWriter::reject(const PostedRecord& record, const Receiver::Refusal& refusal) {
  const Failure failure(Fault::blocked, fmt::format("{} to a record of {} bytes", refusal.text, record.text.size()),
                        refusal.is_too_large ? "raise the receiver's limit on a request's size"
                                             : "make the receiver take it, or check the sink's format and array_mode");
  try {
    request_.reject(failure.blaming(record.ordinal));
  } catch (const Failure& unkept) {
    // It waited in a group. Reading it again would restart the copy, in which it would wait again.
    if (is_copying_ && unkept.letter() == nullptr) {
      throw Failure(Fault::blocked, failure.cause(), failure.remedy() + "; to set it aside, remove `batching` first");
    }
    throw;
  }
  last_rejected_ = record.ordinal;
}

std::string HttpWriter::content_type() const {
  if (!config_->content_type.empty()) return config_->content_type;
  if (framing_ == Archive::json_array || config_->batch_size == 1) return "application/json";
  return framing_ == Archive::lines ? "application/x-ndjson" : "application/octet-stream";
}

void HttpWriter::commit(MarkUpdate& update, bool /*last*/) {
  flush();
  update.head.sink_state = stream_.encode();
}

std::optional<std::chrono::milliseconds> HttpWriter::longest_transaction() const {
  // A copy can start again only from between two transactions.
  if (is_copying_ && !is_between_transactions_) return std::nullopt;
  return std::chrono::seconds(1);
}

}  // namespace millrace
