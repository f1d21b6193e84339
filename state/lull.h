#pragma once

#include <chrono>
#include <cstddef>
#include <optional>

namespace millrace {

/// Tells when a spell of heavy work is over, so that the memory kept for it can go. A node may hold hundreds of lanes
/// that were each busy once.
class Lull {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Lull(Clock::duration after = std::chrono::seconds(2)) : after_(after) {}

  /// Notes work of that weight. True once for each spell, when only light work has followed it for a while.
  bool begins(size_t weight, Clock::time_point now = Clock::now());
  /// From then on until the next heavy work.
  [[nodiscard]] bool lasts() const { return !last_heavy_; }

 private:
  Clock::duration after_;
  std::optional<Clock::time_point> last_heavy_;
};

}  // namespace millrace
