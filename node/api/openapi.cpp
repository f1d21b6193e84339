#include "node/api/openapi.h"

#include <nlohmann/json.hpp>

#include "model/text.h"
#include "node/embedded_file.h"
#include "node/version.h"

namespace millrace {

std::span<const EmbeddedFile> openapi_parts();

namespace {

constexpr std::string_view base = "/api/v1";

Json document_of(const Router& router) {
  Json document = Json::object();
  for (const EmbeddedFile& part : openapi_parts()) document.update(Json::parse(part.bytes), true);
  document["info"]["version"] = release_version();

  Json described = std::exchange(document["paths"], Json::object());
  for (const Router::Entry& route : router.entries()) {
    if (!route.pattern.starts_with(base)) continue;
    const std::string path = route.pattern.substr(base.size());
    const std::string method = lower_case(route.method);
    Json& item = described[path];
    item[method]["responses"]["default"] = {{"$ref", "#/components/responses/Error"}};
    if (item.contains("parameters")) document["paths"][path]["parameters"] = item["parameters"];
    document["paths"][path][method] = item[method];
  }
  return document;
}

}  // namespace

void add_openapi_route(Router& router) {
  router.add("GET", "/api/v1/openapi.json",
             [&router](const HttpRequest&) { return json_response(document_of(router)); });
}

}  // namespace millrace
