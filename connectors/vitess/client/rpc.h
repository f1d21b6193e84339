#pragma once

#include <chrono>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "connectors/grpc_channel.h"
#include "connectors/vitess/vitess_config.h"

namespace millrace::vitess {

/// A call to vtgate.
class Call {
 public:
  using Step = GrpcCall::Step;

  Call(std::unique_ptr<GrpcCall> call, const Endpoint& endpoint, std::chrono::seconds longest_silence)
      : call_(std::move(call)), endpoint_(&endpoint), longest_silence_(longest_silence) {}

  /// Waits that long for a response. Throws the Failure that the call ended with, or a transient one once the server
  /// has been silent for too long.
  Step next(std::chrono::milliseconds patience);
  /// The last response, padded.
  [[nodiscard]] std::string_view message() const { return call_->message(); }

 private:
  std::unique_ptr<GrpcCall> call_;
  const Endpoint* endpoint_;
  std::chrono::seconds longest_silence_;
  std::chrono::milliseconds silence_{0};
};

/// A connection, made by its first call. Must outlive its calls.
class Channel {
 public:
  /// `endpoint` must outlive it. `stop` cancels every call.
  Channel(const Endpoint& endpoint, std::stop_token stop);

  /// `method` is one of vtgate's service.
  [[nodiscard]] std::unique_ptr<Call> call(std::string_view method, const std::string& request,
                                           std::chrono::seconds longest_silence) const;

 private:
  const Endpoint* endpoint_;
  GrpcChannel::Headers headers_;
  GrpcChannel channel_;
};

}  // namespace millrace::vitess
