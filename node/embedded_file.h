#pragma once

#include <span>
#include <string_view>

namespace millrace {

/// A file that the build has put into the program.
struct EmbeddedFile {
  /// Within its folder.
  std::string_view path;
  std::string_view bytes;
};

}  // namespace millrace
