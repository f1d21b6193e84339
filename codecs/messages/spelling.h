#pragma once

#include <absl/time/time.h>

#include <cstdint>
#include <memory>

namespace millrace {

enum class BytesSpelling : uint8_t { base64, base64_url, hex, code_points };
enum class BitsSpelling : uint8_t { number, big_endian_base64, little_endian_base64 };

/// What a number counts where a TIME, DATETIME or TIMESTAMP is due. With any unit, that of a DATE counts days.
enum class TimeUnit : uint8_t {
  none,
  adaptive,  ///< Milliseconds for a DATETIME with up to three digits after the point, else microseconds.
  milliseconds,
  microseconds,
  nanoseconds,
};

/// How a producer writes the types that JSON lacks. The defaults are those of `change_json`.
struct Spelling {
  BytesSpelling bytes = BytesSpelling::base64;
  BitsSpelling bits = BitsSpelling::number;
  TimeUnit time_unit = TimeUnit::none;
  /// An ENUM is its index and a SET its bit mask.
  bool numbered_labels = false;
  /// A JSON document is text inside a string.
  bool quoted_json = false;
  /// A string where a DECIMAL is due is base64 of the unscaled integer.
  bool packed_decimals = false;
  /// So is a string where a BIGINT UNSIGNED is due.
  bool packed_unsigned = false;
  /// `packed_decimals` is only a default, so a string that could as well be digits is refused.
  bool decimals_in_doubt = false;
  /// The target's column may not be declared as the source's, so a value that needs its scale is refused.
  bool scales_in_doubt = false;
  /// `bytes` is not known, so no string is read as bytes.
  bool bytes_in_doubt = false;
  /// A BIGINT UNSIGNED of 2^63 or more is negative.
  bool wrapped_unsigned = false;
  /// A TIMESTAMP may be seconds since 1970, with a fraction.
  bool timestamp_seconds = false;
  /// A string where a geometry is due is well-known text.
  bool geometry_as_text = false;
  /// Of a TIMESTAMP that names none.
  absl::TimeZone zone = absl::UTCTimeZone();
};

using SpellingPtr = std::shared_ptr<const Spelling>;

}  // namespace millrace
