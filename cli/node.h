#pragma once

#include <filesystem>

namespace millrace {

/// Serves until SIGINT or SIGTERM.
[[noreturn]] void node_command(const std::filesystem::path& file);

}  // namespace millrace
