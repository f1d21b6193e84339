#include "config/origin.h"

#include <algorithm>
#include <vector>

#include "codecs/text/unicode.h"
#include "model/failure.h"
#include "model/text.h"

namespace millrace {

std::string JobOrigin::place(LineNumber line) const {
  return line == 0 ? name : name + ':' + std::to_string(line);
}

void JobOrigin::reject(LineNumber line, std::string_view cause, std::string_view remedy) const {
  throw Failure(Fault::usage, std::string(cause), std::string(remedy)).at(place(line));
}

void JobOrigin::require_utf8(std::string_view text) const {
  if (const size_t zero = text.find('\0'); zero != std::string_view::npos) {
    reject(1 + static_cast<LineNumber>(std::ranges::count(text.substr(0, zero), '\n')),
           "the file has zero bytes, as UTF-16 and binary files do", "save it as UTF-8 text");
  }
  if (is_valid_utf8(text)) return;
  const std::vector<std::string_view> lines = split(text, '\n');
  const auto valid = static_cast<LineNumber>(std::ranges::find_if_not(lines, is_valid_utf8) - lines.begin());
  reject(1 + valid, "this line is not valid UTF-8", "save the file as UTF-8");
}

}  // namespace millrace
