#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace millrace {

enum class LogLevel : uint8_t { info, warning, error };
enum class LogFormat : uint8_t { text, json };

std::string_view name_of(LogLevel level);

/// Valid UTF-8 for one line: line ends, other control characters and stray bytes are spelled as escapes. Past
/// `most_bytes` it ends in "...".
std::string printable(std::string_view text, size_t most_bytes = SIZE_MAX);

struct LogLine {
  /// Microseconds since 1970. No two lines of a process have the same.
  int64_t time = 0;
  LogLevel level = LogLevel::info;
  /// Printable.
  std::string message;
};

/// With its line end. `job` and `part` are printable, or empty.
std::string spell(const LogLine& line, LogFormat format, std::string_view job, std::string_view part);

/// For the whole process.
void set_log_format(LogFormat format);
LogFormat log_format();

void log_error(std::string_view message);

}  // namespace millrace
