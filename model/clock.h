#pragma once

#include <chrono>
#include <cstdint>
#include <stop_token>

namespace millrace {

// Since 1970.
int64_t microseconds_now();
int64_t milliseconds_now();

/// Returns false, and early, once `stop` is requested.
bool sleep_unless_stopped(std::chrono::duration<double> time, const std::stop_token& stop);

}  // namespace millrace
