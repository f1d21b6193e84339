#include "state/stage_times.h"

#include <algorithm>

namespace millrace {

using namespace std::chrono_literals;

std::string_view name_of(Stage stage) {
  static constexpr std::array<std::string_view, StageTimes::stage_count> names{
      "source_wait", "read", "credit_wait", "limit_wait", "decode", "map", "open", "write", "commit"};
  return names[static_cast<size_t>(stage)];
}

void StageTimes::end(Stage stage, Clock::time_point now, Clock::duration busy) {
  const Clock::duration time = lasted(stage, now);
  of(stage).since.reset();
  busy = std::min(busy, time);
  add(stage, time - busy, now);
  if (busy > 0s) add(Stage::read, busy, now);
}

void StageTimes::add(Stage stage, Clock::duration time, Clock::time_point now) {
  of(stage).total += time;
  // Of a long stay only the end is recent.
  of(stage).recent_nanoseconds.add(std::min<Clock::duration>(time, 1s) / 1ns, now);
}

void StageTimes::stop_at(Clock::time_point now) {
  for (size_t i = 0; i < stage_count; ++i) {
    // Part of an unfinished wait for the source will turn out to have been work, and no total may fall.
    if (static_cast<Stage>(i) != Stage::source_wait) times_[i].total += lasted(static_cast<Stage>(i), now);
  }
}

StageTimes::Clock::duration StageTimes::lasted(Stage stage, Clock::time_point now) const {
  return std::max<Clock::duration>(now - of(stage).since.value_or(now), 0s);
}

double StageTimes::recent_share(Stage stage, Clock::time_point now) const {
  RecentRate recent = of(stage).recent_nanoseconds;
  recent.add(lasted(stage, now) / 1ns, now);
  return recent.per_second(now) / 1e9;
}

}  // namespace millrace
