#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "node/http/router.h"
#include "node/node_file.h"

namespace millrace {

/// The token in a file, less the white space around it. Throws a usage Failure if that is no token.
std::string read_token(const std::filesystem::path& file);
/// Makes a file with a new token, which only its owner can read, unless there is one.
void make_token_file(const std::filesystem::path& file);

/// Tells who may call the API: whoever shows the token, or a cookie that it has signed. Nothing is stored, so every
/// node with the same token accepts the cookie.
class ApiAccess {
 public:
  static constexpr int64_t session_milliseconds = int64_t{12} * 3600 * 1000;

  explicit ApiAccess(std::string token);

  [[nodiscard]] bool is_token(std::string_view text) const;
  /// "NAME=VALUE"
  [[nodiscard]] std::string cookie(int64_t now) const;
  [[nodiscard]] const std::string& cookie_name() const { return cookie_name_; }
  /// Must go with the cookie, as the header X-Millrace-Console. A browser gives the cookie to any server on the same
  /// host, whereas it keeps this for the console's own origin.
  [[nodiscard]] std::string console_key() const { return signature("console key"); }
  /// Throws a 401 or 403 HttpRefusal.
  void admit(const HttpRequest& request, int64_t now) const;

 private:
  [[nodiscard]] std::string signature(std::string_view text) const;
  [[nodiscard]] bool has_session(const HttpRequest& request, int64_t now) const;

  std::string token_;
  std::string cookie_name_;
};

/// Guards the router with the node's token, and adds signing in and out. `node` must outlive it.
void add_access(Router& router, const NodeFile& node);

}  // namespace millrace
