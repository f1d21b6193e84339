#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "node/alerts/job_alerts.h"
#include "node/alerts/wording.h"

namespace millrace {
namespace {

using enum Sign::Kind;
using testing::ElementsAre;
using testing::HasSubstr;

class AlertsTest : public testing::Test {
 public:
  /// Shows the sign of failure for that many seconds, and tells a contact whatever it is owed.
  void live(Sign::Kind sign, int seconds, bool reachable = true) {
    for (const int64_t end = now + seconds * 1000; now < end; now += 1000) {
      alerts.observe("shop", {Sign{sign, "why"}}, {.failing_for = 60'000, .calm_for = 60'000}, now);
      for (const Notice& notice : reachable ? alerts.owed("shop", "chat", true) : std::vector<Notice>()) {
        heard.push_back(notice.firing);
        alerts.note_told("chat", notice);
      }
    }
  }

  JobAlerts alerts;
  int64_t now = 1'000'000;
  std::vector<bool> heard;
};

TEST_F(AlertsTest, AShortLossIsNoFailure) {
  live(ailing, 50);
  live(well, 1);
  live(ailing, 50);
  EXPECT_TRUE(heard.empty());
  live(unknown, 5);
  live(ailing, 10);
  EXPECT_THAT(heard, ElementsAre(true));
}

TEST_F(AlertsTest, AJobThatFlapsForADayMakesFewNotices) {
  for (const int period : {10, 90, 600, 1500}) {
    alerts = {};
    heard.clear();
    for (int i = 0; i < 86400 / period; ++i) {
      live(bad, 2);
      live(well, period);
    }
    live(well, 3600);
    EXPECT_LE(heard.size(), 12) << period;
    EXPECT_FALSE(heard.back());
  }
}

TEST_F(AlertsTest, ARestartNeitherRepeatsNorLosesANotice) {
  live(bad, 1);
  alerts = JobAlerts(alerts.json());
  live(unknown, 600);
  live(bad, 1);
  live(well, 61, false);
  alerts = JobAlerts(alerts.json());
  live(well, 1);
  EXPECT_THAT(heard, ElementsAre(true, false));
}

TEST_F(AlertsTest, NothingQueuesUpForAContactThatIsAway) {
  live(bad, 1, false);
  live(moot, 1, false);
  live(well, 1);
  EXPECT_TRUE(heard.empty());
  EXPECT_EQ(alerts.recent_json().size(), 2);
}

TEST_F(AlertsTest, TheLagOfAFailedJobIsNoSecondAlert) {
  EXPECT_EQ(alerts.observe("shop", {Sign{bad}, Sign{bad}}, {}, now).size(), 1);
}

TEST(AlertWording, AHundredNoticesFitAChat) {
  const std::vector<Notice> notices(100, {"shop", "lag", true, 1, std::string(1000, 'x')});
  const Json body = Json::parse(webhook_body(notices, "a"));
  EXPECT_EQ(body["alerts"].size(), 100);
  EXPECT_LT(body["text"].get<std::string>().size(), 4000);
  EXPECT_THAT(body["text"].get<std::string>(), HasSubstr("and 90 more"));
}

TEST(AlertWording, AJobsNameCannotAddAHeader) {
  const Notice notice{"a\r\nBcc: b", "lag"};
  EXPECT_EQ(subject_of({&notice, 1}), "[Millrace] firing: lag of a??Bcc: b");
}

}  // namespace
}  // namespace millrace
