#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

/// The pieces between separators: always at least one.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Without ASCII white space at either end.
std::string_view trimmed(std::string_view text);

/// With ASCII letters in lower case.
std::string lower_case(std::string_view text);

/// Two lower-case digits for each byte.
std::string hex_of(std::string_view bytes);

/// "1 row", or "2 rows".
std::string counted(uint64_t count, std::string_view noun);

/// "host:port", with an IPv6 address in brackets.
std::string host_and_port(std::string_view host, int64_t port);
/// "::1" for "[::1]"; any other host as it is.
std::string_view without_brackets(std::string_view host);

/// Empty unless all of `text` is an integer that fits.
template <typename Integer>
std::optional<Integer> parse_number(std::string_view text, int base = 10) {
  Integer value{};
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value, base);
  if (error != std::errc{} || end != last) return std::nullopt;
  return value;
}

}  // namespace millrace
