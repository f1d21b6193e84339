#pragma once

#include <span>
#include <string>
#include <vector>

#include "connectors/http/receiver.h"
#include "connectors/http/record_groups.h"
#include "connectors/http/stream_state.h"
#include "model/sink.h"

namespace millrace {

/// Cuts records into requests and sends them one at a time. Nothing that it has sent can be taken back, so after a
/// crash the receiver is ahead of the mark.
class HttpWriter final : public SinkWriter {
 public:
  /// `config` must outlive it.
  HttpWriter(const HttpConfig& config, SinkRequest request);

  [[nodiscard]] const Mark& resume_mark() const override { return request_.stored; }
  void write(const Batch& batch) override;
  /// So that small batches share a request.
  [[nodiscard]] bool gathers() const override { return true; }
  void flush() override;
  void commit(MarkUpdate& update, bool last) override;
  [[nodiscard]] std::optional<std::chrono::milliseconds> longest_transaction() const override;

 private:
  /// Begins a new stream before the first records that another run might number otherwise.
  void follow(const Progress& progress);
  /// Sends what the receiver refuses again in halves, down to the record at fault.
  void deliver(std::span<const PostedRecord> records);
  void reject(const PostedRecord& record, const Receiver::Refusal& refusal);
  [[nodiscard]] std::string content_type() const;

  const HttpConfig* config_;
  SinkRequest request_;
  Receiver receiver_;
  StreamState stream_;
  std::string run_id_;
  bool has_begun_ = false;
  bool is_copying_ = false;
  bool is_between_transactions_ = true;

  Archive framing_;
  /// Falls when the receiver finds a body too large.
  size_t most_bytes_;
  std::vector<PostedRecord> waiting_;
  size_t waiting_bytes_ = 0;
  Buffer body_;
  bool has_halved_ = false;
  uint64_t last_rejected_ = 0;
};

}  // namespace millrace
