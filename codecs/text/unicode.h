#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "codecs/text/charset.h"

namespace millrace {

/// The converter for utf8mb4, utf8mb3, ucs2, utf16, utf16le, utf32 or binary (read as UTF-8); null for other names.
/// The server lets some of them hold surrogates, which UTF-8 forbids: a pair becomes its character, a lone one `?`.
std::shared_ptr<const Charset> unicode_charset(std::string_view name);

bool is_valid_utf8(std::string_view text);
bool is_utf8_but_for_surrogates(std::string_view text);

/// `text` with `?` for whatever is not UTF-8.
std::string valid_utf8(std::string_view text);

/// The start of `text`: at most so many bytes, and whole characters.
std::string_view utf8_prefix(std::string_view text, size_t bytes);

/// Writes a code point that is no surrogate, and returns its end.
char* write_utf8(char* out, uint32_t point);

}  // namespace millrace
