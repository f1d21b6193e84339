#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/dead_letter.h"

namespace millrace {

/// Of every file in a job's folder of dead letters.
inline constexpr int letter_format = 1;
/// This much of a line's start is enough for `ordinal_of_letter`.
inline constexpr size_t letter_head_bytes = 64;

/// Throws a blocked Failure unless this release reads that format.
void require_letter_format(int format);

/// One line of JSON without its end, as it is stored and as `dead-letters --json` prints it.
std::string encode_letter(const DeadLetter& letter);
/// Empty if that is not the start of a letter. Throws for one from a newer release.
std::optional<uint64_t> ordinal_of_letter(std::string_view line);
/// A few lines for a person. Throws a blocked Failure for a line that is damaged or from a newer release.
std::string describe_letter(std::string_view line);
/// The first of those lines, without its end: what it is, and where it was.
std::string headline_of_letter(std::string_view line);

}  // namespace millrace
