#pragma once

#include <memory>
#include <string>

#include "node/jobs/job_record.h"
#include "node/node_parts.h"
#include "node/store/record_format.h"
#include "operations/comparing.h"

namespace millrace {

/// A comparison or a cutover that can begin.
struct ComparisonRequest {
  JobRecord record;
  /// manual, zero_delay, schedule or cutover
  std::string trigger;
  ComparisonChoice choice;
  std::shared_ptr<const Job> job;
  /// Either may be null.
  std::shared_ptr<const Job> origin;
  std::shared_ptr<const Job> reverse;
};

// Each throws a usage Failure if the members are wrong, or do not suit the job. Neither asks a source or a sink.

ComparisonRequest read_comparison(const NodeParts& node, const JobRecord& record, const Json& members,
                                  const std::string& trigger);
ComparisonRequest read_cutover(const NodeParts& node, const JobRecord& record, const Json& members);

}  // namespace millrace
