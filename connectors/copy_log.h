#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string_view>

#include "model/log.h"
#include "model/text.h"

namespace millrace {

/// The line that ends a table's copy, in the same words for every source.
inline void log_copied(std::string_view table, uint64_t rows, size_t tables_left) {
  log_info(fmt::format("copied {}: {}; {}", table, counted(rows, "row"),
                       tables_left == 0 ? "the copy is complete" : fmt::format("tables left: {}", tables_left)));
}

}  // namespace millrace
