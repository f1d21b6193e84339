#pragma once

#include <string>
#include <string_view>

namespace millrace {

/// Sixteen hex digits that are the same for equal texts, in every release. No guard against an attacker.
std::string short_digest(std::string_view text);

}  // namespace millrace
