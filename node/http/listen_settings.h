#pragma once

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

}  // namespace millrace
