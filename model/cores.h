#pragma once

#include <cstddef>

namespace millrace {

/// Those that this process may run on; at least one.
size_t usable_cores();

}  // namespace millrace
