#include "node/console/console_routes.h"

#include <functional>
#include <string>
#include <string_view>

#include "node/embedded_file.h"
#include "node/http/router.h"

namespace millrace {

/// Made by the build from assets/.
std::span<const EmbeddedFile> console_files();

namespace {

// With no trusted type allowed, the browser itself refuses to turn a string into markup or script.
constexpr const char* content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

const char* content_type_of(std::string_view path) {
  if (path.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (path.ends_with(".css")) return "text/css; charset=utf-8";
  if (path.ends_with(".svg")) return "image/svg+xml";
  return "text/html; charset=utf-8";
}

HttpResponse response_of(const EmbeddedFile& file, const HttpRequest& request) {
  const std::string tag = '"' + std::to_string(std::hash<std::string_view>()(file.bytes)) + '"';
  const bool cached = request.header("if-none-match") == tag;
  return {.status = cached ? 304 : 200,
          .content_type = content_type_of(file.path),
          .body = std::string(cached ? "" : file.bytes),
          .headers = {{"Cache-Control", "no-cache"},
                      {"Content-Security-Policy", content_policy},
                      {"Cross-Origin-Opener-Policy", "same-origin"},
                      {"Cross-Origin-Resource-Policy", "same-origin"},
                      {"ETag", tag},
                      {"Referrer-Policy", "same-origin"},
                      {"X-Frame-Options", "DENY"}}};
}

}  // namespace

void add_console_routes(Router& router) {
  for (const EmbeddedFile& file : console_files()) {
    router.add(
        "GET", file.path == "index.html" ? "/" : "/console/" + std::string(file.path),
        [&file](const HttpRequest& request) { return response_of(file, request); }, RouteAccess::open);
  }
}

}  // namespace millrace
