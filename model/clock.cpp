#include "model/clock.h"

#include <condition_variable>
#include <mutex>

namespace millrace {

int64_t microseconds_now() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

int64_t milliseconds_now() {
  return microseconds_now() / 1000;
}

bool sleep_unless_stopped(std::chrono::duration<double> time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace millrace
