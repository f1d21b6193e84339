#pragma once

#include <string_view>

#include "model/buffer.h"

namespace millrace {

/// Also an empty copy has padding to point to.
inline std::string_view copy_into(Arena& arena, std::string_view bytes) {
  char* const room = arena.allocate<char>(bytes.size() + 1);
  return {room, bytes.copy(room, bytes.size())};
}

}  // namespace millrace
