#include "connectors/http/answers.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <cctype>
#include <utility>
#include <vector>

#include "codecs/text/unicode.h"
#include "model/text.h"

namespace millrace {
namespace {

std::string with_spaces_for(std::string text, bool (*is_replaced)(unsigned char)) {
  std::ranges::replace_if(text, is_replaced, ' ');
  return text;
}

}  // namespace

Answer meaning_of(const Transfer::Reply& reply, bool may_be_under_way) {
  // A server may refuse a body and hang up before it has read it all.
  if (!reply.trouble.empty() && reply.status < 300) return Answer::not_now;
  if (reply.status / 100 == 2) return Answer::taken;
  const bool names_a_time = reply.retry_after.count() > 0;
  switch (reply.status) {
    case 400:
    case 422: return Answer::bad_records;
    // By the draft of Idempotency-Key, a conflict is also the answer while the first try is being worked on.
    case 409: return may_be_under_way || names_a_time ? Answer::not_now : Answer::bad_records;
    case 413: return names_a_time ? Answer::not_now : Answer::bad_records;
    case 408:
    case 425:
    case 429: return Answer::not_now;
    case 501:
    case 505: return Answer::bad_request;
    default:
      return reply.status >= 500 || (reply.status >= 400 && names_a_time) ? Answer::not_now : Answer::bad_request;
  }
}

std::string remedy_for_status(int status) {
  if (status / 100 == 3) return "set url to where the redirect leads, such as https:// or a path with a final slash";
  switch (status) {
    case 401:
    case 403: return "check the sink's login and headers";
    case 407: return "check the login in https_proxy or http_proxy";
    case 415: return "set array_mode = true, batch_size = 1 or a Content-Type header, as the receiver wants";
    default: return "check the sink's url and method";
  }
}

std::chrono::milliseconds wait_after(const Transfer::Reply& reply, uint64_t failures, std::chrono::milliseconds first,
                                     std::chrono::milliseconds longest) {
  // A wrong clock or unit must not hold the job until its log has been purged.
  constexpr std::chrono::seconds longest_asked = std::chrono::hours(1);
  const std::chrono::milliseconds doubled = first * (int64_t{1} << std::min<uint64_t>(failures - 1, 30));
  return std::max<std::chrono::milliseconds>(std::min(doubled, longest),
                                             std::clamp(reply.retry_after, {}, longest_asked));
}

std::string discreet_excerpt(const std::string& said, std::span<const std::string> secrets) {
  constexpr size_t shortest_secret = 4;
  constexpr size_t longest_excerpt = 300;
  std::vector<std::pair<std::string, std::string>> masks;
  const auto mask = [&](std::string_view secret) {
    if (secret.size() >= shortest_secret) masks.emplace_back(secret, "...");
  };
  for (const std::string& secret : secrets) {
    mask(secret);
    const std::string words = with_spaces_for(secret, [](unsigned char c) { return std::isalnum(c) == 0; });
    std::ranges::for_each(split(words, ' '), mask);
  }
  const std::string masked = absl::StrReplaceAll(said, masks);
  const std::string text = with_spaces_for(std::string(utf8_prefix(masked, longest_excerpt)),
                                           [](unsigned char c) { return std::iscntrl(c) != 0; });
  return is_valid_utf8(text) ? std::string(trimmed(text)) : "";
}

}  // namespace millrace
