#include "node/cluster/cluster_view.h"

#include <gmock/gmock.h>

#include "model/failure.h"
#include "node/cluster/cluster_keys.h"

namespace millrace {
namespace {

void put(ClusterView& view, const std::string& key, const std::string& value) {
  const int64_t revision = view.revision + 1;
  view.apply({{.key = key, .value = value, .created = revision, .modified = revision}});
}

void put_job(ClusterView& view, const std::string& name, const std::string& id = "1") {
  put(view, "records/jobs/" + name, JobRecord{.id = id, .definition = {.name = name}}.encode());
}

TEST(ClusterViewTest, NamesWithSlashesSurviveAKey) {
  const UnitName unit{"a/b %2F", "topic/é-0"};
  ClusterView view;
  put(view, ClusterKeys{}.of(ClusterKeys::held, unit), "n");
  put(view, ClusterKeys{}.of(ClusterKeys::held, UnitName{"a/b %2F2", ""}), "m");
  ASSERT_EQ(view.held_of(unit.job).size(), 1);
  EXPECT_EQ(view.held_of(unit.job).front().first, unit);
}

TEST(ClusterViewTest, TheOldestMemberDirects) {
  ClusterView view;
  const Member oldest{.id = "z", .refused = {{"job", "why"}, {"other", ""}}};
  put(view, "members/z", oldest.encode());
  put(view, "members/a", Member{.id = "a"}.encode());
  EXPECT_EQ(*view.director(), oldest);
  view.apply({.entry = {.key = "members/z"}, .erased = true});
  EXPECT_EQ(view.director()->id, "a");
}

TEST(ClusterViewTest, ALaterJobOfTheSameNameDoesNotInheritParts) {
  ClusterView view;
  put_job(view, "shop");
  put(view, "parts/shop", PartList{"1", {"-80", "80-"}}.encode());
  EXPECT_EQ(view.units().size(), 3);
  EXPECT_EQ(view.unit_for("shop", "80-").part, "80-");
  EXPECT_EQ(view.unit_for("shop", "none").part, "-80");
  put_job(view, "shop", "2");
  EXPECT_EQ(view.units().size(), 1);
  EXPECT_FALSE(view.calls_for({"shop", "-80"}));
}

TEST(ClusterViewTest, AnUnreadableJobIsNotADeletedOne) {
  ClusterView view;
  EXPECT_THROW(put(view, "records/jobs/shop", R"({"format":2})"), Failure);
  EXPECT_TRUE(view.calls_for({"shop", ""}));
  view.apply({.entry = {.key = "records/jobs/shop"}, .erased = true});
  EXPECT_FALSE(view.calls_for({"shop", ""}));
}

TEST(EtcdMessagesTest, ACutReplyIsAFailure) {
  EXPECT_THROW(etcd::read_outcome("\x1a\x10short"), Failure);
  EXPECT_THROW(etcd::read_watch_reply("\x5a\x02\x12\x09"), Failure);
}

}  // namespace
}  // namespace millrace
