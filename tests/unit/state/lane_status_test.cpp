#include "state/lane_status.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace millrace {
namespace {

using namespace std::chrono_literals;
using Clock = LaneReading::Clock;
using testing::HasSubstr;

TEST(RecentRate, AveragesTheLastSeconds) {
  const Clock::time_point start;
  RecentRate rate(start);
  for (auto time = 0ms; time < 20s; time += 100ms) rate.add(10, start + time);
  EXPECT_DOUBLE_EQ(rate.per_second(start + 20s), 100);
  EXPECT_DOUBLE_EQ(rate.per_second(start + 25s), 0);
}

TEST(LaneReading, LagIsZeroWhenIdleAndGrowsInSilenceOrWhenStopped) {
  LaneStatus status;
  EXPECT_EQ(status.read().lag_seconds(Clock::now()), std::nullopt);
  status.note_level(0, Clock::now() + 1h);
  const Clock::time_point level = *status.read().last_level;
  EXPECT_EQ(status.read().lag_seconds(level + 2s), 0);
  EXPECT_EQ(status.read().lag_seconds(level + 60s), 60);
  status.enter(LanePhase::finished);
  EXPECT_EQ(status.read().lag_seconds(level + 2s), 2);
  status.note_end();
  EXPECT_EQ(status.read().lag_seconds(level + 60s), 0);
}

TEST(LaneReading, ASlowCommitIsLagEvenIfTheSourceHadNoMore) {
  LaneStatus status;
  status.note_level(0, Clock::now() - 20s);
  EXPECT_GE(status.read().lag_seconds(Clock::now()), 20);
}

TEST(LaneReading, TroubleLastsUntilSomethingGetsThrough) {
  LaneStatus status;
  status.enter(LanePhase::retrying, "gone");
  status.enter(LanePhase::running);
  EXPECT_EQ(status.read().waiting(Clock::now()), "retrying: gone");
  status.note_level(0, Clock::now());
  EXPECT_EQ(status.read().waiting(Clock::now()), "");
}

TEST(LaneReading, NamesTheBottleneck) {
  LaneReading lane;
  lane.phase = LanePhase::running;
  const Clock::time_point now = Clock::now() + 1min;
  lane.stages.begin(Stage::credit_wait, now - 5s);
  EXPECT_THAT(lane.waiting(now), HasSubstr("decoding and mapping"));
  for (auto ago = 4s; ago >= 0s; --ago) lane.stages.add(Stage::write, 900ms, now - ago);
  EXPECT_EQ(lane.waiting(now), "the sink is slower than the source");
  lane.stages.begin(Stage::commit, now - 7s);
  EXPECT_EQ(lane.waiting(now), "the sink has yet to confirm a commit (for 7 s)");
  lane.stages.stop_at(now);
  EXPECT_EQ(lane.stages.seconds(Stage::commit), 7);
}

TEST(LaneReading, SleepingForTheRateLimitIsNoStall) {
  LaneReading lane;
  lane.phase = LanePhase::running;
  const Clock::time_point now = Clock::now() + 1min;
  EXPECT_TRUE(lane.stalled(now));
  lane.stages.begin(Stage::limit_wait, now - 30s);
  EXPECT_FALSE(lane.stalled(now));
}

TEST(LaneStatuses, CountsFollowTheirSinkIntoAChangedJob) {
  const auto earlier = LaneStatuses::of({"a", "b"});
  earlier->lanes[1].note_commit({.bytes = 7}, "p");
  const auto later = LaneStatuses::of({"b", "c"}, earlier);
  EXPECT_EQ(later->lanes[0].read().committed.bytes, 7);
  EXPECT_EQ(later->lanes[1].read().committed.bytes, 0);
}

TEST(TableCounts, StaysBoundedAndLosesNoRow) {
  TableCounts counts;
  constexpr size_t tables = TableCounts::most_tables + 100;
  for (size_t i = 0; i < tables; ++i) {
    counts.add(std::array{TableCounts::Addition{counts.id_of(std::to_string(i)), {.rows = 1}}});
  }
  EXPECT_EQ(counts.rows().size(), TableCounts::most_tables + 1);
  EXPECT_EQ(counts.series().size(), TableCounts::most_series + 1);
  EXPECT_EQ(counts.series().front().second.rows, tables - TableCounts::most_series);
}

}  // namespace
}  // namespace millrace
