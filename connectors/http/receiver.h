#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/http/http_config.h"
#include "connectors/transfer.h"

namespace millrace {

/// The server behind an Http sink's URL, on one connection. What it throws, logs or returns holds no secret.
class Receiver {
 public:
  struct Refusal {
    bool is_too_large;
    /// The status, and what came with it.
    std::string text;
  };

  /// `config` must outlive it. Once `stop` is requested, it waits for nothing and sends for only seconds more.
  Receiver(const HttpConfig& config, std::string lane, std::stop_token stop);

  /// Sends one request until the server takes it, or refuses its body. Throws a Failure that blames no change.
  std::optional<Refusal> post(std::string_view body, const std::vector<std::string>& headers);

 private:
  using Clock = std::chrono::steady_clock;

  Transfer::Reply attempt(std::string_view body, const std::vector<std::string>& headers, bool asks_first);
  [[nodiscard]] bool may_go_on();
  void pause(Clock::duration time) const;

  const HttpConfig* config_;
  std::string lane_;
  std::stop_token stop_;
  Transfer transfer_;
  /// Of the last request.
  std::string authorization_;
  Clock::time_point next_request_at_;
  std::optional<Clock::time_point> give_up_at_;
};

/// Sends no request. Throws Failure.
void try_connecting(const HttpConfig& config);

}  // namespace millrace
