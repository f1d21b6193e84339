#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "node/jobs/job_changes.h"
#include "node/jobs/job_record.h"
#include "node/jobs/memory_share.h"
#include "node/store/record_format.h"
#include "node/store/rocks_records.h"

namespace millrace {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(RocksRecords, CommitsOnlyIfNothingChangedAndOutlastsAReopening) {
  const std::filesystem::path folder = testing::TempDir() + "records-" + std::to_string(::getpid());
  {
    RocksRecords records(folder);
    ASSERT_TRUE(records.commit({{{"a", 0}}, {{"a", "1"}, {"of/1/x", "2"}, {"of/10/x", "3"}}}));
    EXPECT_FALSE(records.commit({{{"a", 0}}, {{"a", "lost"}}}));
    const int64_t revision = records.get("a")->revision;
    ASSERT_TRUE(records.commit({{{"a", revision}}, {{"a", "4"}}, {"of/1/"}}));
    EXPECT_FALSE(records.commit({{{"a", revision}}, {{"a", std::nullopt}}}));
  }
  const RocksRecords records(folder);
  EXPECT_EQ(records.get("a")->value, "4");
  ASSERT_EQ(records.list("of/").size(), 1);
  EXPECT_EQ(records.list("of/").front().key, "of/10/x");
  std::filesystem::remove_all(folder);
}

TEST(JobRecord, RefusesWhatIsNewerOrDamaged) {
  const JobRecord job{.id = "ab12", .definition = {"shop", "source {}", "sealed"}, .wish = JobWish::pause};
  const auto decoded_with = [&](const char* name, const Json& value) {
    Json stored = Json::parse(job.encode());
    stored[name] = value;
    return JobRecord::decode({job.key(), stored.dump(), 1});
  };
  EXPECT_EQ(decoded_with("format", 1).encode(), job.encode());
  EXPECT_THAT([&] { decoded_with("format", 2); }, ThrowsMessage<Failure>(HasSubstr("has format 2")));
  EXPECT_THAT([&] { decoded_with("id", "../x"); }, ThrowsMessage<Failure>(HasSubstr("jobs/shop is damaged")));
  EXPECT_THAT([&] { decoded_with("wish", "fly"); }, ThrowsMessage<Failure>(HasSubstr("damaged")));
  EXPECT_THAT([&] { decoded_with("text", 5); }, ThrowsMessage<Failure>(HasSubstr("damaged")));
}

TEST(JobChanges, ListsObjectsAndOptions) {
  const Json before = Json::parse(R"({"source": {"plugin": "MySQL-CDC", "options": {"table-names": ["a.x", "a.y"]}},
                                      "sinks": [{"plugin": "Kafka", "options": {"topic": "old"}}]})");
  Json after = before;
  after["source"]["options"]["table-names"] = {"a.y", "a.z"};
  after["sinks"][0]["options"]["topic"] = "new";
  EXPECT_EQ(
      changes_between_documents(before, after).dump(),
      R"({"added":["a.z"],"removed":["a.x"],"changes":[{"option":"sink Kafka: topic","from":"old","to":"new"}]})");

  for (int i = 0; i < 5000; ++i) after["source"]["options"]["table-names"].push_back("a.t" + std::to_string(i));
  EXPECT_EQ(changes_between_documents(before, after)["added"].back(), "and 4901 more");
}

TEST(MemoryShare, NeverGivesOutMoreThanTheNodeHas) {
  for (const size_t memory : {size_t{8} << 20, size_t{100'000'000}, size_t{12} << 30}) {
    for (size_t units = 1; units <= units_that_fit(memory); ++units)
      ASSERT_LE(engine_memory_each(memory, units) * memory_per_engine_byte * units, memory);
  }
}

}  // namespace
}  // namespace millrace
