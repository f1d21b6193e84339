#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/credentials.h"

// gRPC calls whose messages are plain bytes.

namespace grpc {
class Channel;
}

namespace millrace {

struct GrpcStatus {
  /// A grpc_status_code; 0 is success.
  int code = 0;
  std::string text;
};

/// One request, and the stream of its responses. Destroying it cancels the call.
class GrpcCall {
 public:
  enum class Step : uint8_t { message, nothing_yet, end };

  virtual ~GrpcCall() = default;
  /// Waits that long for a response.
  virtual Step next(std::chrono::milliseconds patience) = 0;
  /// The last response, padded.
  [[nodiscard]] virtual std::string_view message() const = 0;
  /// Once it has ended.
  [[nodiscard]] virtual GrpcStatus status() const = 0;
};

/// A connection, made by its first call, and shared with no other channel. It repeats no call. Thread-safe.
class GrpcChannel {
 public:
  using Headers = std::vector<std::pair<std::string, std::string>>;

  /// `address` is "host:port". `keepalive` is the time between pings. `stop` cancels every call.
  GrpcChannel(const std::string& address, const TlsSettings& tls, int largest_message,
              std::optional<std::chrono::milliseconds> keepalive, std::stop_token stop);

  /// `method` is "/package.Service/Method".
  [[nodiscard]] std::unique_ptr<GrpcCall> call(const std::string& method, const std::string& request,
                                               const Headers& headers) const;

 private:
  std::stop_token stop_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace millrace
