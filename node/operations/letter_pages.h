#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "model/file.h"

namespace millrace {

/// Shows its argument every dead letter of a job.
using LetterSource = std::function<void(const std::function<void(std::string_view)>&)>;

/// Dead letters a page at a time, as JSON. They are never parsed, since that would round their long numbers. A page
/// ends early once it is large. Thread-safe.
class LetterPages {
 public:
  static constexpr size_t large_page_bytes = size_t{4} << 20;
  static constexpr size_t most_copies = 8;

  /// `items` and `total`. Reads all letters.
  static std::string page(const LetterSource& source, uint64_t offset, uint64_t limit);

  /// The same for the first page, and `next` if there are more. Those wait in a nameless file in `folder`, so that
  /// reading all pages costs one pass and shows one moment.
  std::string first_page(const LetterSource& source, uint64_t limit, const std::filesystem::path& folder);
  /// Throws a 404 HttpRefusal if that `next` has been used, or was dropped.
  std::string next_page(const std::string& cursor, uint64_t limit);
  /// Frees the files of listings that their readers have given up.
  void drop_idle(std::chrono::minutes idle);

 private:
  struct Copy {
    File file;
    uint64_t total = 0;
    uint64_t place = 0;
    std::chrono::steady_clock::time_point used;
  };

  std::string page_of(Copy copy, uint64_t limit);

  std::mutex mutex_;
  std::map<std::string, Copy> copies_;
};

}  // namespace millrace
