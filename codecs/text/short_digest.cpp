#include "codecs/text/short_digest.h"

#include <fmt/core.h>
#include <xxhash.h>

namespace millrace {

std::string short_digest(std::string_view text) {
  return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

}  // namespace millrace
