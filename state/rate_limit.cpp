#include "state/rate_limit.h"

namespace millrace {

Rates RateLimit::get() const {
  const std::scoped_lock lock(mutex_);
  return rates_;
}

void RateLimit::set(Rates rates) {
  const std::scoped_lock lock(mutex_);
  rates_ = rates;
  changed_.notify_all();
}

void RateLimit::sleep_until(std::chrono::steady_clock::time_point time, Rates known,
                            const std::stop_token& stop) const {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, stop, time, [&] { return rates_ != known; });
}

}  // namespace millrace
