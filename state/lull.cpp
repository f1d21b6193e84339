#include "state/lull.h"

// Absent from tests and from builds with a sanitizer.
extern "C" [[gnu::weak]] void mi_collect(bool force);

namespace millrace {

bool Lull::begins(size_t weight, Clock::time_point now) {
  constexpr size_t heavy = size_t{64} << 10;
  if (weight >= heavy) last_heavy_ = now;
  if (!last_heavy_ || now - *last_heavy_ < after_) return false;
  last_heavy_.reset();
  return true;
}

void return_free_memory() {
  if (mi_collect != nullptr) mi_collect(true);
}

void return_free_memory_in_lull(size_t weight) {
  // Later than the lulls in which the memory is freed.
  thread_local Lull lull(std::chrono::seconds(4));
  if (lull.begins(weight)) return_free_memory();
}

}  // namespace millrace
