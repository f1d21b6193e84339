#include "node/api/access.h"

#include <fmt/core.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include <algorithm>
#include <array>
#include <memory>
#include <nlohmann/json.hpp>
#include <utility>

#include "model/file.h"
#include "model/random_id.h"
#include "model/text.h"
#include "node/version.h"
#include "state/durable_file.h"

namespace millrace {
namespace {

namespace fs = std::filesystem;

constexpr size_t most_token_bytes = 4096;

bool same_in_constant_time(std::string_view left, std::string_view right) {
  return left.size() == right.size() && CRYPTO_memcmp(left.data(), right.data(), left.size()) == 0;
}

HttpRefusal no_token() {
  return {401, "the node's token is missing or wrong",
          "give what its token_file holds, by default the file `token` in its state folder"};
}

void require_console(const HttpRequest& request, std::string_view key) {
  const std::string site = request.header("sec-fetch-site");
  const bool has_key = same_in_constant_time(request.header("x-millrace-console"), key);
  if (has_key && (site.empty() || site == "same-origin")) return;
  throw HttpRefusal(403, "the request did not come from this node's console", "send the token instead");
}

}  // namespace

std::string read_token(const fs::path& file) {
  std::string token(trimmed(read_text_file(file, most_token_bytes)));
  if (!token.empty() && std::ranges::all_of(token, [](char c) { return c >= ' ' && c <= '~'; })) return token;
  throw Failure(Fault::usage, fmt::format("{} does not hold a token: one line of ASCII", file.string()),
                "fill it with `openssl rand -hex 32`");
}

void make_token_file(const fs::path& file) {
  if (!fs::exists(file)) replace_file(file, random_id(32) + '\n', fs::perms::owner_read | fs::perms::owner_write);
}

// A browser gives a host's cookies to all of its ports, so each service needs a name of its own.
ApiAccess::ApiAccess(std::string token)
    : token_(std::move(token)), cookie_name_("millrace_" + signature("cookie name").substr(0, 4)) {}

std::string ApiAccess::signature(std::string_view text) const {
  std::array<unsigned char, 32> sum{};
  HMAC(EVP_sha256(), token_.data(), static_cast<int>(token_.size()),
       reinterpret_cast<const unsigned char*>(text.data()), text.size(), sum.data(), nullptr);
  return hex_of({reinterpret_cast<const char*>(sum.data()), sum.size()});
}

bool ApiAccess::is_token(std::string_view text) const {
  return same_in_constant_time(signature(text), signature(token_));
}

std::string ApiAccess::cookie(int64_t now) const {
  const std::string end = std::to_string(now + session_milliseconds);
  return fmt::format("{}={}.{}", cookie_name_, end, signature("session until " + end));
}

bool ApiAccess::has_session(const HttpRequest& request, int64_t now) const {
  const std::string cookies = request.header("cookie");
  return std::ranges::any_of(split(cookies, ';'), [&](std::string_view shown) {
    const std::string_view value = shown.substr(shown.find('=') + 1);
    const int64_t end = parse_number<int64_t>(value.substr(0, value.find('.'))).value_or(0);
    return end > now && same_in_constant_time(trimmed(shown), cookie(end - session_milliseconds));
  });
}

void ApiAccess::admit(const HttpRequest& request, int64_t now) const {
  constexpr std::string_view scheme = "bearer ";
  const std::string authorization = request.header("authorization");
  if (lower_case(authorization).starts_with(scheme)) {
    if (!is_token(trimmed(std::string_view(authorization).substr(scheme.size())))) throw no_token();
    return;
  }
  if (!has_session(request, now)) throw no_token();
  require_console(request, console_key());
}

void add_access(Router& router, const NodeFile& node) {
  const auto access = std::make_shared<const ApiAccess>(node.token);
  router.guard_with([access](const HttpRequest& request) { access->admit(request, milliseconds_now()); });

  const auto session = [&node, access](const HttpRequest&) {
    return json_response({{"node", node.id},
                          {"version", release_version()},
                          {"clustered", node.clustered},
                          {"key", access->console_key()}});
  };
  const auto with_cookie = [&node](HttpResponse response, const std::string& cookie) {
    const bool secure = !node.listen.cert_file.empty() || node.listen.behind_proxy;
    response.headers["Set-Cookie"] = fmt::format("{}; HttpOnly; SameSite=Strict{}", cookie, secure ? "; Secure" : "");
    return response;
  };
  const auto sign_in = [=](const HttpRequest& request) {
    const Json body = Json::parse(request.body, nullptr, false);
    const bool has_text = body.contains("token") && body["token"].is_string();
    if (!has_text || !access->is_token(trimmed(body["token"].get_ref<const std::string&>()))) throw no_token();
    return with_cookie(session(request), access->cookie(milliseconds_now()));
  };
  router.add("GET", "/api/v1/session", session);
  router.add("POST", "/api/v1/session", sign_in, RouteAccess::open);
  router.add("DELETE", "/api/v1/session", [=](const HttpRequest&) {
    return with_cookie(json_response(Json::object()), access->cookie_name() + "=; Max-Age=0");
  });
}

}  // namespace millrace
