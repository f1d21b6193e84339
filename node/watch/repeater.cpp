#include "node/watch/repeater.h"

#include "model/clock.h"
#include "model/failure.h"
#include "model/log.h"

namespace millrace {

std::jthread repeat(std::function<std::chrono::milliseconds(const std::stop_token&)> work) {
  return std::jthread([work = std::move(work)](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::chrono::milliseconds pause = std::chrono::seconds(10);
      try {
        pause = work(stop);
      } catch (const std::exception&) {
        log_warning(Failure::current().cause());
      }
      sleep_unless_stopped(pause, stop);
    }
  });
}

}  // namespace millrace
