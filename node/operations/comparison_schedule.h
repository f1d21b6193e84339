#pragma once

#include <cstdint>
#include <string>

#include "node/jobs/job_record.h"
#include "node/store/record_format.h"

namespace millrace {

/// When a job is compared by itself.
struct ComparisonSchedule {
  bool at_zero_delay = false;
  /// 0 for never.
  int64_t every_seconds = 0;
  /// Of a job that reads Kafka.
  std::string origin;
  std::string origin_sink;

  /// Turning `at_zero_delay` off clears it.
  bool had_zero_delay = false;
  /// When one last began by itself, or the schedule was set.
  int64_t counted_from = 0;
  /// Of the stored record, or 0.
  int64_t revision = 0;

  static ComparisonSchedule read(const Records& records, const JobRecord& job);
  /// Takes what a request sets. Throws a usage Failure.
  void set(const Json& members, int64_t now);
  /// Fails if it has changed since it was read.
  [[nodiscard]] RecordChanges write(const JobRecord& job) const;

  [[nodiscard]] bool is_on() const { return at_zero_delay || every_seconds > 0; }
  [[nodiscard]] bool awaits_zero_delay() const { return at_zero_delay && !had_zero_delay; }
  [[nodiscard]] bool is_due(int64_t now) const {
    return every_seconds > 0 && now >= counted_from + (every_seconds * 1000);
  }
  /// As the API gives it.
  [[nodiscard]] Json json() const;
  /// The members of the comparisons that it starts.
  [[nodiscard]] Json comparison() const;
};

}  // namespace millrace
