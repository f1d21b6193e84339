#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/credentials.h"

namespace millrace {

/// Calls one URL through libcurl, and keeps the connection between calls. It follows no redirect. Not thread-safe.
class Transfer {
 public:
  struct Options {
    std::string url;
    /// A `ca_file` is trusted in place of the system's authorities.
    TlsSettings tls{.mode = TlsMode::verify_identity};
    /// For a whole call; 0 is without end.
    std::chrono::milliseconds patience{};
    /// 0 leaves it to the library.
    std::chrono::milliseconds connect_patience{};
    /// Whether `https_proxy` and the like count.
    bool uses_proxy = true;
    /// The rest of a reply's body is read and dropped.
    size_t most_reply_bytes = SIZE_MAX;
    /// Asked at least once a second.
    std::function<bool()> keep_waiting = [] { return true; };
  };

  struct Request {
    std::string method = "GET";
    /// Each as "Name: value", with no line end in it.
    std::vector<std::string> headers;
    std::string_view body;
    /// Lets the server refuse the body before it is sent, which costs a round trip.
    bool asks_first = false;
  };

  struct Mail {
    /// Empty for no login.
    std::string username;
    std::string password;
    std::string from;
    std::vector<std::string> recipients;
    std::vector<std::string> headers;
    /// In UTF-8.
    std::string text;
  };

  struct Reply {
    /// Why the call did not reach its end, in words that quote nothing. Empty if it did, with whatever status.
    std::string trouble;
    /// The same more exactly. It may quote the URL, a proxy's, or the server.
    std::string detail;
    /// `keep_waiting` ended it.
    bool abandoned = false;
    /// 0 if none came.
    int status = 0;
    std::string content_type;
    std::string body;
    /// From either form of Retry-After. Not positive without one.
    std::chrono::seconds retry_after{};
  };

  explicit Transfer(Options options);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  /// These two speak only HTTP and HTTPS. `connect` goes as far as the end of TLS's handshake.
  Reply send(const Request& request);
  Reply connect();
  /// Speaks only SMTP and SMTPS, and demands TLS unless that is disabled. It succeeds if any recipient is taken.
  Reply send(const Mail& mail);

 private:
  /// Forgets the options of the last call.
  void begin(const char* protocols);
  Reply perform();
  template <typename Value>
  void set(int option, Value value);

  Options options_;
  std::unique_ptr<void, void (*)(void*)> handle_;
};

}  // namespace millrace
