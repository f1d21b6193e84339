#include "cli/foreground.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <thread>

#include "cli/commands.h"
#include "cli/stop_signals.h"
#include "model/log.h"
#include "model/text.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;
using Clock = LaneReading::Clock;

enum class Watch : uint8_t { not_yet, watching, stop_asked };

std::atomic<Watch>& watch_state() {
  static std::atomic<Watch> state = Watch::not_yet;
  return state;
}

class LiveLine {
 public:
  explicit LiveLine(const Job& job) : job_(&job), shown_(::isatty(STDERR_FILENO) == 1) {
    // Records on the same terminal would tear the line.
    const bool prints = std::ranges::any_of(job.lanes(), [](const Job::Lane& lane) { return lane.name == "Console"; });
    shown_ = shown_ && (!prints || ::isatty(STDOUT_FILENO) != 1);
  }
  ~LiveLine() { show_live_line({}); }

  /// Shows the lane that is furthest behind.
  void update(const RunningJob& running) {
    const auto now = Clock::now();
    if (!shown_ || now - last_time_ < 500ms) return;
    LaneReading lane = running.statuses().front().read();
    for (const LaneStatus& status : running.statuses()) {
      if (LaneReading other = status.read(); other.lag_seconds(now) > lane.lag_seconds(now)) lane = std::move(other);
    }
    const uint64_t changes = lane.committed.total_changes();
    const double rate = static_cast<double>(changes - std::min(last_changes_, changes)) /
                        std::chrono::duration<double>(now - last_time_).count();
    std::string line = fmt::format(
        "{}  {:.0f} rows/s  lag {:.1f} s  {}  {}", name_of(lane.phase), rate, lane.lag_seconds(now).value_or(0),
        lane.position.empty() ? "" : job_->source().describe(lane.position).brief, counted(changes, "row"));
    if (lane.copy) line += "  " + lane.copy->text();
    winsize terminal{};
    ::ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal);
    show_live_line(line.substr(0, terminal.ws_col > 0 ? terminal.ws_col - 1U : line.size()));
    last_changes_ = changes;
    last_time_ = now;
  }

 private:
  const Job* job_;
  bool shown_;
  uint64_t last_changes_ = 0;
  Clock::time_point last_time_ = Clock::now();
};

/// Whether a lane that was asked to stop at `asked` is still getting somewhere.
bool worth_waiting_for(const LaneReading& lane, Clock::time_point asked) {
  if (lane.phase == LanePhase::finished || lane.phase == LanePhase::failed) return Clock::now() - asked < 1s;
  const auto patience = lane.phase == LanePhase::running ? 10s : 1s;
  return Clock::now() - std::max(asked, lane.last_sign_of_life) < patience;
}

void log_totals(const Job& job, const RunningJob& running) {
  for (size_t i = 0; i < job.lanes().size(); ++i) {
    const LaneReading lane = running.statuses()[i].read();
    if (lane.position.empty()) continue;
    log_info(fmt::format("{}: stopped at {} after {}", job.lanes()[i].name, job.source().describe(lane.position).brief,
                         counted(lane.committed.total_changes(), "change")));
    if (lane.committed.dead_letters == 0) continue;
    log_warning(fmt::format("{}: dead letters kept in this run: {}; `millrace dead-letters` lists them",
                            job.lanes()[i].name, lane.committed.dead_letters));
  }
}

/// A thread may be stuck in a call that nothing interrupts. Leaving it is as safe as a crash.
[[noreturn]] void abandon(const RunningJob& running, const std::function<Failure(const Failure&)>& explain) {
  show_live_line({});
  log_warning("a source or sink does not answer; the next run sends what it has not committed");
  const std::optional<Failure> failure = running.failure();
  std::_Exit(failure ? report_failure(explain(*failure)) : 0);
}

}  // namespace

void catch_stop_signals() {
  block_stop_signals();
  std::thread([] {
    for (;;) {
      await_stop_signal();
      // A second signal does not wait either.
      if (watch_state().exchange(Watch::stop_asked) != Watch::watching) std::_Exit(0);
    }
  }).detach();
}

void watch(const Job& job, RunningJob& running, const std::function<Failure(const Failure&)>& explain) {
  watch_state() = Watch::watching;
  std::optional<Clock::time_point> asked;
  for (LiveLine line(job); !running.wait_for(100ms); line.update(running)) {
    if (!asked && (watch_state() == Watch::stop_asked || (running.failure() && !job.source().bounded()))) {
      asked = Clock::now();
      running.stop();
    }
    const auto hopeful = [&](const LaneStatus& status) { return worth_waiting_for(status.read(), *asked); };
    if (asked && std::ranges::none_of(running.statuses(), hopeful)) abandon(running, explain);
  }
  log_totals(job, running);
  if (const std::optional<Failure> failure = running.failure()) throw explain(*failure);
}

}  // namespace millrace
