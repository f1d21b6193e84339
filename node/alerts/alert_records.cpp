#include "node/alerts/alert_records.h"

#include <nlohmann/json.hpp>

namespace millrace {
namespace {

constexpr std::string_view both_keys = "alerts/";
constexpr std::string_view rules_key = "alerts/rules";
constexpr std::string_view state_key = "alerts/state";

}  // namespace

StoredAlerts read_alerts(const Records& records, const JobRecord& job, const AlertRules& defaults) {
  StoredAlerts stored{defaults};
  for (const StoredRecord& record : records.list(job.key_of(both_keys))) {
    if (record.key == job.key_of(rules_key)) stored.rules = defaults.with(decode_record(record));
    if (record.key != job.key_of(state_key)) continue;
    stored.alerts = JobAlerts(decode_record(record));
    stored.revision = record.revision;
  }
  return stored;
}

Json read_last_comparison(const Records& records, const JobRecord& job) {
  const std::optional<StoredRecord> record = records.get(job.key_of("comparison/last"));
  return record ? decode_record(*record) : Json();
}

bool write_alerts(Records& records, const JobRecord& job, const StoredAlerts& stored) {
  // A job that has just been deleted must get no record back.
  return records.commit({.expected = {{job.key(), job.revision}, {job.key_of(state_key), stored.revision}},
                         .writes = {{job.key_of(state_key), encode_record(stored.alerts.json())}}});
}

bool write_overrides(Records& records, const JobRecord& job, const Json& overrides) {
  return records.commit(
      {.expected = {{job.key(), job.revision}}, .writes = {{job.key_of(rules_key), encode_record(overrides)}}});
}

}  // namespace millrace
