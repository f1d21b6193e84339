#include "node/probe_server.h"

#include "model/log.h"

namespace millrace {

void add_probe_routes(Router& router, const ProbeText& metrics, const ProbeText& obstacles) {
  const auto scrape = [metrics](const HttpRequest&) {
    return HttpResponse{200, "text/plain; version=0.0.4; charset=utf-8", metrics()};
  };
  const auto readiness = [obstacles](const HttpRequest&) {
    const std::string reasons = obstacles();
    return reasons.empty() ? text_response("ready\n") : text_response(reasons, 503);
  };
  router.add("GET", "/metrics", scrape, RouteAccess::open);
  router.add("GET", "/healthz", [](const HttpRequest&) { return text_response("alive\n"); }, RouteAccess::open);
  router.add("GET", "/readyz", readiness, RouteAccess::open);
}

ProbeServer::ProbeServer(const ListenSettings& settings) : server_(settings) {
  log_info("serving metrics and probes on " + server_.url());
}

void ProbeServer::serve(const ProbeText& metrics, const ProbeText& obstacles) {
  add_probe_routes(router_, metrics, obstacles);
  server_.serve(router_);
}

}  // namespace millrace
