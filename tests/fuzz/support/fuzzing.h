#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "model/failure.h"

namespace millrace {

/// What libFuzzer has made up: bytes that choose settings, then pieces between separators. Unlike lengths, separators
/// survive an insertion.
class FuzzInput {
 public:
  static constexpr std::string_view separator = "\n~~\n";

  explicit FuzzInput(std::string_view bytes) : rest_(bytes) {}

  /// 0 at the end.
  uint8_t byte();
  /// Empty at the end.
  std::string_view piece();
  [[nodiscard]] bool at_end() const { return rest_.empty(); }

 private:
  std::string_view rest_;
};

/// Each fuzzer defines it. A Failure is a refusal; any other exception is a finding.
void fuzz(FuzzInput& input);

/// Ends the run with a finding.
[[noreturn]] void report_finding(std::string_view broken_rule, std::string_view evidence);

inline void require(bool holds, std::string_view rule, std::string_view evidence = {}) {
  if (!holds) report_finding(rule, evidence);
}

void require_same(std::string_view left, std::string_view right, std::string_view rule);

/// Whether `action` ended without a Failure.
bool succeeds(const auto& action) {
  try {
    action();
    return true;
  } catch (const Failure&) {
    return false;
  }
}

/// For what must not be refused, such as reading back what was written.
auto unrefused(std::string_view rule, std::string_view evidence, const auto& action) {
  try {
    return action();
  } catch (const Failure& failure) {
    report_finding(rule, failure.cause() + '\n' + std::string(evidence));
  }
}

/// A copy with nothing readable after it but `padding`, which would show if it were taken for data.
class ExactCopy {
 public:
  explicit ExactCopy(std::string_view bytes, size_t padding = 0);

  [[nodiscard]] std::string_view view() const { return {data_.get(), size_}; }

 private:
  std::unique_ptr<char[]> data_;
  size_t size_;
};

/// A file in memory, for parsers that take a path.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view content);
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  [[nodiscard]] std::filesystem::path path() const;

 private:
  int descriptor_;
};

/// By another parser than the product's.
bool is_json(std::string_view text);

}  // namespace millrace
