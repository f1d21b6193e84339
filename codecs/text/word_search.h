#pragma once

#include <string_view>

namespace millrace {

/// `text.find(word)`, for a word of at least three bytes whose first and last are common in the text, as quotes are in
/// JSON. `find` stops at each of those, and `memmem` takes a few bytes a step.
size_t find_word(std::string_view text, std::string_view word);

}  // namespace millrace
