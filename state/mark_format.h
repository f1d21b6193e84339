#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/mark.h"

namespace millrace {

/// The head as it is stored everywhere: a JSON object with the format version, which also covers the entries.
std::string encode_mark_head(const MarkHead& head);

/// Throws a blocked Failure for a head that is damaged or from a newer release.
MarkHead decode_mark_head(std::string_view stored);

/// Empty if there is none, as in EntryChanges.
std::optional<std::string> entry_of(const Entries& entries, const std::string& key);

/// Removes the entries whose keys start with `prefix`, and returns them.
Entries take_entries(Entries& entries, std::string_view prefix);

}  // namespace millrace
