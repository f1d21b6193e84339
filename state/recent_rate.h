#pragma once

#include <array>
#include <chrono>
#include <cstdint>

namespace millrace {

/// How much was added in a second, on average over the last few. No clock of its own.
class RecentRate {
 public:
  using Clock = std::chrono::steady_clock;

  explicit RecentRate(Clock::time_point start = Clock::now()) : start_(start) {}

  void add(uint64_t amount, Clock::time_point now);
  [[nodiscard]] double per_second(Clock::time_point now) const;

 private:
  struct Second {
    int64_t number = 0;
    uint64_t amount = 0;
  };
  static constexpr int64_t window = 5;

  Clock::time_point start_;
  std::array<Second, window> seconds_{};
};

}  // namespace millrace
