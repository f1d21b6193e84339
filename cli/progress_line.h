#pragma once

#include <unistd.h>

#include <chrono>
#include <string>

#include "model/log.h"

namespace millrace {

/// A live line on a terminal; elsewhere a line of the log now and then.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { show_live_line({}); }

  void show(const std::string& line) {
    if (::isatty(STDERR_FILENO) == 1) {
      show_live_line(line);
    } else if (const auto now = std::chrono::steady_clock::now(); now >= due_) {
      log_info(line);
      due_ = now + std::chrono::seconds(10);
    }
  }

 private:
  std::chrono::steady_clock::time_point due_;
};

}  // namespace millrace
