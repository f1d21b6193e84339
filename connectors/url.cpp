#include "connectors/url.h"

#include <curl/curl.h>

#include <memory>

#include "model/text.h"

namespace millrace {
namespace {

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

}  // namespace

std::optional<Url> Url::parse(std::string_view text) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  if (curl_url_set(url.get(), CURLUPART_URL, std::string(text).c_str(), 0) != CURLUE_OK) return std::nullopt;
  const auto part = [&](CURLUPart which) {
    char* found = nullptr;
    curl_url_get(url.get(), which, &found, 0);
    const CurlText owned(found, curl_free);
    return std::string(found == nullptr ? "" : found);
  };
  return Url{.scheme = lower_case(part(CURLUPART_SCHEME)),
             .host = lower_case(part(CURLUPART_HOST)),
             .port = part(CURLUPART_PORT),
             .user = part(CURLUPART_USER),
             .password = part(CURLUPART_PASSWORD),
             .path = part(CURLUPART_PATH),
             .query = part(CURLUPART_QUERY),
             .fragment = part(CURLUPART_FRAGMENT)};
}

std::string url_escaped(std::string_view text) {
  if (text.empty()) return {};
  return CurlText(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free).get();
}

std::string url_unescaped(std::string_view text) {
  if (text.empty()) return {};
  int size = 0;
  const CurlText bytes(curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &size), curl_free);
  return {bytes.get(), static_cast<size_t>(size)};
}

}  // namespace millrace
