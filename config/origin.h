#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace millrace {

/// Counts from 1. Zero stands for a value that no file holds.
using LineNumber = uint32_t;

/// Where a job's text came from.
struct JobOrigin {
  /// The file as the user named it.
  std::string name;
  /// What relative paths start from. Empty for the working folder.
  std::filesystem::path folder;

  /// "FILE:LINE"
  [[nodiscard]] std::string place(LineNumber line) const;
  /// Throws a usage Failure that starts with the place.
  [[noreturn]] void reject(LineNumber line, std::string_view cause, std::string_view remedy = {}) const;
  /// Rejects the first line of the text that is not UTF-8.
  void require_utf8(std::string_view text) const;
};

}  // namespace millrace
