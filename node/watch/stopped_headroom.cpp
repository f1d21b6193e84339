#include "node/watch/stopped_headroom.h"

#include <algorithm>
#include <map>

#include "connectors/headroom_watch.h"
#include "model/job_log.h"
#include "node/jobs/hosted_unit.h"
#include "node/watch/repeater.h"
#include "state/state_folder.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// The job may have been moved since it ran, or have run elsewhere.
std::string position_of(const Job& job, const Job::Lane& lane, const Marks& stored, const std::stop_token& stop) {
  SinkRequest request = job.sink_request(lane, stored);
  request.stop = stop;
  try {
    return lane.sink->peek_mark(request).head.position;
  } catch (const Failure&) {
    return request.stored.head.position;
  }
}

class StoppedUnits {
 public:
  explicit StoppedUnits(const JobHost& host) : host_(&host) {}

  std::chrono::milliseconds operator()(const std::stop_token& stop) {
    std::map<UnitName, Watched> earlier = std::exchange(watched_, {});
    for (const auto& hosted : host_->units()) {
      const UnitView unit = hosted->view();
      if (unit.running || !unit.job || (unit.state != "paused" && unit.state != "failed" && unit.waiting.empty()))
        continue;
      Watched& watched = watched_[unit.name] = std::move(earlier[unit.name]);
      if (Clock::now() < watched.due || stop.stop_requested()) continue;
      const auto pause = ask(unit, hosted->folder(), watched, stop);
      watched.due = Clock::now() + std::chrono::duration_cast<Clock::duration>(pause);
    }
    return 2s;
  }

 private:
  struct Watched {
    Clock::time_point due;
    std::map<size_t, HeadroomAlarm> alarms;
  };

  static std::chrono::duration<double> ask(const UnitView& unit, const std::filesystem::path& folder, Watched& watched,
                                           const std::stop_token& stop) {
    const LogScope scope(unit.log);
    std::chrono::duration<double> pause = HeadroomWatch::longest_pause;
    try {
      const Marks stored = StateFolder::peek(folder, unit.name.job);
      for (size_t i = 0; i < unit.job->lanes().size(); ++i) {
        const Job::Lane& lane = unit.job->lanes()[i];
        const std::string position = position_of(*unit.job, lane, stored, stop);
        if (position.empty()) continue;
        pause = std::min(pause, ask_for_headroom(*unit.job, i, position, watched.alarms[i], unit.statuses->lanes[i]));
      }
    } catch (const std::exception&) {
      // The job reports a damaged state when it starts.
      return HeadroomWatch::longest_pause;
    }
    return pause;
  }

  const JobHost* host_;
  std::map<UnitName, Watched> watched_;
};

}  // namespace

std::jthread watch_stopped_headroom(const JobHost& host) {
  return repeat(StoppedUnits(host));
}

}  // namespace millrace
