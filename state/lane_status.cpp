#include "state/lane_status.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace millrace {

using namespace std::chrono_literals;

std::string_view name_of(LanePhase phase) {
  static constexpr std::array<std::string_view, 5> names{"starting", "running", "retrying", "finished", "failed"};
  return names[static_cast<size_t>(phase)];
}

void Tally::add(const Tally& more) {
  for (size_t i = 0; i < changes.size(); ++i) changes[i] += more.changes[i];
  bytes += more.bytes;
  dead_letters += more.dead_letters;
}

uint64_t Tally::total_changes() const {
  return std::accumulate(changes.begin(), changes.end(), uint64_t{0});
}

double LaneReading::lag_seconds(Clock::time_point now) const {
  // An idle source reports once a second, so a short silence is no lag.
  const Clock::duration silence = now - last_level;
  const bool stuck = silence > 3s && phase != LanePhase::finished;
  return std::chrono::duration<double>(lag_when_level + (stuck ? silence : 0s)).count();
}

bool LaneReading::stalled(Clock::time_point now) const {
  return phase == LanePhase::running && now - last_sign_of_life > 10s;
}

LaneReading LaneStatus::read() const {
  const std::scoped_lock lock(mutex_);
  return reading_;
}

void LaneStatus::enter(LanePhase phase, std::string trouble) {
  const std::scoped_lock lock(mutex_);
  reading_.phase = phase;
  reading_.trouble = std::move(trouble);
  if (phase == LanePhase::retrying) ++reading_.restarts;
}

void LaneStatus::note_in_flight(size_t bytes) {
  const std::scoped_lock lock(mutex_);
  reading_.bytes_in_flight = bytes;
}

void LaneStatus::note_batch(const Progress& progress) {
  const std::scoped_lock lock(mutex_);
  reading_.copy = progress.copy;
  reading_.last_sign_of_life = LaneReading::Clock::now();
}

void LaneStatus::note_level(int64_t source_time) {
  const std::scoped_lock lock(mutex_);
  reading_.last_level = LaneReading::Clock::now();
  const auto behind = reading_.last_level.time_since_epoch() - std::chrono::microseconds(source_time);
  reading_.lag_when_level = source_time == 0 ? 0s : std::max(behind, LaneReading::Clock::duration::zero());
}

void LaneStatus::note_commit(const Tally& tally, std::string position) {
  const std::scoped_lock lock(mutex_);
  reading_.committed.add(tally);
  reading_.row_rate.add(tally.total_changes(), RecentRate::Clock::now());
  ++reading_.commits;
  reading_.position = std::move(position);
}

}  // namespace millrace
