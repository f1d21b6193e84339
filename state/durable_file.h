#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace millrace {

/// Gives the file these bytes, so that a power cut leaves either all of them or the old ones. Throws Failure.
void replace_file(const std::filesystem::path& path, std::string_view bytes,
                  std::optional<std::filesystem::perms> permissions = {});

}  // namespace millrace
