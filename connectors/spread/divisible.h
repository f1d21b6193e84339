#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "config/job_file.h"
#include "model/mark.h"

namespace millrace {

/// The `JobFile::part` of a spread job that reads everything, and gives way to the parts when it can.
inline constexpr std::string_view whole_part = "whole";

/// Whether the job reads one partition or shard only.
inline bool is_part(const JobFile& job) {
  return !job.part.empty() && job.part != whole_part;
}

/// A position that is one for each partition or shard. A reader of one part stops, with a blocked Failure, before
/// anything that concerns the others; it need not before a statement that it gives as a run. Calls throw Failure.
class Divisible {
 public:
  virtual ~Divisible() = default;

  /// The parts that could each go on from the mark by themselves. None while something ties them together.
  [[nodiscard]] virtual std::vector<std::string> parts_of(const Mark& whole) const = 0;
  /// The position and the entries from which one of them does.
  [[nodiscard]] virtual Mark cut(const Mark& whole, const std::string& part) const = 0;
  /// Moves the mark to where the parts that were cut from it have come.
  virtual void join(Mark& whole, const std::map<std::string, Mark>& parts) const = 0;
  /// Asks the source whether the job has more to read than the mark's parts would.
  [[nodiscard]] virtual bool has_outgrown(const Mark& whole) const = 0;
  /// Whether every part has every statement, so that none can get past one that another has met.
  [[nodiscard]] virtual bool repeats_statements() const = 0;
};

/// What a Source also is if a job may be spread over it.
class Spreadable {
 public:
  virtual ~Spreadable() = default;

  [[nodiscard]] virtual const Divisible& parts() const = 0;
};

}  // namespace millrace
