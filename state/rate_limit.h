#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <stop_token>

namespace millrace {

/// Zero is no limit.
struct Rates {
  uint64_t rows_per_second = 0;
  uint64_t bytes_per_second = 0;

  bool operator==(const Rates&) const = default;
};

/// A job's `read_limit`, which may change while its readers run. Thread-safe.
class RateLimit {
 public:
  explicit RateLimit(Rates rates) : rates_(rates) {}

  [[nodiscard]] Rates get() const;
  void set(Rates rates);
  /// Returns early once the rates are no longer `known`.
  void sleep_until(std::chrono::steady_clock::time_point time, Rates known, const std::stop_token& stop) const;

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable_any changed_;
  Rates rates_;
};

}  // namespace millrace
