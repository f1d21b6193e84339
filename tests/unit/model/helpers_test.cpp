#include <gtest/gtest.h>

#include <thread>

#include "model/clock.h"
#include "model/remedy_text.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

TEST(Sleep, LastsItsTimeOrEndsWithAStop) {
  EXPECT_TRUE(sleep_unless_stopped(1ms, {}));
  EXPECT_TRUE(sleep_unless_stopped(-1s, {}));
  bool slept_it_out = true;
  std::jthread sleeper([&](const std::stop_token& stop) { slept_it_out = sleep_unless_stopped(24h, stop); });
  sleeper = {};
  EXPECT_FALSE(slept_it_out);
}

TEST(RemedyText, NamesOnlyARemedyThatThereIs) {
  EXPECT_EQ(with_remedy(Failure(Fault::usage, "it is empty", "fill it")), "it is empty; remedy: fill it");
  EXPECT_EQ(with_remedy(Failure(Fault::usage, "it is empty")), "it is empty");
}

}  // namespace
}  // namespace millrace
