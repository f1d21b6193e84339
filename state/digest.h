#pragma once

#include <string>
#include <string_view>

namespace millrace {

/// Its 32 bytes.
std::string sha256(std::string_view bytes);
/// The same in hex.
std::string digest(std::string_view bytes);

}  // namespace millrace
