#include "state/lane_status.h"

#include <algorithm>
#include <ctime>
#include <numeric>
#include <utility>

#include "model/clock.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;
using Clock = LaneStatus::Clock;

Clock::duration thread_time() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

Clock::duration age_of(int64_t source_time) {
  return std::chrono::microseconds(std::max<int64_t>(microseconds_now() - source_time, 0));
}

}  // namespace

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

LaneStatus::Stay::Stay(LaneStatus& status, Stage stage) : status_(&status), stage_(stage) {
  if (stage == Stage::source_wait) busy_before_ = thread_time();
  const std::scoped_lock lock(status.mutex_);
  status.reading_.stages.begin(stage, Clock::now());
}

LaneStatus::Stay::~Stay() {
  const Clock::duration busy = stage_ == Stage::source_wait ? thread_time() - busy_before_ : 0s;
  const std::scoped_lock lock(status_->mutex_);
  status_->reading_.stages.end(stage_, Clock::now(), busy);
}

LaneReading LaneStatus::read() const {
  std::unique_lock lock(mutex_);
  LaneReading reading = reading_;
  reading.stages.stop_at(Clock::now());
  lock.unlock();
  reading.reader_wait = reader_waits_->oldest();
  reading.sink_wait = sink_waits_->oldest();
  return reading;
}

LanePhase LaneStatus::phase() const {
  const std::scoped_lock lock(mutex_);
  return reading_.phase;
}

bool LaneStatus::copying() const {
  const std::scoped_lock lock(mutex_);
  return reading_.copy.has_value();
}

void LaneStatus::continue_from(const LaneStatus& earlier) {
  tables_.continue_from(earlier.tables_);
  const std::scoped_lock lock(mutex_, earlier.mutex_);
  reading_ = earlier.reading_;
}

void LaneStatus::enter(LanePhase phase, std::string trouble) {
  const std::scoped_lock lock(mutex_);
  reading_.phase = phase;
  if (phase == LanePhase::running) return;
  reading_.trouble = std::move(trouble);
  reading_.level_is_current = false;
  reading_.at_end = reading_.at_end && phase == LanePhase::finished;
  reading_.bytes_in_flight = 0;
  reading_.restarts += phase == LanePhase::retrying ? 1 : 0;
  reading_.failures += phase == LanePhase::failed ? 1 : 0;
  reading_.troubled_since =
      phase == LanePhase::retrying ? std::optional(reading_.troubled_since.value_or(Clock::now())) : std::nullopt;
}

void LaneStatus::note_end() {
  const std::scoped_lock lock(mutex_);
  reading_.at_end = true;
}

void LaneStatus::note_read(const Progress& progress, size_t bytes_in_flight) {
  const std::scoped_lock lock(mutex_);
  reading_.bytes_in_flight = bytes_in_flight;
  // The sink may never take it.
  if (reading_.last_level || progress.source_time == 0) return;
  reading_.last_level = Clock::now();
  reading_.lag_when_level = age_of(progress.source_time);
}

void LaneStatus::note_in_flight(size_t bytes) {
  const std::scoped_lock lock(mutex_);
  reading_.bytes_in_flight = bytes;
}

void LaneStatus::note_work(Stage stage, Clock::time_point since) {
  const Clock::time_point now = Clock::now();
  const std::scoped_lock lock(mutex_);
  reading_.stages.add(stage, now - since, now);
}

void LaneStatus::note_batch(const Progress& progress) {
  const std::scoped_lock lock(mutex_);
  reading_.copy = progress.copy;
  reading_.last_sign_of_life = Clock::now();
}

void LaneStatus::note_level(int64_t source_time, Clock::time_point taken) {
  const std::scoped_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  // That the source had no more is old news after a slow commit.
  const Clock::duration held = now - taken < 1s ? 0s : now - taken;
  reading_.lag_when_level = source_time == 0 ? held : age_of(source_time);
  reading_.last_level = reading_.last_checkpoint = now;
  reading_.level_is_current = true;
  reading_.troubled_since.reset();
}

void LaneStatus::note_commit(const Tally& tally, std::string position) {
  const std::scoped_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  reading_.committed.add(tally);
  reading_.row_rate.add(tally.total_changes(), now);
  ++reading_.commits;
  reading_.position = std::move(position);
  if (!reading_.troubled_since) reading_.last_checkpoint = now;
}

void LaneStatus::note_headroom(double seconds) {
  const std::scoped_lock lock(mutex_);
  reading_.headroom = seconds;
  reading_.headroom_time = Clock::now();
}

std::shared_ptr<LaneStatuses> LaneStatuses::of(std::vector<std::string> names, std::shared_ptr<LaneStatuses> earlier) {
  if (earlier && earlier->names == names) return earlier;
  auto statuses = std::make_shared<LaneStatuses>();
  for (const std::string& name : names) {
    LaneStatus& lane = statuses->lanes.emplace_back();
    for (size_t i = 0; earlier && i < earlier->names.size(); ++i) {
      if (earlier->names[i] == name) lane.continue_from(earlier->lanes[i]);
    }
  }
  statuses->names = std::move(names);
  return statuses;
}

}  // namespace millrace
