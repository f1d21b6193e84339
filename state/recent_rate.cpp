#include "state/recent_rate.h"

#include <algorithm>

namespace millrace {

void RecentRate::add(uint64_t amount, Clock::time_point now) {
  const int64_t number = (now - start_) / std::chrono::seconds(1);
  Second& second = seconds_[number % window];
  second = {number, (second.number == number ? second.amount : 0) + amount};
}

double RecentRate::per_second(Clock::time_point now) const {
  const int64_t first = std::max<int64_t>((now - start_) / std::chrono::seconds(1) - window + 1, 0);
  uint64_t amount = 0;
  for (const Second& second : seconds_) amount += second.number >= first ? second.amount : 0;
  const std::chrono::duration<double> span = now - start_ - std::chrono::seconds(first);
  return static_cast<double>(amount) / std::max(span.count(), 1.0);
}

}  // namespace millrace
