#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>

#include "node/http/message.h"

namespace millrace {

/// Calls one node's API. Thread-safe.
struct NodeClient {
  /// Such as "https://a.example.com:7070".
  std::string url;
  std::string token;
  /// Trusted in place of the system's authorities.
  std::filesystem::path ca_file;

  /// Sends the method, the target, the body and the headers. Any status is a reply; none is a transient Failure.
  /// A `patience` of 0 waits for as long as the connection lasts, and `keep_waiting` agrees, which is asked about
  /// once a second.
  [[nodiscard]] HttpResponse send(
      const HttpRequest& request, std::chrono::milliseconds patience,
      std::function<bool()> keep_waiting = [] { return true; }) const;
};

}  // namespace millrace
