#include "tests/fuzz/support/fuzzing.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>

namespace millrace {

uint8_t FuzzInput::byte() {
  if (rest_.empty()) return 0;
  const auto first = static_cast<uint8_t>(rest_.front());
  rest_.remove_prefix(1);
  return first;
}

std::string_view FuzzInput::piece() {
  const std::string_view taken = rest_.substr(0, rest_.find(separator));
  rest_.remove_prefix(std::min(rest_.size(), taken.size() + separator.size()));
  return taken;
}

void report_finding(std::string_view broken_rule, std::string_view evidence) {
  const std::string text = fmt::format("finding: {}\n{}\n", broken_rule, evidence);
  std::fwrite(text.data(), 1, text.size(), stderr);
  std::abort();
}

void require_same(std::string_view left, std::string_view right, std::string_view rule) {
  if (left != right) report_finding(rule, fmt::format("{}\n{}", left, right));
}

ExactCopy::ExactCopy(std::string_view bytes, size_t padding)
    : data_(std::make_unique_for_overwrite<char[]>(bytes.size() + padding)), size_(bytes.size()) {
  constexpr std::string_view misleading = "\"1\\}]\xff";
  std::fill_n(data_.get() + bytes.copy(data_.get(), size_), padding, misleading[size_ % misleading.size()]);
}

MemoryFile::MemoryFile(std::string_view content) : descriptor_(memfd_create("input", 0)) {
  require(write(descriptor_, content.data(), content.size()) == std::ssize(content), "a file can be made");
}

MemoryFile::~MemoryFile() {
  close(descriptor_);
}

std::filesystem::path MemoryFile::path() const {
  return fmt::format("/proc/self/fd/{}", descriptor_);
}

bool is_json(std::string_view text) {
  // The grammar allows a number beyond the range of a double, which this parser reports as another kind of error.
  struct Verdict : nlohmann::detail::json_sax_acceptor<nlohmann::json> {
    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): the parser is a template, and calls this one.
    bool parse_error(size_t /*place*/, const std::string& /*token*/, const nlohmann::json::exception& error) {
      constexpr int number_overflow = 406;
      valid = error.id == number_overflow;
      return false;
    }
    bool valid = true;
  } verdict;
  nlohmann::json::sax_parse(text, &verdict);
  return verdict.valid && text.find('\0') == std::string_view::npos;
}

}  // namespace millrace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  millrace::FuzzInput input({data, size});
  millrace::succeeds([&] { millrace::fuzz(input); });
  return 0;
}
