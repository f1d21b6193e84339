#include "connectors/headroom_watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "model/clock.h"
#include "model/job_log.h"
#include "model/log.h"

namespace millrace {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr Seconds shortest_pause{0.5};
constexpr Seconds long_pause{10};

void watch(const Job& job, std::deque<LaneStatus>& statuses, const std::stop_token& stop) {
  std::vector<HeadroomAlarm> alarms(statuses.size());
  // A short run ends before the first look.
  for (Seconds pause = job.source().bounded() ? long_pause : shortest_pause; sleep_unless_stopped(pause, stop);) {
    pause = HeadroomWatch::longest_pause;
    for (size_t i = 0; i < statuses.size() && !stop.stop_requested(); ++i) {
      const std::string position = statuses[i].read().position;
      const Seconds good_for =
          position.empty() ? Seconds() : ask_for_headroom(job, i, position, alarms[i], statuses[i]);
      pause = std::clamp(good_for, shortest_pause, pause);
    }
  }
}

}  // namespace

Seconds ask_for_headroom(const Job& job, size_t lane, const std::string& position, HeadroomAlarm& alarm,
                         LaneStatus& status) {
  constexpr double looks_per_retention = 20;
  try {
    const Headroom headroom = job.source().headroom(position);
    if (alarm.sounds(headroom)) {
      log_warning(fmt::format("{}: {}; {}", job.lanes()[lane].name, headroom.detail, headroom.remedy));
    }
    status.note_headroom(headroom.seconds_left);
    return Seconds(headroom.seconds_kept / looks_per_retention);
  } catch (const std::exception&) {
    // The lane reports a source that is away.
    return long_pause;
  }
}

HeadroomWatch::HeadroomWatch(const Job& job, std::deque<LaneStatus>& statuses)
    : thread_(with_this_log([&job, &statuses](const std::stop_token& stop) { watch(job, statuses, stop); })) {}

}  // namespace millrace
