#pragma once

#include <string>
#include <string_view>

namespace millrace {

/// Adds a member that is JSON already to an object's text, so that its numbers keep every digit. An empty one is left
/// out.
std::string with_member(std::string object, std::string_view name, std::string_view value);

}  // namespace millrace
