#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "codecs/binlog/cells.h"
#include "codecs/ddl/definition.h"
#include "codecs/formats/format_settings.h"
#include "codecs/formats/geometry_text.h"
#include "model/batch.h"
#include "tests/unit/codecs/bytes.h"

namespace millrace {
namespace {

using Json = nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

class PeerFormats : public testing::Test {
 protected:
  Cell bytes(CellKind kind, std::string_view text) {
    char* const room = arena.allocate<char>(text.size() + 1);
    Cell cell{};
    set_bytes(cell, kind, {room, text.copy(room, text.size())});
    return cell;
  }

  /// The record of an insert into a table of one column, `v`.
  Json record(ColumnDefinition column, const Cell& cell) {
    column.name = "v";
    const TablePtr table = make_table({"d", "t"}, {.columns = {column}});
    Buffer out;
    make_encoder(settings, Metadata::in_value)
        ->encode({.table = table.get(), .after = &cell, .operation = Operation::insert}, false, out);
    return Json::parse(out.view());
  }

  Json packed(std::string_view digits, uint8_t scale) {
    const Column column{.type = ColumnType::decimal, .length = 65, .scale = scale};
    return record({column}, bytes(CellKind::decimal, digits))["payload"]["after"]["v"];
  }

  Json default_of(const Column& type, std::string sql) {
    ColumnDefinition column{type};
    column.wording.default_value = std::move(sql);
    return record(column, {.kind = CellKind::null})["schema"]["fields"][0]["fields"][0]["default"];
  }

  FormatSettings settings{.format = Format::debezium_json};
  Arena arena;
};

TEST_F(PeerFormats, DecimalsTakeTheFewestBytesThatKeepTheirSign) {
  EXPECT_EQ(packed("0.00", 2), "AA==");
  EXPECT_EQ(packed("-0.01", 2), "/w==");
  EXPECT_EQ(packed("1.27", 2), "fw==");
  EXPECT_EQ(packed("1.28", 2), "AIA=");
  EXPECT_EQ(packed("-1.28", 2), "gA==");
  EXPECT_EQ(packed("-1.29", 2), "/38=");
  EXPECT_EQ(packed("12.3", 2), packed("1230", 0));
  EXPECT_EQ(packed("9223372036854775808", 0), "AIAAAAAAAAAA");
  EXPECT_EQ(packed("-9223372036854775808", 0), "gAAAAAAAAAA=");
  EXPECT_EQ(packed("18446744073709551616", 0), "AQAAAAAAAAAA");
  EXPECT_EQ(packed("-18446744073709551616", 0), "/wAAAAAAAAAA");
  EXPECT_THROW(packed(std::string(77, '9'), 0), Failure);
}

TEST_F(PeerFormats, SchemasHaveDefaultsInAnyNotation) {
  using enum ColumnType;
  EXPECT_EQ(default_of({.type = varying_text}, R"(_utf8mb4'it\'s')"), "it's");
  EXPECT_EQ(default_of({.type = varying_text}, "12"), "12");
  EXPECT_EQ(default_of({.type = integer}, "0x0102"), 258);
  EXPECT_EQ(default_of({.type = integer}, "+5"), 5);
  EXPECT_EQ(default_of({.type = float64}, "-1.5e3"), -1500);
  EXPECT_EQ(default_of({.type = fixed_bytes, .length = 3}, "X'FF'"), "/wAA");
  EXPECT_EQ(default_of({.type = date}, "DATE '1970-01-03'"), 2);
  EXPECT_EQ(default_of({.type = date}, "'0000-00-00'"), nullptr);
  EXPECT_EQ(default_of({.type = integer}, "(1 + 1)"), nullptr);
}

TEST_F(PeerFormats, CanalSpellsEachByteAsACodePoint) {
  settings.format = Format::canal_json;
  std::string all;
  std::string expected;
  for (int i = 0; i < 10'000; ++i) {
    const int byte = i % 256;
    all += static_cast<char>(byte);
    if (byte >= 0x80) expected += static_cast<char>(0xC0 + (byte / 64));
    expected += static_cast<char>(byte < 0x80 ? byte : 0x80 + (byte % 64));
  }
  EXPECT_EQ(record({{.type = ColumnType::long_bytes}}, bytes(CellKind::binary, all))["data"][0]["v"], expected);
}

TEST_F(PeerFormats, UntypedValuesAreStringsOnlyWhereAFormatNeedsThat) {
  const ColumnDefinition untyped{{.untyped = true}};
  const Cell array = bytes(CellKind::json_text, R"([1,"a"])");
  EXPECT_EQ(record(untyped, array)["payload"]["after"]["v"], R"([1,"a"])");
  settings.debezium.value.schemas = false;
  EXPECT_EQ(record(untyped, array)["after"]["v"], Json::array({1, "a"}));
  settings.format = Format::maxwell_json;
  EXPECT_EQ(record(untyped, array)["data"]["v"], Json::array({1, "a"}));
  settings.format = Format::canal_json;
  const Json canal = record(untyped, {.kind = CellKind::signed_integer, .integer = -1});
  EXPECT_EQ(canal["data"][0]["v"], "-1");
  EXPECT_EQ(canal["mysqlType"], nullptr);
}

TEST_F(PeerFormats, MaxwellCommitsWithTheLastRecordThatIsLeft) {
  const TablePtr table = make_table({"d", "t"}, {.columns = {{{.name = "v"}}}});
  const Cell row{.kind = CellKind::null};
  const LogNames names;
  Batch batch;
  batch.transactions = {{.first_ordinal = 1, .names = &names, .ends_here = true},
                        {.first_ordinal = 4, .names = &names, .ends_here = true},
                        {.first_ordinal = 5, .names = &names}};
  for (const uint64_t ordinal : {1, 2, 4, 5}) {
    batch.decoded.changes.push_back(
        {.table = table.get(), .before = &row, .after = &row, .ordinal = ordinal, .operation = Operation::update});
  }
  const auto encoder = make_encoder(Format::maxwell_json, Metadata::in_value);
  encoder->begin(batch);
  std::vector<bool> commits;
  const auto write = [&](Change change, Operation as, bool second_record) {
    change.operation = as;
    Buffer out;
    encoder->encode(change, second_record, out);
    commits.push_back(Json::parse(out.view()).contains("commit"));
  };
  const std::vector<Change>& changes = batch.decoded.changes;
  write(changes[0], Operation::update, false);
  write(changes[1], Operation::update, false);
  write(changes[2], Operation::remove, false);
  write(changes[2], Operation::insert, true);
  write(changes[3], Operation::update, false);
  EXPECT_THAT(commits, ElementsAre(false, true, false, true, false));
}

TEST(GeometryText, RefusesCutAndEndlessShapes) {
  const auto refusal = [](const std::string& wkb) {
    Buffer out;
    return cause_of([&] { append_wkt(wkb, out); });
  };
  const std::string collection = from_hex("01 07000000 01000000");
  const std::string line = collection + from_hex("01 02000000 01000000") + std::string(16, '\0');
  for (size_t size = 0; size < line.size(); ++size) EXPECT_THAT(refusal(line.substr(0, size)), HasSubstr("damaged"));
  EXPECT_THAT(refusal(line + "more"), HasSubstr("goes on after its end"));
  EXPECT_THAT(refusal(from_hex("01 04000000 01000000") + line.substr(collection.size())), HasSubstr("not one that"));
  std::string nested;
  for (int i = 0; i < 100'000; ++i) nested += collection;
  EXPECT_THAT(refusal(nested), HasSubstr("nested"));
}

TEST_F(PeerFormats, BitsBeyondTheirColumnAreNotCutOff) {
  const Column column{.type = ColumnType::bit, .length = 3};
  EXPECT_THAT(cause_of([&] { record({column}, {.kind = CellKind::unsigned_integer, .natural = 256}); }),
              HasSubstr("more bits than its column has"));
}

}  // namespace
}  // namespace millrace
