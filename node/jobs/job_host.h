#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "node/jobs/job_record.h"

namespace millrace {

class Definitions;
class HostedUnit;
class Records;
struct NodeFile;

/// What is placed on a node: a whole job, or one partition or shard of a spread one.
struct UnitName {
  std::string job;
  /// Empty for a whole job.
  std::string part;

  auto operator<=>(const UnitName&) const = default;
};

/// What a unit asks of those around it. Called on the unit's thread.
struct UnitHooks {
  Records* records = nullptr;
  /// Whether it is sure that the unit is still this node's. A unit starts, and so fences its sinks, only then.
  std::function<bool(const UnitName&)> is_ours = [](const UnitName&) { return true; };
  /// A bounded run has reached its end.
  std::function<void(const JobRecord&, const std::string& part)> on_finish;
  /// A released unit has let go of its sinks.
  std::function<void(const UnitName&)> on_released = [](const UnitName&) {};
};

/// The units on this node, each on a thread of its own, within the node's memory. Thread-safe; no call waits for a
/// source or a sink.
class JobHost {
 public:
  /// Both must outlive it.
  JobHost(const NodeFile& node, const Definitions& definitions);
  ~JobHost();

  /// Before the first `place`.
  void connect(UnitHooks hooks) { hooks_ = std::move(hooks); }

  /// Makes the unit follow the record: run, pause, or go on under a new definition. Harmless to repeat.
  void place(const JobRecord& record, const std::string& part = {});
  /// Has the unit finish the commit in hand and leave. `forget` then removes its state folder.
  void release(const UnitName& unit, bool forget = false);
  /// Removes the state folders of jobs that were deleted while this node was away.
  void sweep(const std::vector<JobRecord>& jobs);
  /// Releases all, and says whether they have ended within `patience`.
  bool release_all(std::chrono::milliseconds patience);

  /// The placed units, by name; with `job`, only its own.
  [[nodiscard]] std::vector<std::shared_ptr<HostedUnit>> units(const std::string& job = {}) const;
  [[nodiscard]] std::filesystem::path folder_of(const JobRecord& record, const std::string& part = {}) const;
  /// How many units can run within the node's memory.
  [[nodiscard]] size_t capacity() const;

 private:
  /// These need the lock.
  void share_memory();
  void let_go(const UnitName& unit, bool forget);

  const NodeFile* node_;
  const Definitions* definitions_;
  UnitHooks hooks_;
  mutable std::mutex mutex_;
  std::map<UnitName, std::shared_ptr<HostedUnit>> units_;
  /// Released, and perhaps not yet ended.
  std::vector<std::shared_ptr<HostedUnit>> leaving_;
};

}  // namespace millrace
