#include "model/log_format.h"

#include <fmt/chrono.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <nlohmann/json.hpp>

namespace millrace {
namespace {

/// The size of the character that `text` starts with; 0 if it is none, or one that a reader may act upon.
size_t harmless_size(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text.front());
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  const auto size = static_cast<size_t>(std::countl_one(lead));
  if (size < 2 || size > std::min<size_t>(text.size(), 4)) return 0;
  uint32_t code = lead & (0x7fU >> size);
  for (const char next : text.substr(1, size - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  // Below U+00A0 lie more control characters.
  constexpr std::array<uint32_t, 3> least{0xa0, 0x800, 0x10000};
  const bool ends_line = code == 0x2028 || code == 0x2029;
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code < least[size - 2] || code > 0x10ffff || ends_line || surrogate ? 0 : size;
}

}  // namespace

std::string_view name_of(LogLevel level) {
  static constexpr std::array<std::string_view, 3> names{"info", "warning", "error"};
  return names[static_cast<size_t>(level)];
}

std::string printable(std::string_view text, size_t most_bytes) {
  std::string shown;
  while (!text.empty() && shown.size() < most_bytes) {
    const size_t size = harmless_size(text);
    if (size > 0) {
      shown += text.substr(0, size);
    } else {
      shown += text.front() == '\n' ? "\\n" : fmt::format("\\x{:02x}", static_cast<uint8_t>(text.front()));
    }
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return text.empty() ? shown : shown + "...";
}

std::string spell(const LogLine& line, LogFormat format, std::string_view job, std::string_view part) {
  const std::string second = fmt::format("{:%FT%T}", fmt::gmtime(line.time / 1'000'000));
  if (format == LogFormat::text) {
    const std::string owner = job.empty() ? "" : fmt::format("[{}{}{}] ", job, part.empty() ? "" : " ", part);
    return fmt::format("{}Z {} {}{}\n", second, name_of(line.level), owner, line.message);
  }
  nlohmann::ordered_json object;
  object["time"] = fmt::format("{}.{:06}Z", second, line.time % 1'000'000);
  object["level"] = name_of(line.level);
  if (!job.empty()) object["job"] = job;
  if (!part.empty()) object["part"] = part;
  object["message"] = line.message;
  return object.dump() + '\n';
}

}  // namespace millrace
