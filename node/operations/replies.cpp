#include "node/operations/replies.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace millrace {
namespace {

/// A proxy's page, or another program on that port.
Failure foreign_reply(const HttpResponse& response) {
  return {Fault::transient, fmt::format("the reply, with status {}, is not that of a Millrace node", response.status),
          "check the node's address, and any proxy before it"};
}

}  // namespace

Failure failure_of(const Json& described) {
  const std::string cause = described.value("cause", "");
  const std::string remedy = described.value("remedy", "");
  for (const Fault fault : {Fault::transient, Fault::usage, Fault::precheck, Fault::blocked, Fault::displaced}) {
    if (failure_json({fault, ""})["kind"] == described.value("kind", "")) return {fault, cause, remedy};
  }
  return {Fault::environment, cause, remedy};
}

void require_success(const HttpResponse& response) {
  if (response.status / 100 == 2) return;
  const Json body = Json::parse(response.body, nullptr, false);
  throw body.contains("error") && body["error"].is_object() ? failure_of(body["error"]) : foreign_reply(response);
}

Json json_of(const HttpResponse& response) {
  require_success(response);
  Json body = Json::parse(response.body, nullptr, false);
  if (!body.is_structured()) throw foreign_reply(response);
  return body;
}

std::string job_path(const std::string& name, std::string_view rest) {
  return fmt::format("/api/v1/jobs/{}{}", url_escaped(name), rest);
}

}  // namespace millrace
