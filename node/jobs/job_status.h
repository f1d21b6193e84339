#pragma once

#include <string>

#include "node/jobs/job_record.h"
#include "node/node_parts.h"
#include "node/store/record_format.h"

namespace millrace {

/// What this node says of the units that it holds: of one job, or of all if `job` is empty.
Json local_unit_statuses(const NodeParts& node, const std::string& job);

/// The job as the API gives it, from its units on every node.
Json job_status(const NodeParts& node, const JobRecord& job);
/// Those of all jobs, less `lanes`, `limits` and `memory_bytes`.
Json all_job_statuses(const NodeParts& node);

}  // namespace millrace
