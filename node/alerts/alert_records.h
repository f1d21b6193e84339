#pragma once

#include <cstdint>
#include <string>

#include "node/alerts/job_alerts.h"
#include "node/jobs/job_record.h"

namespace millrace {

/// What the records hold of a job's alerts.
struct StoredAlerts {
  /// The node's, with the job's overrides.
  AlertRules rules;
  JobAlerts alerts;
  /// Of `alerts`; 0 before they are first stored.
  int64_t revision = 0;
};

StoredAlerts read_alerts(const Records& records, const JobRecord& job, const AlertRules& defaults);
/// Null if none has ended.
Json read_last_comparison(const Records& records, const JobRecord& job);

/// Either is false if the job has changed since it was read, and the first also if its alerts have.
bool write_alerts(Records& records, const JobRecord& job, const StoredAlerts& stored);
bool write_overrides(Records& records, const JobRecord& job, const Json& overrides);

}  // namespace millrace
