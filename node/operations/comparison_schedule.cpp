#include "node/operations/comparison_schedule.h"

#include "node/operations/request_body.h"

namespace millrace {
namespace {

constexpr std::string_view schedule_key = "comparison/schedule";
constexpr int64_t a_year = int64_t{366} * 86'400;

}  // namespace

ComparisonSchedule ComparisonSchedule::read(const Records& records, const JobRecord& job) {
  const std::optional<StoredRecord> stored = records.get(job.key_of(schedule_key));
  if (!stored) return {};
  const Json value = decode_record(*stored);
  return {value.at("at_zero_delay"),  value.at("every_seconds"), value.at("origin"), value.at("origin_sink"),
          value.at("had_zero_delay"), value.at("counted_from"),  stored->revision};
}

void ComparisonSchedule::set(const Json& members, int64_t now) {
  const RequestBody body(members, {"at_zero_delay", "every_seconds", "origin", "origin_sink"});
  at_zero_delay = body.flag("at_zero_delay");
  if (!at_zero_delay) had_zero_delay = false;
  const int64_t every = body.whole("every_seconds", 0, a_year).value_or(0);
  if (std::exchange(every_seconds, every) != every) counted_from = now;
  origin = body.text("origin").value_or("");
  origin_sink = body.text("origin_sink").value_or("");
}

RecordChanges ComparisonSchedule::write(const JobRecord& job) const {
  Json value = json();
  value["had_zero_delay"] = had_zero_delay;
  value["counted_from"] = counted_from;
  return {{{job.key_of(schedule_key), revision}}, {{job.key_of(schedule_key), encode_record(value)}}};
}

Json ComparisonSchedule::json() const {
  Json value{{"at_zero_delay", at_zero_delay}, {"every_seconds", every_seconds}};
  value.update(comparison());
  return value;
}

Json ComparisonSchedule::comparison() const {
  return {{"origin", origin}, {"origin_sink", origin_sink}};
}

}  // namespace millrace
