#include "node/http/router.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/text.h"

namespace millrace {
namespace {

constexpr size_t most_body_bytes = size_t{4} << 20;
constexpr size_t most_open_body_bytes = size_t{8} << 10;

std::optional<HttpFields> match(std::string_view pattern, const std::vector<std::string_view>& segments) {
  const std::vector<std::string_view> wanted = split(pattern, '/');
  if (wanted.size() != segments.size()) return std::nullopt;
  HttpFields names;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i].starts_with('{') && !segments[i].empty()) {
      names.emplace(wanted[i].substr(1, wanted[i].size() - 2), url_unescaped(segments[i]));
    } else if (wanted[i] != segments[i]) {
      return std::nullopt;
    }
  }
  return names;
}

HttpFields query_of(std::string_view target) {
  const size_t mark = target.find('?');
  if (mark == std::string_view::npos) return {};
  std::string query(target.substr(mark + 1));
  std::ranges::replace(query, '+', ' ');
  HttpFields fields;
  for (const std::string_view pair : split(query, '&')) {
    const size_t equals = std::min(pair.find('='), pair.size());
    fields[url_unescaped(pair.substr(0, equals))] = url_unescaped(pair.substr(std::min(equals + 1, pair.size())));
  }
  return fields;
}

}  // namespace

void Router::add(std::string method, std::string pattern, HttpHandler handler, RouteAccess access) {
  entries_.push_back({std::move(method), std::move(pattern), std::move(handler), access});
}

const Router::Entry& Router::admitted(HttpRequest& request) const {
  const std::string_view path = std::string_view(request.target).substr(0, request.target.find('?'));
  const std::vector<std::string_view> segments = split(path, '/');
  const std::string_view method = request.method == "HEAD" ? std::string_view("GET") : request.method;
  std::string other_methods;
  for (const Entry& entry : entries_) {
    std::optional<HttpFields> names = match(entry.pattern, segments);
    if (!names) continue;
    if (entry.method != method) {
      other_methods += (other_methods.empty() ? "" : " or ") + entry.method;
      continue;
    }
    if (entry.access == RouteAccess::token) admit_(request);
    request.parameters = std::move(*names);
    request.parameters.merge(query_of(request.target));
    return entry;
  }
  // Without the token, it stays unknown which calls there are.
  if (admit_ && path.starts_with("/api/")) admit_(request);
  if (other_methods.empty()) throw HttpRefusal(404, "there is nothing at this path", "check its spelling");
  throw HttpRefusal(405, fmt::format("this path does not take {}", request.method), "use " + other_methods);
}

size_t Router::body_limit(HttpRequest head) const {
  return admitted(head).access == RouteAccess::token ? most_body_bytes : most_open_body_bytes;
}

HttpResponse Router::answer(HttpRequest request) const {
  try {
    return admitted(request).handler(request);
  } catch (const std::exception&) {
    return current_error_response();
  }
}

}  // namespace millrace
