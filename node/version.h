#pragma once

#include <string>

namespace millrace {

/// Such as "1.2.0".
std::string release_version();

}  // namespace millrace
