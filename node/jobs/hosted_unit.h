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
#include "state/rate_limit.h"

namespace millrace {

class Job;
class JobLog;
class MarkStore;
class RunningJob;
struct LaneStatuses;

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
  Rates rates;
  /// Null while its definition cannot be loaded.
  std::shared_ptr<const Job> job;
  /// Null unless it runs.
  std::shared_ptr<const RunningJob> running;
  /// Both outlast a run, and neither is null.
  std::shared_ptr<LaneStatuses> statuses;
  std::shared_ptr<JobLog> log;
};

/// Keeps one unit as its record asks, on a thread of its own. Thread-safe.
class HostedUnit {
 public:
  /// What the node gives it. The pointers must outlive it.
  struct Setting {
    UnitName name;
    std::filesystem::path folder;
    const NodeFile* node;
    const Definitions* definitions;
    const UnitHooks* hooks;
    /// A released unit that may still hold the folder or the sinks.
    std::shared_ptr<HostedUnit> predecessor;
  };

  /// It waits for `allot` before it runs.
  HostedUnit(Setting setting, JobRecord record);
  ~HostedUnit();

  [[nodiscard]] UnitView view() const;
  [[nodiscard]] const UnitName& name() const { return setting_.name; }
  [[nodiscard]] const std::filesystem::path& folder() const { return setting_.folder; }
  /// Ends the run if there is one, calls `work` here with the state folder free, and lets the unit go on, after a
  /// failure too. Throws what `work` throws.
  void while_stopped(const std::function<void()>& work);

  void follow(const JobRecord& record);
  /// Gives it the most `engine.memory` that it may use; with 0 it waits. A run that has more starts again.
  void allot(size_t memory);
  void release(bool forget);
  /// When it was created, if it is meant to run.
  [[nodiscard]] std::optional<int64_t> wants_memory_since() const;
  /// Whether it has ended after `release`, waiting at most until then.
  bool has_ended_by(std::chrono::steady_clock::time_point time) const;

 private:
  using Lock = std::unique_lock<std::mutex>;
  struct Run;

  void live();
  void load_job(Lock& lock);
  /// Waits a while if the unit is not to start yet.
  bool may_start(Lock& lock);
  void run_once(Lock& lock);
  /// Returns once the run has ended, and throws its failure.
  void run(const std::shared_ptr<const Job>& job);
  /// Both are false if the run is no longer wanted.
  bool wait_until_ours();
  bool clear_for_start(const std::shared_ptr<const Job>& job, MarkStore& marks);
  void note_failure(const Failure& failure);
  void report_finish(Lock& lock);
  /// These need the lock.
  void interrupt();
  void try_again();
  [[nodiscard]] std::string_view state(const RunningJob* running) const;

  Setting setting_;
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  JobRecord record_;
  size_t memory_ = 0;
  /// Calls of `while_stopped` that wait or work. One works at a time.
  size_t holds_ = 0;
  bool released_ = false;
  bool forget_ = false;
  bool ended_ = false;

  std::shared_ptr<const Job> job_;
  /// `job_` has run, or is not what the record and the memory now give.
  bool job_is_stale_ = true;
  Rates rates_;
  /// A run or a hold has the state folder.
  bool folder_in_use_ = false;
  bool interrupted_ = false;
  /// It was asked to run anew while a run was starting or ending, whose failure then does not count.
  bool owes_a_try_ = false;
  std::shared_ptr<RunningJob> running_;
  bool finished_ = false;
  bool finish_reported_ = false;
  std::optional<Failure> failure_;
  int64_t retry_at_ = 0;
  std::chrono::milliseconds back_off_{};
  std::string waiting_;
  std::shared_ptr<LaneStatuses> statuses_;
  std::shared_ptr<JobLog> log_;
  std::thread thread_;
};

}  // namespace millrace
