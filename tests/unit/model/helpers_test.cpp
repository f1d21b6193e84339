#include <gtest/gtest.h>

#include <thread>

#include "model/clock.h"
#include "model/remedy_text.h"
#include "model/text.h"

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

TEST(Text, CountsInTheSingularOnlyForOne) {
  EXPECT_EQ(counted(0, "row"), "0 rows");
  EXPECT_EQ(counted(1, "row"), "1 row");
  EXPECT_EQ(counted(21, "row"), "21 rows");
}

TEST(Text, BracketsAnIpv6AddressOnce) {
  EXPECT_EQ(host_and_port("db", 3306), "db:3306");
  EXPECT_EQ(host_and_port("::1", 3306), "[::1]:3306");
  EXPECT_EQ(host_and_port("[::1]", 3306), "[::1]:3306");
}

}  // namespace
}  // namespace millrace
