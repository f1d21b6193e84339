#pragma once

#include <cstddef>
#include <filesystem>

namespace millrace {

/// The machine's memory in bytes, or else the lowest limit on this process's cgroup and those above it, such as a
/// container's or systemd's `MemoryMax`. `root` holds `proc` and `sys`.
size_t usable_memory(const std::filesystem::path& root = "/");

}  // namespace millrace
