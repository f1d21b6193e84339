#pragma once

#include <cstddef>
#include <string>

namespace millrace {

/// That many bytes which no one can guess, in hex.
std::string random_id(size_t bytes);

}  // namespace millrace
