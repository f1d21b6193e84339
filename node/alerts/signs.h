#pragma once

#include "node/alerts/job_alerts.h"

namespace millrace {

/// `job` is the job's status as the API gives it, `missing` why some of it is on no node, and `comparison` its last
/// that has ended, or null.
Signs signs_of(const Json& job, const std::string& missing, const Json& comparison, const AlertRules& rules);

}  // namespace millrace
