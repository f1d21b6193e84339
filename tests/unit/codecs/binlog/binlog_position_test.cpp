#include "codecs/binlog/binlog_position.h"

#include <gmock/gmock.h>

#include "tests/unit/codecs/binlog/events.h"

namespace millrace {
namespace {

constexpr uint64_t four_gib = uint64_t{1} << 32;

/// Where a stream at `offset` stands after an event of 100 bytes.
uint64_t after(uint64_t offset, uint64_t end, EventType type = EventType::xid) {
  BinlogOffset place{"binlog.000001", offset};
  place.move_past(parse_event(event_bytes(type, std::string(81, 'x'), {static_cast<uint32_t>(end)})));
  return place.offset;
}

TEST(BinlogOffset, OrdersFilesByNumber) {
  EXPECT_LT((BinlogOffset{"a.b.999999", four_gib}), (BinlogOffset{"a.b.1000000", 4}));
  EXPECT_LT((BinlogOffset{"b.000001", four_gib - 1}), (BinlogOffset{"b.000001", four_gib}));
}

TEST(BinlogOffset, CountsOnPastFourGib) {
  for (const uint64_t end : {four_gib - 1, four_gib, four_gib + 1, (2 * four_gib) + 50, (3 * four_gib) / 2}) {
    EXPECT_EQ(after(end - 100, end), end);
  }
}

TEST(BinlogOffset, StepsOverEventsThatWereLeftOut) {
  EXPECT_EQ(after(four_gib - 5000, four_gib + 5000), four_gib + 5000);
}

TEST(BinlogOffset, StaysForEventsThatAreNotAtItsPlace) {
  EXPECT_EQ(after(four_gib - 100, 0, EventType::format_description), four_gib - 100);
  EXPECT_EQ(after(four_gib - 5000, 0, EventType::start_encryption), four_gib - 5000);
  EXPECT_EQ(after(four_gib + 5000, 5000, EventType::heartbeat), four_gib + 5000);
  EXPECT_EQ(after(5000, 104), 5000);
}

TEST(BinlogOffset, FollowsARotation) {
  BinlogOffset place{"binlog.000001", four_gib};
  place.move_past(parse_event(event_bytes(EventType::rotate, little_endian(4, 8) + "binlog.000002")));
  EXPECT_EQ(place.text(), "binlog.000002:4");
}

TEST(BinlogPosition, SurvivesStorage) {
  BinlogPosition position{.server = "s", .place = {"b.000002", four_gib + 1}};
  EXPECT_EQ(BinlogPosition::decode(position.encode()), position);
  position = {"s", {"b.000002", 9}, {31, 0xFFFF'FFFF}, GtidSet(), 5, "0-1-6"};
  EXPECT_EQ(BinlogPosition::decode(position.encode()), position);
  MariadbPosition domains({{0, 1, 5}, {3, 1, 9}});
  domains.set_ahead({3});
  position.gtids = GtidSet(domains);
  EXPECT_EQ(BinlogPosition::decode(position.encode()), position);
}

TEST(BinlogPosition, RefusesWhatItDidNotWrite) {
  for (const char* stored :
       {"", "[]", R"({"file":"b.1","pos":4})", R"({"file":"b.1","pos":"4","server":"s"})",
        R"({"file":"b.1","pos":4,"server":"s","gtid":"x"})", R"({"file":"b.1","pos":4,"server":"s","anchor":[1]})",
        R"({"file":"b.1","pos":4.5,"server":"s"})", R"({"file":"b.1","pos":18446744073709551616,"server":"s"})"}) {
    EXPECT_THAT(cause_of([&] { BinlogPosition::decode(stored); }), testing::HasSubstr("not a MySQL binlog position"));
  }
}

TEST(BinlogPosition, TakesNothingFromAnEventThatItCouldNotStore) {
  BinlogOffset place;
  const std::string rotation = event_bytes(EventType::rotate, little_endian(4, 8) + "caf\xe9.000002");
  EXPECT_THAT(cause_of([&] { place.move_past(parse_event(rotation)); }), testing::HasSubstr("not UTF-8"));
  EXPECT_THAT(cause_of([] { logged_tag("a:b"); }), testing::HasSubstr("impossible tag"));
}

}  // namespace
}  // namespace millrace
