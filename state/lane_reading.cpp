#include <fmt/core.h>

#include <algorithm>

#include "state/lane_status.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;
using Clock = LaneReading::Clock;

/// An idle source reports once a second, so a shorter silence means nothing.
constexpr auto long_silence = 3s;

double seconds_of(Clock::duration time) {
  return std::chrono::duration<double>(time).count();
}

std::string lasting(std::string_view what, Clock::duration time) {
  return fmt::format("{} (for {} s)", what, time / 1s);
}

}  // namespace

std::optional<double> LaneReading::lag_seconds(Clock::time_point now) const {
  if (at_end) return 0;
  if (!last_level) return std::nullopt;
  const Clock::duration silence = std::max<Clock::duration>(now - *last_level, 0s);
  return seconds_of(lag_when_level + (!level_is_current || silence > long_silence ? silence : 0s));
}

std::optional<double> LaneReading::checkpoint_age_seconds(Clock::time_point now) const {
  if (!last_checkpoint) return std::nullopt;
  return at_end ? 0 : std::max(seconds_of(now - *last_checkpoint), 0.0);
}

std::optional<double> LaneReading::headroom_seconds(Clock::time_point now) const {
  if (!headroom) return std::nullopt;
  return std::max(*headroom - seconds_of(now - headroom_time), 0.0);
}

bool LaneReading::stalled(Clock::time_point now) const {
  // A low limit may keep the reader asleep for longer.
  const bool limited = stages.recent_share(Stage::limit_wait, now) > 0 && bytes_in_flight == 0;
  return phase == LanePhase::running && now - last_sign_of_life > 10s && !limited;
}

std::string LaneReading::waiting_for_sink(Clock::time_point now, Clock::duration least) const {
  if (sink_wait && now - sink_wait->since >= least) return lasting(sink_wait->reason, now - sink_wait->since);
  for (const auto& [stage, what] :
       {std::pair(Stage::open, "the sink has yet to open"), std::pair(Stage::write, "the sink has yet to take a write"),
        std::pair(Stage::commit, "the sink has yet to confirm a commit")}) {
    const Clock::duration time = stages.lasted(stage, now);
    if (time >= std::max<Clock::duration>(least, long_silence)) return lasting(what, time);
  }
  return {};
}

std::string LaneReading::waiting(Clock::time_point now) const {
  if (phase == LanePhase::finished || phase == LanePhase::failed) return {};
  std::string sink = waiting_for_sink(now, 1s);
  if (troubled_since && (sink.empty() || !sink_wait)) return "retrying: " + trouble;
  if (!sink.empty()) return sink;
  if (reader_wait) return lasting(reader_wait->reason, now - reader_wait->since);
  if (const Clock::duration time = stages.lasted(Stage::source_wait, now); time > long_silence) {
    return lasting(phase == LanePhase::running ? "the source sends nothing" : "the source has yet to open", time);
  }
  const auto share = [&](Stage stage) { return stages.recent_share(stage, now); };
  if (phase != LanePhase::running) return {};
  if (share(Stage::limit_wait) > 0.3) return "the rate limit holds it back";
  if (share(Stage::credit_wait) < 0.5) return {};
  return share(Stage::write) + share(Stage::commit) > 0.5 ? "the sink is slower than the source"
                                                          : "decoding and mapping are slower than the source";
}

}  // namespace millrace
