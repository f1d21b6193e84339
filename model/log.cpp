#include "model/log.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <mutex>
#include <string>

#include "model/clock.h"
#include "model/job_log.h"

namespace millrace {
namespace {

class ErrorStream {
 public:
  void log(LogLevel level, std::string_view message) {
    constexpr size_t longest_message = size_t{16} << 10;
    LogLine line{.level = level, .message = printable(message, longest_message)};
    const std::scoped_lock lock(mutex_);
    line.time = last_time_ = std::max(microseconds_now(), last_time_ + 1);
    const std::shared_ptr<JobLog>& job = thread_log();
    replace_live_line((job ? job->add(line, format) : spell(line, format, {}, {})) + live_line_);
  }

  void show(std::string_view line) {
    if (format == LogFormat::json) return;
    const std::scoped_lock lock(mutex_);
    replace_live_line(printable(line));
    live_line_ = printable(line);
  }

  std::atomic<LogFormat> format = LogFormat::text;

 private:
  void replace_live_line(std::string text) const {
    if (!live_line_.empty()) text.insert(0, "\r\x1b[K");
    // A log that cannot be written must not stop the job.
    (void)std::fwrite(text.data(), 1, text.size(), stderr);
  }

  std::mutex mutex_;
  std::string live_line_;
  int64_t last_time_ = 0;
};

ErrorStream& error_stream() {
  static ErrorStream stream;
  return stream;
}

}  // namespace

void log_info(std::string_view message) {
  error_stream().log(LogLevel::info, message);
}

void log_warning(std::string_view message) {
  error_stream().log(LogLevel::warning, message);
}

void log_error(std::string_view message) {
  error_stream().log(LogLevel::error, message);
}

void set_log_format(LogFormat format) {
  error_stream().format = format;
}

LogFormat log_format() {
  return error_stream().format;
}

void show_live_line(std::string_view line) {
  error_stream().show(line);
}

}  // namespace millrace
