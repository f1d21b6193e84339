#pragma once

#include <optional>
#include <string>

#include "node/jobs/job_record.h"
#include "node/store/records.h"

namespace millrace {

/// As the records have it now, which a node's memory may not.
inline std::optional<JobRecord> read_job_record(const Records& records, const std::string& name) {
  const std::optional<StoredRecord> stored = records.get(std::string(JobRecord::prefix) + name);
  return stored ? std::optional(JobRecord::decode(*stored)) : std::nullopt;
}

}  // namespace millrace
