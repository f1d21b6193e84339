#include <gmock/gmock.h>

#include <map>
#include <nlohmann/json.hpp>

#include "node/http/message.h"
#include "node/operations/comparison_log.h"

namespace millrace {
namespace {

using testing::HasSubstr;
using testing::Not;

class MemoryRecords final : public Records {
 public:
  [[nodiscard]] std::optional<StoredRecord> get(const std::string& key) const override {
    return all.contains(key) ? std::optional(all.at(key)) : std::nullopt;
  }
  [[nodiscard]] std::vector<StoredRecord> list(const std::string& prefix) const override {
    std::vector<StoredRecord> found;
    for (const auto& [key, record] : all) {
      if (key.starts_with(prefix)) found.push_back(record);
    }
    return found;
  }
  bool commit(const RecordChanges& changes) override {
    for (const auto& [key, value] : changes.writes) {
      all.erase(key);
      if (value) all[key] = {key, *value, 1};
    }
    return true;
  }

  std::map<std::string, StoredRecord> all;
};

struct ComparisonLogTest : testing::Test {
  ComparisonLogTest() { records.commit({.writes = {{job.key(), job.encode()}}}); }

  MemoryRecords records;
  JobRecord job{.id = "7", .definition = {.name = "shop"}};
  ComparisonLog log{records, job, {"a", "first"}};
};

TEST_F(ComparisonLogTest, KeepsTheNewestAndAnyThatRuns) {
  const int64_t slow = log.begin("manual", false, 0);
  for (int i = 0; i < 50; ++i) log.end(log.begin("schedule", false, 0), "equal", nullptr, {"{}", "text"}, 0);
  const Json kept = log.list(0);
  EXPECT_EQ(kept.size(), ComparisonLog::most_kept);
  EXPECT_EQ(kept.front()["id"], 51);
  EXPECT_EQ(kept.back()["id"], slow);
  EXPECT_EQ(records.list(job.key_of("comparison/result/")).size(), ComparisonLog::most_kept - 1);
  EXPECT_EQ(decode_record(*records.get(job.key_of("comparison/last")))["id"], 51);
}

TEST_F(ComparisonLogTest, OneWhoseNodeIsSilentOrRestartedHasFailed) {
  const int64_t id = log.begin("manual", false, 0);
  EXPECT_TRUE(log.report(id, nullptr, 1000));
  const ComparisonLog elsewhere(records, job, {"b", "other"});
  EXPECT_EQ(elsewhere.find(id, ComparisonLog::most_silent_milliseconds + 1000)["state"], "running");
  EXPECT_EQ(elsewhere.find(id, ComparisonLog::most_silent_milliseconds + 1001)["state"], "failed");
  EXPECT_EQ(ComparisonLog(records, job, {"a", "second"}).find(id, 1000)["state"], "failed");
}

TEST_F(ComparisonLogTest, OneThatWasStoppedRaisesNoAlert) {
  const int64_t id = log.begin("manual", false, 0);
  log.ask_to_stop(id, 0);
  EXPECT_FALSE(log.report(id, nullptr, 0));
  log.end(id, "failed", nullptr, {}, 0);
  EXPECT_FALSE(records.get(job.key_of("comparison/last")));
}

TEST_F(ComparisonLogTest, WritesNothingOfADeletedJob) {
  const int64_t id = log.begin("manual", false, 0);
  records.all.clear();
  EXPECT_THROW(log.end(id, "equal", nullptr, {}, 0), HttpRefusal);
  EXPECT_TRUE(records.all.empty());
}

TableVerdict flawed_table() {
  return {.name = {"shop", "people"},
          .missing = 1,
          .listed = {{Flaw::missing, R"({"email":"private"})"}},
          .remaining = 1,
          .unmendable = "Duplicate entry 'private'",
          .obstacle = "Incorrect value 'private'"};
}

TEST(ComparisonOutcome, HoldsNoValuesForACluster) {
  const ComparisonOutcome outcome{"shop", std::vector<SinkVerdicts>{{"sink", {flawed_table()}}}};
  EXPECT_FALSE(outcome.for_records(true).abridged);
  const ComparisonResult stored = outcome.for_records(false);
  EXPECT_TRUE(stored.abridged);
  EXPECT_THAT(stored.json + stored.text, Not(HasSubstr("private")));
  EXPECT_THAT(stored.json, HasSubstr(R"("missing":1)"));
  EXPECT_THAT(without_values({Fault::blocked, "'private'", "'private'"}, "a").cause(), Not(HasSubstr("private")));
}

TEST(ComparisonOutcome, KeepsTheWorstOfManyTables) {
  std::vector<TableVerdict> tables(5000, {.name = {"shop", "fine"}});
  tables.back() = flawed_table();
  const ComparisonResult stored =
      ComparisonOutcome{"shop", std::vector<SinkVerdicts>{{"sink", tables}}}.for_records(true);
  EXPECT_LE(stored.json.size() + stored.text.size(), ComparisonOutcome::most_stored_bytes + 100);
  EXPECT_EQ(Json::parse(stored.json)["result"], "differs");
  EXPECT_THAT(stored.text, HasSubstr("shop.people: DIFFERS"));
  EXPECT_THAT(stored.text, HasSubstr("of 5000 tables"));
}

}  // namespace
}  // namespace millrace
