#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <numeric>
#include <random>

#include "state/batch_order.h"
#include "state/credit.h"
#include "state/restart_policy.h"
#include "state/throttle.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

constexpr size_t mebibyte = size_t{1} << 20;

BatchPtr borrow_filled(Credit& credit, size_t weight) {
  BatchPtr batch = credit.borrow();
  batch->weight = weight;
  credit.charge(*batch);
  return batch;
}

std::future<BatchPtr> expect_borrow_waits(Credit& credit) {
  auto borrowed = std::async(std::launch::async, [&] { return credit.borrow(); });
  EXPECT_EQ(borrowed.wait_for(20ms), std::future_status::timeout);
  return borrowed;
}

TEST(Credit, LendsOneBatchUntilItIsOpened) {
  Credit credit(8 * mebibyte, mebibyte);
  credit.give_back(borrow_filled(credit, 1));
  auto second = expect_borrow_waits(credit);
  credit.open();
  EXPECT_EQ(second.get()->sequence, 1);
}

TEST(Credit, AnOversizedBatchIsFollowedByNothingUntilItIsBack) {
  Credit credit(2 * mebibyte, mebibyte);
  credit.open();
  BatchPtr large = borrow_filled(credit, 5 * mebibyte);
  large->raw.append("rows");
  EXPECT_EQ(credit.in_flight(), 5 * mebibyte);
  auto next = expect_borrow_waits(credit);
  credit.give_back(std::move(large));
  EXPECT_EQ(next.get()->raw.size(), 0);
  EXPECT_EQ(credit.in_flight(), 0);
}

TEST(Credit, EmptyBatchesAreNotFree) {
  Credit credit(mebibyte, mebibyte);
  borrow_filled(credit, 0);
  EXPECT_GT(credit.in_flight(), 0);
}

TEST(Credit, ClosingWakesTheReader) {
  Credit credit(mebibyte, mebibyte);
  borrow_filled(credit, mebibyte);
  auto next = expect_borrow_waits(credit);
  credit.close();
  EXPECT_EQ(next.get(), nullptr);
}

TEST(BatchOrder, RestoresAnyShuffle) {
  std::vector<uint64_t> in_order(200);
  std::iota(in_order.begin(), in_order.end(), 0);
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::vector<uint64_t> arrivals = in_order;
    std::shuffle(arrivals.begin(), arrivals.end(), std::mt19937(seed));
    BatchOrder order;
    std::vector<uint64_t> released;
    for (const uint64_t sequence : arrivals) {
      order.add(std::make_shared<Batch>(Batch{.sequence = sequence}));
      while (const BatchPtr batch = order.next()) released.push_back(batch->sequence);
    }
    EXPECT_EQ(released, in_order);
  }
}

TEST(Throttle, TheStricterRateCounts) {
  const Throttle::Clock::time_point now(1h);
  Throttle throttle(100, 1000);
  const auto first = throttle.after(0, 0, now);
  EXPECT_EQ(throttle.after(200, 1000, now) - first, 2s);
  EXPECT_EQ(throttle.after(100, 3000, now) - first, 5s);
}

TEST(Throttle, UnusedTimeIsNotSavedUp) {
  const Throttle::Clock::time_point now(1h);
  Throttle throttle(100, 0);
  throttle.after(1, 0, now);
  EXPECT_EQ(throttle.after(100, 0, now + 1h), now + 1h + 900ms);
}

TEST(Throttle, OnlyALimitDelaysOrShrinksBatches) {
  const Throttle::Clock::time_point now(1h);
  EXPECT_LE(Throttle(0, 0).after(1'000'000, 1'000'000, now), now);
  EXPECT_EQ(Throttle(0, 0).batch_bytes(mebibyte), mebibyte);
  EXPECT_EQ(Throttle(0, 5000).batch_bytes(mebibyte), 500);
  EXPECT_EQ(Throttle(1, 0).batch_bytes(mebibyte), 1);
}

Failure lost() {
  return {Fault::transient, "lost"};
}

Failure bad_change(uint64_t ordinal) {
  return Failure(Fault::blocked, "bad " + std::to_string(ordinal)).blaming(ordinal);
}

std::string ending(const RestartPolicy::Decision& decision) {
  if (decision.restart_after) return "restarts";
  return decision.failure ? decision.failure->cause() : "finished";
}

TEST(RestartPolicy, WaitsLongerUpToALimitAndForgetsAfterAGoodRun) {
  RestartPolicy policy;
  for (const auto wait : {100ms, 200ms, 400ms, 800ms, 1600ms, 3200ms, 5000ms, 5000ms}) {
    EXPECT_EQ(policy.decide({.failure = lost()}).restart_after, wait);
  }
  EXPECT_EQ(policy.decide({.failure = lost(), .lasted = 1min}).restart_after, 100ms);
}

TEST(RestartPolicy, EndsOnSuccessOnAStopAndOnWhatARetryCannotMend) {
  EXPECT_EQ(ending(RestartPolicy().decide({})), "finished");
  EXPECT_EQ(ending(RestartPolicy().decide({.failure = lost(), .stop_requested = true})), "finished");
  EXPECT_EQ(ending(RestartPolicy().decide({.failure = Failure(Fault::environment, "full")})), "full");
  EXPECT_EQ(ending(RestartPolicy().decide({.failure = bad_change(5), .next_ordinal = 5})), "bad 5");
}

TEST(RestartPolicy, DeliversWhatPrecedesTheFirstBadChangeAndThenReportsIt) {
  RestartPolicy policy;
  EXPECT_EQ(ending(policy.decide({.failure = bad_change(9), .next_ordinal = 1})), "restarts");
  EXPECT_EQ(policy.end_before_ordinal(), 9);
  EXPECT_EQ(ending(policy.decide({.failure = bad_change(4), .next_ordinal = 1})), "restarts");
  EXPECT_EQ(ending(policy.decide({.failure = lost(), .next_ordinal = 1})), "restarts");
  EXPECT_EQ(policy.end_before_ordinal(), 4);
  EXPECT_EQ(ending(policy.decide({.next_ordinal = 3})), "bad 4");
}

TEST(RestartPolicy, DoesNotLoopOnOneChange) {
  RestartPolicy policy;
  EXPECT_EQ(ending(policy.decide({.failure = bad_change(9), .next_ordinal = 1})), "restarts");
  EXPECT_EQ(ending(policy.decide({.failure = bad_change(9), .next_ordinal = 1})), "bad 9");
}

TEST(Lull, BeginsOnceAfterEachSpellOfHeavyWork) {
  Lull lull(2s);
  const Lull::Clock::time_point start;
  EXPECT_FALSE(lull.begins(0, start + 9s));
  EXPECT_FALSE(lull.begins(size_t{1} << 20, start + 10s));
  EXPECT_FALSE(lull.begins(100, start + 11s));
  EXPECT_FALSE(lull.lasts());
  EXPECT_TRUE(lull.begins(100, start + 12s));
  EXPECT_FALSE(lull.begins(0, start + 20s));
  EXPECT_TRUE(lull.lasts());
}

}  // namespace
}  // namespace millrace
