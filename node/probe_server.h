#pragma once

#include <functional>
#include <string>

#include "node/http/server.h"

namespace millrace {

using ProbeText = std::function<std::string()>;

/// Adds `/metrics`, `/healthz` and `/readyz`. It is ready while `obstacles` gives nothing.
void add_probe_routes(Router& router, const ProbeText& metrics, const ProbeText& obstacles);

/// Serves those alone.
class ProbeServer {
 public:
  /// Binds the port.
  explicit ProbeServer(const ListenSettings& settings);

  void serve(const ProbeText& metrics, const ProbeText& obstacles);

 private:
  Router router_;
  HttpServer server_;
};

}  // namespace millrace
