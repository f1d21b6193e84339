#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace millrace {

/// A URL as a Transfer reads it. Parts that it lacks are empty, and none is unescaped.
struct Url {
  /// These two are in lower case. An IPv6 host has its brackets.
  std::string scheme;
  std::string host;
  std::string port;
  std::string user;
  std::string password;
  /// At least "/".
  std::string path;
  std::string query;
  std::string fragment;

  /// Empty if `text` is none, or lacks its scheme.
  static std::optional<Url> parse(std::string_view text);

  [[nodiscard]] bool is_web() const { return scheme == "http" || scheme == "https"; }
};

/// For one segment of a path, or a value of a query.
std::string url_escaped(std::string_view text);
std::string url_unescaped(std::string_view text);

}  // namespace millrace
