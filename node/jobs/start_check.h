#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "model/failure.h"
#include "node/jobs/job_record.h"
#include "state/mark_store.h"

// What may keep a unit from starting.

namespace millrace {

class Job;

/// Throws if the pre-check fails. While that takes long, it asks `is_wanted` every second, and on a no it returns false
/// and leaves the check, which writes nothing, to end by itself.
bool pass_precheck(const std::shared_ptr<const Job>& job, Marks stored, const std::function<bool()>& is_wanted);

/// Notes in a state folder that another run has taken a job's sink, so that a restart of the node does not take it
/// back.
class DisplacementNote {
 public:
  explicit DisplacementNote(const std::filesystem::path& folder) : path_(folder / "displaced") {}

  void write(const JobRecord& job, const Failure& failure) const;
  /// None if the job has been asked to run since.
  [[nodiscard]] std::optional<Failure> read(const JobRecord& job) const;
  void remove() const;

 private:
  std::filesystem::path path_;
};

}  // namespace millrace
