#pragma once

#include <memory>
#include <string>

#include "node/http/listen_settings.h"
#include "node/http/router.h"

namespace millrace {

/// Serves HTTP or HTTPS. One thread reads and writes all connections, so a slow client holds no thread; each whole
/// request is answered on a thread of its own.
class HttpServer {
 public:
  /// Binds the port. Throws as `checked_address` does.
  explicit HttpServer(const ListenSettings& settings);
  /// Waits for the handlers that are at work.
  ~HttpServer();

  /// Such as "http://127.0.0.1:7070", with the port that it got.
  [[nodiscard]] std::string url() const;
  /// `router` must outlive the server.
  void serve(const Router& router);

 private:
  class Listener;

  std::unique_ptr<Listener> listener_;
};

}  // namespace millrace
