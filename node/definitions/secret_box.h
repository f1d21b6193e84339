#pragma once

#include <filesystem>
#include <mutex>
#include <string>
#include <string_view>

namespace millrace {

/// Encrypts with AES-256-GCM under the key in a file, which is read for each use. Thread-safe.
class SecretBox {
 public:
  /// With `makes_key`, a missing file is made for the first secret. Without, it is a usage Failure at once.
  SecretBox(std::filesystem::path key_file, bool makes_key);

  /// The result is ASCII, and opens only with the same `context`.
  [[nodiscard]] std::string seal(std::string_view plain, std::string_view context) const;
  /// Throws a usage Failure if the key is missing or another.
  [[nodiscard]] std::string open(std::string_view sealed, std::string_view context) const;

 private:
  [[nodiscard]] std::string key() const;

  std::filesystem::path key_file_;
  bool makes_key_;
  mutable std::mutex making_;
};

}  // namespace millrace
