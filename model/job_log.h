#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/log_format.h"

namespace millrace {

/// Whose log lines are, and the newest of them. Thread-safe.
class JobLog {
 public:
  static constexpr size_t most_lines = 1000;
  static constexpr size_t most_bytes = size_t{256} << 10;

  /// A job that is `alone` in its process is not named in lines of text.
  explicit JobLog(std::string_view job, std::string_view part = {}, bool alone = false)
      : job_(printable(job)), part_(printable(part)), alone_(alone) {}

  /// Keeps the line, and spells it.
  std::string add(const LogLine& line, LogFormat format);
  /// Oldest first.
  [[nodiscard]] std::vector<LogLine> lines_after(int64_t time) const;

 private:
  std::string job_;
  std::string part_;
  bool alone_;
  mutable std::mutex mutex_;
  std::deque<LogLine> lines_;
  size_t bytes_ = 0;
};

/// That of this thread's lines; null for none.
std::shared_ptr<JobLog>& thread_log();

/// While it lives, this thread's lines belong to `log`.
class LogScope {
 public:
  explicit LogScope(std::shared_ptr<JobLog> log) : earlier_(std::exchange(thread_log(), std::move(log))) {}
  LogScope(const LogScope&) = delete;
  LogScope& operator=(const LogScope&) = delete;
  ~LogScope() { thread_log() = std::move(earlier_); }

 private:
  std::shared_ptr<JobLog> earlier_;
};

/// `work` for another thread, whose lines then belong where this one's do.
template <typename Work>
auto with_this_log(Work work) {
  return [log = thread_log(), work = std::move(work)]<typename... Arguments>(
             Arguments&&... arguments) -> std::invoke_result_t<const Work&, Arguments...> {
    const LogScope scope(log);
    return work(std::forward<Arguments>(arguments)...);
  };
}

}  // namespace millrace
