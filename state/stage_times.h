#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

#include "state/recent_rate.h"

namespace millrace {

/// What a lane spends time on. The first four are the reader's, and the last three the sink's.
enum class Stage : uint8_t { source_wait, read, credit_wait, limit_wait, decode, map, open, write, commit };

std::string_view name_of(Stage stage);

/// How long a lane has spent in each stage. No clock of its own.
class StageTimes {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr size_t stage_count = static_cast<size_t>(Stage::commit) + 1;

  /// For the stages in which the reader or the sink can be stuck, and which so count before they end.
  void begin(Stage stage, Clock::time_point now) { of(stage).since = now; }
  /// `busy` of the time since `begin` goes to `read` instead.
  void end(Stage stage, Clock::time_point now, Clock::duration busy = {});
  void add(Stage stage, Clock::duration time, Clock::time_point now);
  /// For a copy: counts the stays that have not ended, up to now.
  void stop_at(Clock::time_point now);

  [[nodiscard]] double seconds(Stage stage) const { return std::chrono::duration<double>(of(stage).total).count(); }
  /// For how long the lane has been in it without a break; zero if it is not.
  [[nodiscard]] Clock::duration lasted(Stage stage, Clock::time_point now) const;
  /// The seconds in it for each of the last few.
  [[nodiscard]] double recent_share(Stage stage, Clock::time_point now) const;

 private:
  struct Time {
    Clock::duration total{};
    std::optional<Clock::time_point> since;
    RecentRate recent_nanoseconds;
  };

  Time& of(Stage stage) { return times_[static_cast<size_t>(stage)]; }
  [[nodiscard]] const Time& of(Stage stage) const { return times_[static_cast<size_t>(stage)]; }

  std::array<Time, stage_count> times_;
};

}  // namespace millrace
