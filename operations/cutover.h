#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "connectors/job.h"
#include "connectors/mysql/verify/verdict.h"

namespace millrace {

/// What a cutover needs of whoever runs the jobs: a command line, or a node.
class CutoverHost {
 public:
  virtual ~CutoverHost() = default;

  /// Has the job run until `is_drained` holds, or the job ends. Throws the job's failure.
  virtual void run_until(const std::function<bool()>& is_drained) = 0;
  /// Compares every table, and reports what it finds.
  virtual Agreement compare() = 0;
  /// Returns once the job has stopped.
  virtual void stop_job() = 0;
  /// Gives the reverse job its start, and returns the commands with which a person then sets it going; none if it is
  /// running. `store` writes the start into a state folder that is free.
  virtual std::vector<std::string> hand_over(const PositionChoice& start,
                                             const std::function<void(const std::filesystem::path&)>& store) = 0;
  /// Takes whole lines for that person.
  virtual void tell(const std::string& lines) = 0;
};

/// Throws a usage Failure unless the job goes from MySQL to MySQL. Does no I/O.
void require_migration(const Job& job);

/// `reverse` may be null. It has cut over only if it returns `equal`.
Agreement cut_over(const Job& job, const std::filesystem::path& state_folder, const Job* reverse, CutoverHost& host);

}  // namespace millrace
