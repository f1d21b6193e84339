#include "state/lull.h"

namespace millrace {

bool Lull::begins(size_t weight, Clock::time_point now) {
  constexpr size_t heavy = size_t{64} << 10;
  if (weight >= heavy) last_heavy_ = now;
  if (!last_heavy_ || now - *last_heavy_ < after_) return false;
  last_heavy_.reset();
  return true;
}

}  // namespace millrace
