#include <gmock/gmock.h>

#include "config/import/connector_properties.h"
#include "config/import/debezium_offset.h"
#include "config/import/job_draft.h"
#include "config/import/topic_routes.h"
#include "model/failure.h"

namespace millrace {
namespace {

using testing::HasSubstr;
using namespace std::string_literals;

std::string offset_in(const std::string& stored, std::string_view name = "c", std::string_view prefix = "p") {
  try {
    const DebeziumOffset offset = read_debezium_offset(stored, name, prefix);
    return offset.file + ':' + std::to_string(offset.position) + ' ' + offset.gtids + ' ' +
           std::to_string(offset.events) + '+' + std::to_string(offset.rows);
  } catch (const Failure& failure) {
    return failure.cause();
  }
}

TEST(Import, ReadsPropertiesAsJavaDoes) {
  const Properties expected{{"a", "x\\.y,z"}, {"b c", "é😀"}, {"d", ""}, {"topic.prefix", "p=q"}};
  EXPECT_EQ(read_connector("# no\r\n! no\r\na = x\\\\.y,\\\r\n   z\r\nb\\ c:\\u00e9\\ud83d\\ude00\nd\n"
                           "debezium.source.topic.prefix=p=q"),
            expected);
}

TEST(Import, ReadsPropertiesInLatin1OrUtf8) {
  const Properties expected{{"t", "café"}};
  EXPECT_EQ(read_connector("t=caf\xE9"), expected);
  EXPECT_EQ(read_connector("t=café"), expected);
}

TEST(Import, ReadsAConnectorWrappedOrNot) {
  const Properties expected{{"name", "n"}, {"port", "1"}};
  EXPECT_EQ(read_connector(R"({"name":"n","config":{"port":1,"unset":null},"tasks":[]})"), expected);
  EXPECT_EQ(read_connector(R"( {"name":"n","port":"1"})"), expected);
  EXPECT_THROW(read_connector("{\"a\":" + std::string(100'000, '[')), Failure);
  try {
    read_connector("{\n\"password\": s3cret}");
    FAIL();
  } catch (const Failure& failure) {
    EXPECT_EQ(failure.cause(), "the JSON is malformed at line 2");
  }
}

TEST(Import, FindsTheConnectorsLastOffset) {
  const std::string value = R"({"file":"b.1","pos":9,"gtids":"g","event":2,"row":"1"})";
  const std::string key = R"(["c",{"server":"p"}])";
  const std::string found = "b.1:9 g 2+1";
  EXPECT_EQ(offset_in(value), found);
  EXPECT_EQ(offset_in(R"({"offsets":[{"partition":{"server":"p"},"offset":)" + value + "}]}"), found);
  EXPECT_EQ(
      offset_in(key + "\t{\"file\":\"old\",\"pos\":4}\n" + key + '|' + value + "\n[\"d\",{\"server\":\"p\"}]\t{}\n"),
      found);
  EXPECT_EQ(offset_in(R"({"key":"[\"c\",{\"server\":\"p\"}]","payload":"{\"file\":\"b.1\",\"pos\":9}"})"),
            "b.1:9  0+0");
  EXPECT_EQ(offset_in(R"({"schema":null,"payload":)" + key + "} " + value, "renamed"), found);

  EXPECT_THAT(offset_in(key + value, "c", "other"), HasSubstr("no offset that is this connector's"));
  EXPECT_THAT(offset_in(key + value + key + "\tnull\n"), HasSubstr("no offset that is this connector's"));
  EXPECT_THAT(offset_in(key + value + key), HasSubstr("no offsets in a form"));
  EXPECT_THAT(offset_in(R"({"vgtid":"[]"})"), HasSubstr("no binlog `file`"));
  EXPECT_THAT(offset_in("\xAC\xED java.util.HashMap\x77\x08\0\0\0\x10\x7f\0\0\0u"s), HasSubstr("no offsets in a form"));
}

TEST(Import, RefusesAnOffsetFromASnapshot) {
  const auto with = [](const std::string& more) { return offset_in(R"({"file":"b.1","pos":9,)" + more + '}'); };
  for (const char* more : {R"("snapshot":true)", R"("snapshot":"INITIAL","snapshot_completed":false)",
                           R"("incremental_snapshot_collections":"[{}]")"}) {
    EXPECT_THAT(with(more), HasSubstr("during a snapshot"));
  }
  EXPECT_EQ(with(R"("snapshot":"INITIAL","snapshot_completed":true)"), "b.1:9  0+0");
}

TEST(Import, FollowsARouterOnlyIfItTreatsAllTablesAlike) {
  const std::string topic = "p.${database_name}.${table_name}";
  EXPECT_EQ(routed_topic(topic, "", R"(p\.([^.]+)\.(.*))", "$2_in_$1"), "${table_name}_in_${database_name}");
  EXPECT_EQ(routed_topic(topic, "shop", R"(p\.shop\.(.*))", "$1"), "${table_name}");
  EXPECT_EQ(routed_topic(topic, "", R"(p\.shop\.(.*))", "$1"), std::nullopt);
  EXPECT_EQ(routed_topic(topic, "", R"(.*\.([a-z]+))", "$1"), std::nullopt);
}

TEST(Import, KeepsTextAsText) {
  EXPECT_EQ(hocon_text("a\"\n${HOME}"), R"("a\"\n$""{HOME}")");
  JobDraft draft;
  draft.lose("x\nsink { Console {} }", "why");
  EXPECT_THAT(draft.text(), HasSubstr("#   x?sink { Console {} }: why\n"));
}

TEST(Import, RefusesTheCharacterZero) {
  JobDraft::Block block;
  EXPECT_THAT(
      [&] { block.set_text("hostname", "a\\\0b"s); },
      testing::Throws<Failure>(testing::Property(&Failure::cause, "the text for 'hostname' holds the character zero")));
  EXPECT_THROW(block.set_text("kafka.config.a\0"s, "1"), Failure);
  block.set_text("path", R"(c:\u0000)");
  EXPECT_THAT(block.lines, testing::ElementsAre(R"(path = "c:\\u0000")"));
}

}  // namespace
}  // namespace millrace
