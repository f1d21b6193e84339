#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "connectors/mysql/verify/verdict.h"

namespace millrace {

struct Replication;

struct VerifyProgress {
  TableName table;
  uint64_t rows = 0;
  uint64_t estimated_rows = 0;
};

struct VerifyOptions {
  /// Each is a name on either side, with or without its database. None means all.
  std::vector<std::string> tables;
  bool repair = false;
  size_t threads = 4;
  /// Zero is no limit.
  uint64_t rows_per_second = 0;
  /// Of each table.
  size_t most_listed = 100;
  /// A job that has not moved for this long counts as stopped.
  std::chrono::milliseconds patience{10'000};
  std::function<void(const VerifyProgress&)> show_progress = [](const VerifyProgress&) {};
  /// Ends the comparison early, with a Failure.
  std::stop_token stop;

  void require_not_stopped() const;
  /// Throws at once if it is stopped, before or meanwhile.
  void sleep_until(std::chrono::steady_clock::time_point time) const;
};

/// Compares the target with the source, in the order of the target's names. Throws if it cannot begin, or a repair
/// cannot write.
std::vector<TableVerdict> verify(const Replication& replication, const VerifyOptions& options);

}  // namespace millrace
