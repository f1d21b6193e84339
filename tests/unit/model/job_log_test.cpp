#include "model/job_log.h"

#include <gtest/gtest.h>

#include <thread>

#include "model/log.h"

namespace millrace {
namespace {

TEST(Printable, EscapesWhatCouldEndALineOrIsNoText) {
  EXPECT_EQ(printable("größe 表 😀 \\"), "größe 表 😀 \\");
  EXPECT_EQ(printable("a\nb\r\x1b\x7f"), R"(a\nb\x0d\x1b\x7f)");
  EXPECT_EQ(printable("\u0085\u2028"), R"(\xc2\x85\xe2\x80\xa8)");
  EXPECT_EQ(printable("\xff\xc0\x8a\xed\xa0\x80\xe8\xa1"), R"(\xff\xc0\x8a\xed\xa0\x80\xe8\xa1)");
  EXPECT_EQ(printable("表表表", 4), "表表...");
}

TEST(JobLog, SpellsBothFormats) {
  const LogLine line{1'000'007, LogLevel::warning, "a \"b\""};
  EXPECT_EQ(JobLog("shop", "t-0").add(line, LogFormat::text), "1970-01-01T00:00:01Z warning [shop t-0] a \"b\"\n");
  EXPECT_EQ(JobLog("shop", "", true).add(line, LogFormat::text), "1970-01-01T00:00:01Z warning a \"b\"\n");
  EXPECT_EQ(JobLog("shop").add(line, LogFormat::json),
            R"({"time":"1970-01-01T00:00:01.000007Z","level":"warning","job":"shop","message":"a \"b\""})"
            "\n");
}

TEST(JobLog, KeepsOnlyTheNewestLines) {
  JobLog log("shop");
  for (int64_t time = 1; time <= 1500; ++time) log.add({time, LogLevel::info, "short"}, LogFormat::text);
  EXPECT_EQ(log.lines_after(0).front().time, 501);
  EXPECT_EQ(log.lines_after(1498).size(), 2);
  log.add({1501, LogLevel::info, std::string(JobLog::most_bytes, 'x')}, LogFormat::text);
  EXPECT_EQ(log.lines_after(0).size(), 1);
}

TEST(JobLog, IsHandedOnToAThread) {
  const auto log = std::make_shared<JobLog>("shop");
  {
    const LogScope scope(log);
    std::jthread(with_this_log([](const std::stop_token&) { log_info("of the job"); })).join();
  }
  log_info("of no job");
  ASSERT_EQ(log->lines_after(0).size(), 1);
  EXPECT_EQ(log->lines_after(0).front().message, "of the job");
}

}  // namespace
}  // namespace millrace
