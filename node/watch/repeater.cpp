#include "node/watch/repeater.h"

#include <condition_variable>
#include <mutex>

#include "model/failure.h"
#include "model/log.h"

namespace millrace {

std::jthread repeat(std::function<std::chrono::milliseconds(const std::stop_token&)> work) {
  return std::jthread([work = std::move(work)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any alarm_clock;
    while (!stop.stop_requested()) {
      std::chrono::milliseconds pause = std::chrono::seconds(10);
      try {
        pause = work(stop);
      } catch (const std::exception&) {
        log_warning(Failure::current().cause());
      }
      alarm_clock.wait_for(lock, stop, pause, [] { return false; });
    }
  });
}

}  // namespace millrace
