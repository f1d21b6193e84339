#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "node/jobs/job_host.h"
#include "node/store/record_format.h"

namespace millrace {

/// The recent rates and lag of the jobs on this node. Thread-safe.
class Throughput {
 public:
  /// `host` must outlive it.
  explicit Throughput(const JobHost& host);

  /// Oldest first. All nodes use the same times.
  [[nodiscard]] Json points(const JobRecord& job) const;

 private:
  struct Point {
    int64_t at = 0;
    float rows_per_second = 0;
    float bytes_per_second = 0;
    std::optional<float> lag_seconds;
  };
  struct Totals {
    uint64_t rows = 0;
    uint64_t bytes = 0;
  };

  std::chrono::milliseconds sample();

  const JobHost* host_;
  std::chrono::steady_clock::time_point sampled_ = std::chrono::steady_clock::now();
  /// By the job's id, the part and the sink.
  std::map<std::string, Totals> totals_;
  mutable std::mutex mutex_;
  /// By the job's id.
  std::map<std::string, std::deque<Point>> points_;
  std::jthread thread_;
};

}  // namespace millrace
