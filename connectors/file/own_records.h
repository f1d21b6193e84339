#pragma once

#include <cstdint>
#include <optional>

#include "model/file.h"

// Tells the records that a job has written to a file from any other text in it.

namespace millrace {

/// Where the first line from `start` on begins that the job cannot have written; empty if there is none.
std::optional<uint64_t> first_foreign_line(File& file, uint64_t start, uint64_t first_ordinal);

/// Whether anything from `start` on looks like a part of one of our records.
bool holds_record_start(File& file, uint64_t start);

/// The ordinal after the last record near the end of `file`: 1 if that has no position, and empty if there is none.
std::optional<uint64_t> ordinal_after_last_record(File& file);

}  // namespace millrace
