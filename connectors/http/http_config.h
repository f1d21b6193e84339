#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/credentials.h"

namespace millrace {

/// What an `Http` sink is told.
struct HttpConfig {
  std::string url;
  /// Tells the URL from others, and holds no secret.
  std::string public_name;
  std::string method;
  /// Each as "Name: value".
  std::vector<std::string> headers;
  /// Empty unless `headers` gave one.
  std::string content_type;
  std::string username;
  Password password;
  Password bearer_token;
  /// What no message may repeat, beside the login.
  std::vector<std::string> secrets;
  TlsSettings tls;

  bool array_mode = false;
  size_t batch_size = 0;
  size_t batch_bytes = 0;
  std::chrono::milliseconds request_interval{};

  std::chrono::milliseconds connect_timeout{};
  std::chrono::milliseconds timeout{};
  /// Empty is without end.
  std::optional<uint64_t> retries;
  std::chrono::milliseconds first_backoff{};
  std::chrono::milliseconds longest_backoff{};
};

}  // namespace millrace
