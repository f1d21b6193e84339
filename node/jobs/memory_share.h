#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

namespace millrace {

/// A job at full stretch also holds an open transaction, its sinks' buffers and chunks of a copy.
constexpr size_t memory_per_engine_byte = 8;
constexpr size_t least_engine_memory = size_t{1} << 20;

/// How many units can run within a node's `memory`.
constexpr size_t units_that_fit(size_t memory) {
  return memory / memory_per_engine_byte / least_engine_memory;
}

/// The most `engine.memory` for each of that many units. It falls by halves, so that few new jobs restart old ones.
constexpr size_t engine_memory_each(size_t memory, size_t units) {
  return std::max(std::bit_floor(memory / memory_per_engine_byte / std::max<size_t>(units, 1)), least_engine_memory);
}

}  // namespace millrace
