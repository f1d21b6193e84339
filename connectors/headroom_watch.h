#pragma once

#include <chrono>
#include <deque>
#include <stop_token>
#include <string>
#include <thread>

#include "connectors/job.h"
#include "state/headroom_alarm.h"
#include "state/lane_status.h"

namespace millrace {

/// Asks the source how long it will keep `position`, notes that in the lane's status, and logs a warning when it gets
/// short. Returns how long the answer is good for.
std::chrono::duration<double> ask_for_headroom(const Job& job, size_t lane, const std::string& position,
                                               HeadroomAlarm& alarm, LaneStatus& status);

/// Asks now and then for each lane of a running job. It has a thread of its own, since a lane whose sink is stalled
/// does nothing at all.
class HeadroomWatch {
 public:
  static constexpr std::chrono::duration<double> longest_pause{60};

  /// The arguments must outlive it.
  HeadroomWatch(const Job& job, std::deque<LaneStatus>& statuses);

 private:
  std::jthread thread_;
};

}  // namespace millrace
