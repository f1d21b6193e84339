#include "node/usable_memory.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace millrace {

size_t usable_memory(const std::filesystem::path& root) {
  auto bytes = static_cast<size_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is "number:controller:/group". Version 2 of cgroups names no controller.
  std::string number;
  std::string controller;
  std::string group;
  while (std::getline(groups, number, ':') && std::getline(groups, controller, ':') && std::getline(groups, group)) {
    if (!controller.empty() && controller != "memory") continue;
    const char* const limit_file = controller.empty() ? "memory.max" : "memory.limit_in_bytes";
    std::filesystem::path folder = root / "sys/fs/cgroup" / controller;
    for (const std::filesystem::path& part : "." / std::filesystem::path(group).relative_path()) {
      folder /= part;
      if (size_t limit = 0; std::ifstream(folder / limit_file) >> limit) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

}  // namespace millrace
