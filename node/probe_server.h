#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "node/http/listen_settings.h"

namespace httplib {
class Server;
}

namespace millrace {

/// Serves `/metrics`, `/healthz` and `/readyz`.
class ProbeServer {
 public:
  using Text = std::function<std::string()>;

  /// Binds the port. Throws a usage Failure for an address beyond loopback without TLS or a proxy.
  explicit ProbeServer(const ListenSettings& settings);
  ~ProbeServer();

  /// Starts answering on threads of its own. The job is ready while `obstacles` gives nothing.
  void serve(const Text& metrics, const Text& obstacles);

 private:
  std::unique_ptr<httplib::Server> server_;
  std::thread thread_;
};

}  // namespace millrace
