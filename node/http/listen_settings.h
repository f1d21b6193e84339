#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace millrace {

struct ListenSettings {
  /// "HOST:PORT"; port 0 takes a free one.
  std::string address;
  std::filesystem::path cert_file;
  std::filesystem::path key_file;
  /// Something in front provides TLS, so plain HTTP may leave the machine.
  bool behind_proxy = false;
};

struct ListenAddress {
  /// Without the brackets of IPv6.
  std::string host;
  uint16_t port = 0;
};

/// Throws a usage Failure for a malformed address, or one beyond loopback without TLS or a proxy.
ListenAddress checked_address(const ListenSettings& settings);

bool is_loopback(const std::string& host);

}  // namespace millrace
