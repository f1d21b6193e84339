#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace millrace {

/// Parses JSON that a job has stored. Throws the library's exception, also for what no stored format has and the
/// library would take: deep nesting, and a number that is no integer of 64 bits.
nlohmann::json parse_stored(std::string_view text);

/// Throws the same for a value that no release has stored.
void require_stored(bool plausible);

}  // namespace millrace
