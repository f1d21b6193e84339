#pragma once

#include <chrono>
#include <functional>
#include <stop_token>
#include <thread>

namespace millrace {

/// Calls `work` on a thread of its own until it is stopped, and waits for as long as each call returns. What a call
/// throws is logged.
std::jthread repeat(std::function<std::chrono::milliseconds(const std::stop_token&)> work);

}  // namespace millrace
