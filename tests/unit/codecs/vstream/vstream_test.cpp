#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "codecs/vstream/shard_rows.h"
#include "codecs/vstream/streamed_json.h"
#include "tests/unit/codecs/ddl/ddl_fixture.h"

namespace millrace::vitess {
namespace {

constexpr std::string_view server = "MySQL56/3e11fa47-71ca-11e1-9e33-c80aa9429562:";

std::string position(std::string_view ranges) {
  return std::string(server).append(ranges);
}

std::string respelled(std::string_view printed) {
  Arena arena;
  Cell cell{};
  set_streamed_json(cell, printed, arena);
  return std::string(cell.bytes());
}

TEST(Vgtid, APositionIncludesOnlyWhatItHas) {
  EXPECT_TRUE(includes(position("1-9"), position("2-9")));
  EXPECT_TRUE(includes(position("1"), gtid_flavour));
  EXPECT_FALSE(includes(position("1-4:6-9"), position("1-5")));
  EXPECT_THROW(includes("FilePos/binlog.000001:4", position("1")), Failure);
}

TEST(Vgtid, RefusesWhatWouldLoseRows) {
  const std::string entry = R"({"keyspace":"k","shard":"0","gtid":")" + position("1") + '"';
  EXPECT_EQ(parse_vgtid('[' + entry + R"(,"table_p_ks":[]}])", "k"), (Vgtid{{"0", position("1")}}));
  EXPECT_THROW(parse_vgtid('[' + entry + R"(,"table_p_ks":[{"table_name":"t"}]}])", "k"), Failure);
  EXPECT_THROW(parse_vgtid('[' + entry + "}]", "other"), Failure);
  EXPECT_THROW(parse_vgtid('[' + entry + "}," + entry + "}]", "k"), Failure);
  EXPECT_THROW(parse_vgtid(R"([{"keyspace":"k","shard":"0","gtid":""}])", "k"), Failure);
}

TEST(Vgtid, ShardsMustCoverEveryKeyOnce) {
  EXPECT_TRUE(covers_keyspace({{"0", ""}}));
  EXPECT_TRUE(covers_keyspace({{"-", ""}}));
  EXPECT_TRUE(covers_keyspace({{"-40", ""}, {"4000-C0", ""}, {"c0-", ""}}));
  EXPECT_FALSE(covers_keyspace({{"-80", ""}}));
  EXPECT_FALSE(covers_keyspace({{"-40", ""}, {"80-", ""}}));
  EXPECT_FALSE(covers_keyspace({{"-", ""}, {"-80", ""}, {"80-", ""}}));
  EXPECT_FALSE(covers_keyspace({{"0", ""}, {"-80", ""}, {"80-", ""}}));
}

TEST(Vgtid, SplitsAndMergesKeepTheKeys) {
  EXPECT_TRUE(covers_same_keys({{"-40", ""}, {"40-80", ""}, {"c0-", ""}}, {"c0-", "-80"}));
  EXPECT_TRUE(covers_same_keys({{"-80", ""}, {"80-", ""}}, {"0"}));
  EXPECT_FALSE(covers_same_keys({{"-80", ""}}, {"-80", "80-"}));
  EXPECT_FALSE(covers_same_keys({{"-80", ""}}, {"80-"}));
}

TEST(Vgtid, ShardsShareKeysWhereTheirRangesOverlap) {
  EXPECT_TRUE(share_keys("-80", "40-80"));
  EXPECT_TRUE(share_keys("0", "c0-"));
  EXPECT_TRUE(share_keys("80-", "-"));
  EXPECT_FALSE(share_keys("-80", "8000-"));
  EXPECT_FALSE(share_keys("c0-", "40-80"));
}

TEST(Vgtid, ABookmarkReadsBack) {
  const Bookmark bookmark{"k\"", {{"-80", position("1")}, {"80-", position("2")}}, "80-", 7, 99};
  EXPECT_EQ(Bookmark::decode(bookmark.encode()).encode(), bookmark.encode());
  EXPECT_THROW(Bookmark::decode(R"({"file":"binlog.000001","pos":4})"), Failure);
}

TEST(StreamedJson, MembersComeShortestFirstAtEveryDepth) {
  EXPECT_EQ(respelled(R"({"aaa": [{"bb": 1, "c": {}}, []], "b\n": "x, \"y\": 1e5", "c": 1.50, "d\u0001": false})"),
            R"({"c":1.50,"b\n":"x, \"y\": 1e5","d\u0001":false,"aaa":[{"c":{},"bb":1},[]]})");
}

TEST(StreamedJson, RefusesWhatIsCutOffOrTooDeep) {
  EXPECT_EQ(respelled("[1,\r\n\t2\n]"), "[1,2]");
  EXPECT_THROW(respelled(R"({"a": 1)"), Failure);
  EXPECT_THROW(respelled(R"(["a\)"), Failure);
  EXPECT_THROW(respelled("[,]"), Failure);
  EXPECT_THROW(respelled("[1 2]"), Failure);
  EXPECT_THROW(respelled("[1,]"), Failure);
  EXPECT_THROW(respelled(std::string(100'000, '[')), Failure);
}

class ShardRowsTest : public DdlTest {
 protected:
  /// For a table of one column, and a tablet that prints it as `field`.
  void plan(const std::string& type, const Field& field = {}, bool has_labels = true) {
    run("CREATE TABLE t (c " + type + ')');
    const TablePtr table = catalog.table({"d", "t"});
    rows.emplace("0", TableView{table, table}, FieldList{"d.t", {field}, has_labels}, Origin::binlog, charsets);
  }

  Cell cell_of(std::optional<std::string_view> text) {
    bytes.clear();
    append_change({.after = row_of({text})}, bytes);
    rows->decode({.count = 1, .operation = Operation::insert}, bytes.view(), decoded);
    return *decoded.changes.back().after;
  }

  void expect_rising(const std::string& type, std::initializer_list<std::string_view> values) {
    plan(type);
    Key last;
    for (const std::string_view value : values) {
      bytes.clear();
      bytes.append(value);
      const Key key = rows->key_in({bytes.view()}, std::array{0U});
      EXPECT_LT(last, key) << type << ' ' << value;
      last = key;
    }
  }

  std::optional<ShardRows> rows;
  Buffer bytes;
  ChangeList decoded;
};

TEST_F(ShardRowsTest, UndoesTheSignOfALaterColumn) {
  plan("MEDIUMINT UNSIGNED");
  EXPECT_EQ(cell_of("-1").natural, 16'777'215);
  plan("TINYINT", {.is_unsigned = true});
  EXPECT_EQ(cell_of("128").integer, -128);
}

TEST_F(ShardRowsTest, FindsALabelByItsPlaceInTheTabletsList) {
  plan("ENUM('a', 'b')", {.column_type = "enum('b','a','c')"});
  EXPECT_EQ(cell_of("b").natural, 1);
  EXPECT_THROW(cell_of("c"), Failure);
  EXPECT_THROW(plan("CHAR(1)", {.column_type = "enum('1')"}), Failure);
}

TEST_F(ShardRowsTest, ReadsWhatOlderTabletsSend) {
  plan("SET('a', 'b')", {}, false);
  EXPECT_EQ(cell_of("3").natural, 3);
  plan("DECIMAL(3, 2)");
  EXPECT_EQ(cell_of("-.50").bytes(), "-0.50");
}

TEST_F(ShardRowsTest, NullWhereNoneCanBeIsAPartialImage) {
  plan("INT NOT NULL");
  EXPECT_THROW(cell_of(std::nullopt), Failure);
}

TEST_F(ShardRowsTest, KeysOrderAsTheirValues) {
  expect_rising("BIGINT", {"-9223372036854775808", "-1", "0", "9", "10", "256"});
  expect_rising("DECIMAL(5, 2)", {"-100.00", "-9.50", "-0.01", "0.00", "009.50", "10.00"});
  expect_rising("TIME", {"-100:00:00", "-01:00:00", "00:00:00", "99:00:00", "100:00:00"});
  expect_rising("DATETIME(1)", {"0000-00-00 00:00:00.0", "2026-12-31 23:59:59.9", "2027-01-01 00:00:00.0"});
  expect_rising("VARBINARY(2)", {"", "a", "aa", "\xff"});
}

TEST(Events, DamageIsAFailureThatNamesVtgate) {
  const auto refused = testing::ThrowsMessage<Failure>(testing::HasSubstr("vtgate sent a damaged message"));
  // Cut off, of no wire type, and of the wrong one.
  for (std::string_view response : {"\x0a\x05\x08", "\x0f", "\x08\x01"}) {
    EXPECT_THAT([&] { take_event(response); }, refused);
  }
  EXPECT_THAT([] { values_of("\x0a\x01\x06\x12\x01x"); }, refused) << "a cell is longer than its row";
  EXPECT_THAT([] { read_rows("\x12\x04\x1a\x02\x08\x09"); }, refused) << "a bitmap lacks its bits";
  EXPECT_THAT([] { read_rows("\x12\x02\x30\x01"); }, refused) << "a change has no row";
}

TEST_F(ShardRowsTest, RefusesATypeThatItCannotRead) {
  EXPECT_THROW(plan("ENUM('a')", {.column_type = "enum("}), Failure);
}

}  // namespace
}  // namespace millrace::vitess
