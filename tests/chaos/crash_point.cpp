#include "model/crash_point.h"

#include <fmt/core.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "model/text.h"

namespace millrace {

/// MILLRACE_CRASH_AT is "NAME COUNT SIGNAL": the process raises that signal when it passes that point that often.
void crash_point(const char* name) {
  static const char* const text = std::getenv("MILLRACE_CRASH_AT");
  if (text == nullptr) return;
  static const std::vector<std::string_view> order = split(text, ' ');
  static std::atomic<int> left = parse_number<int>(order.at(1)).value();
  if (order.at(0) != name || --left != 0) return;
  fmt::print(stderr, "reached the crash point {}\n", name);
  std::raise(parse_number<int>(order.at(2)).value());
}

}  // namespace millrace
