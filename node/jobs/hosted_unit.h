#pragma once

#include <chrono>
#include <condition_variable>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <thread>

#include "model/failure.h"
#include "node/jobs/job_host.h"

namespace millrace {

class Job;
class RunningJob;

/// A unit at one moment. What it points to stays valid for as long as it is held, which should be briefly.
struct UnitView {
  UnitName name;
  JobRecord record;
  /// starting, copying, running, paused, failed, finished or terminated
  std::string_view state;
  std::optional<Failure> failure;
  /// When a failed unit is tried again by itself, in milliseconds since 1970; 0 if it waits for a person.
  int64_t retry_at = 0;
  /// What keeps it from starting, for a person.
  std::string waiting;
  /// Null while its definition cannot be loaded.
  std::shared_ptr<const Job> job;
  /// Null unless it runs.
  std::shared_ptr<const RunningJob> running;
};

/// Keeps one unit as its record asks, on a thread of its own. Thread-safe.
class HostedUnit {
 public:
  [[nodiscard]] UnitView view() const;
  [[nodiscard]] const std::filesystem::path& folder() const;
  /// Ends the run if there is one, calls `work` here with the state folder free, and lets the unit go on, after a
  /// failure too. Throws what `work` throws.
  void while_stopped(const std::function<void()>& work);
};

}  // namespace millrace
