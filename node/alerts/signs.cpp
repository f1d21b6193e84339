#include "node/alerts/signs.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "model/remedy_text.h"
#include "node/watch/lane_report.h"

namespace millrace {
namespace {

using enum Sign::Kind;

std::string text_of(const Json& object, const char* name) {
  return object.value(name, "");
}

Sign failure_sign(const Json& job, const std::string& missing) {
  if (job.at("state") == "failed") {
    const Json& failure = job.at("failure");
    return {job.at("retry_at").is_null() ? bad : ailing,
            with_remedy(text_of(failure, "cause"), text_of(failure, "remedy"))};
  }
  if (!missing.empty()) return {ailing, "no node runs it: " + missing};
  const Json& lanes = job.at("lanes");
  for (const Json& lane : lanes) {
    if (lane.at("retrying") == true && lane.at("phase") != "stopped") {
      return {ailing, text_of(lane, "sink") + ": " + text_of(lane, "waiting")};
    }
  }
  if (job.at("state") != "starting") return {well};
  const bool runs = std::ranges::any_of(lanes, [](const Json& lane) { return lane.at("phase") != "stopped"; });
  return runs || text_of(job, "waiting").empty() ? Sign() : Sign{ailing, "it cannot start: " + text_of(job, "waiting")};
}

Sign lag_sign(const Json& job, double limit) {
  Sign sign{job.at("lanes").empty() ? unknown : well};
  for (const Json& lane : job.at("lanes")) {
    const Json& lag = lane.at("lag_seconds");
    if (lag.is_null()) {
      sign = {unknown};
    } else if (lag > limit) {
      const std::string waiting = text_of(lane, "waiting");
      return {bad, fmt::format("{} is {} behind{}{}", text_of(lane, "sink"), spell_seconds(lag),
                               waiting.empty() ? "" : ": ", waiting)};
    }
  }
  return sign;
}

Sign headroom_sign(const Json& job, double limit) {
  Sign sign{job.at("lanes").empty() ? unknown : well};
  for (const Json& lane : job.at("lanes")) {
    const Json& left = lane.at("headroom_seconds");
    if (lane.at("headroom_known") == false) {
      sign = {unknown};
    } else if (left.is_number() && left < limit) {
      return {bad, fmt::format("in {} the source may drop what {} needs next; let the job catch up, or have the "
                               "source keep its log for longer",
                               spell_seconds(left), text_of(lane, "sink"))};
    }
  }
  return sign;
}

Sign comparison_sign(const Json& comparison) {
  const std::string state = comparison.is_null() ? "" : text_of(comparison, "state");
  if (state == "differs") return {bad, "the last comparison found rows that differ"};
  if (state == "failed") return {bad, "the last comparison failed"};
  return {state == "equal" ? well : unknown};
}

}  // namespace

Signs signs_of(const Json& job, const std::string& missing, const Json& comparison, const AlertRules& rules) {
  const std::string state = job.at("state");
  const bool follows = follows_its_source(state);
  const bool should_run = follows && state != "paused";
  return {rules.failure && should_run ? failure_sign(job, missing) : Sign{moot},
          rules.lag_seconds > 0 && should_run ? lag_sign(job, rules.lag_seconds) : Sign{moot},
          rules.headroom_seconds > 0 && follows ? headroom_sign(job, rules.headroom_seconds) : Sign{moot},
          rules.comparison && state != "terminated" ? comparison_sign(comparison) : Sign{moot}};
}

}  // namespace millrace
