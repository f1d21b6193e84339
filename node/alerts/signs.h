#pragma once

#include "node/alerts/job_alerts.h"

namespace millrace {

/// `job` is the job's status as the API gives it, and `comparison` its last that has ended, or null.
Signs signs_of(const Json& job, const Json& comparison, const AlertRules& rules);

}  // namespace millrace
