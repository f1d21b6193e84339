#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/file.h"
#include "model/mark.h"

namespace millrace {

/// A file sink's part of the mark.
struct FileState {
  /// Everything up to here is synced and accounted for.
  uint64_t length = 0;
  /// Of the bytes just before `length`, to tell this file from another at its path.
  uint32_t checksum = 0;
  /// The job ended in good order, so whatever lies beyond `length` was not written by that run.
  bool closed = false;

  /// Of `file` as it is up to `length`.
  static FileState of(File& file, uint64_t length, bool closed);
  [[nodiscard]] std::string encode() const;
  static std::optional<FileState> decode(std::string_view stored);
};

/// How much of `file` to keep when resuming from `head`: all of it, less a tail that the job wrote but never
/// committed. Throws a blocked Failure if committed output is gone, that tail is mixed with other bytes, or `head`
/// is damaged.
uint64_t length_to_keep(File& file, const MarkHead& head);

}  // namespace millrace
