#include "model/job_log.h"

#include <algorithm>

namespace millrace {

std::string JobLog::add(const LogLine& line, LogFormat format) {
  {
    const std::scoped_lock lock(mutex_);
    lines_.push_back(line);
    bytes_ += line.message.size();
    for (; lines_.size() > most_lines || bytes_ > most_bytes; lines_.pop_front()) {
      bytes_ -= lines_.front().message.size();
    }
  }
  return spell(line, format, alone_ && format == LogFormat::text ? std::string_view() : job_, part_);
}

std::vector<LogLine> JobLog::lines_after(int64_t time) const {
  const std::scoped_lock lock(mutex_);
  return {std::ranges::upper_bound(lines_, time, {}, &LogLine::time), lines_.end()};
}

std::shared_ptr<JobLog>& thread_log() {
  thread_local std::shared_ptr<JobLog> log;
  return log;
}

}  // namespace millrace
