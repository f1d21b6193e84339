#pragma once

#include <string>
#include <string_view>

#include "model/mark.h"

namespace millrace {

/// The head as it is stored everywhere: a JSON object with the format version, which also covers the entries.
std::string encode_mark_head(const MarkHead& head);

/// Throws a blocked Failure for a head that is damaged or from a newer release.
MarkHead decode_mark_head(std::string_view stored);

/// Removes the entries whose keys start with `prefix`, and returns them.
Entries take_entries(Entries& entries, std::string_view prefix);

}  // namespace millrace
