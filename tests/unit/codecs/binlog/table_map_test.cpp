#include "codecs/binlog/table_map.h"

#include <gmock/gmock.h>

#include "tests/unit/codecs/binlog/logged_columns.h"

namespace millrace {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// a YEAR, b INT UNSIGNED PRIMARY KEY, c CHAR(255), d VARBINARY(9), e ENUM('x', 'é') CHARSET ucs2, f DECIMAL(5, 2)
std::string sample(bool with_metadata = true) {
  const std::string optional =
      "01 01 c0   02 03 2d 01 3f   04 0c 0161 0162 0163 0164 0165 0166   0a 01 23   06 07 02 020078 0200e9   08 01 01"
      "63 02 ffff";
  return table_map_body("0d 03 fe 0f fe f6", "cefc 0900 f701 0502", with_metadata ? optional : "");
}

class TableMaps : public testing::Test {
 protected:
  std::string difference(const auto& edit, bool with_metadata = true) {
    Table table = *table_;
    edit(table.columns);
    return cause_of([&] { check_table_fits(table, parse_table_map(sample(with_metadata)), charsets_); });
  }

  UnicodeCatalog charsets_;
  TablePtr table_ = table_from_full_metadata(parse_table_map(sample()), charsets_);
};

TEST_F(TableMaps, FullMetadataDescribesTheTable) {
  using enum ColumnType;
  EXPECT_EQ(table_->name.dotted(), "d.t");
  EXPECT_THAT(table_->key, ElementsAre(1));
  EXPECT_THAT(table_->columns,
              ElementsAre(Column{"a", year}, Column{"b", integer, 0, 0, true},
                          Column{"c", fixed_text, 255, 0, false, true, "utf8mb4", "utf8mb4_general_ci"},
                          Column{"d", varying_bytes, 9},
                          Column{"e", enumeration, 0, 0, false, true, "ucs2", "ucs2_general_ci", {"x", "é"}},
                          Column{"f", decimal, 5, 2}));
  EXPECT_EQ(table_from_full_metadata(parse_table_map(sample(false)), charsets_), nullptr);
}

TEST_F(TableMaps, AnEnumWithoutLabelsIsDamage) {
  TableMap map = parse_table_map(sample());
  map.columns[4].labels.clear();
  EXPECT_THAT(cause_of([&] { table_from_full_metadata(map, charsets_); }), HasSubstr("without labels"));
}

TEST_F(TableMaps, NamesEachDifference) {
  EXPECT_EQ(difference([](auto&) {}), "");
  EXPECT_THAT(difference([](auto& columns) { columns.pop_back(); }), HasSubstr("d.t: the table has 6 columns"));
  EXPECT_THAT(difference([](auto& columns) { columns[0].name = "z"; }), HasSubstr("the name `a`"));
  EXPECT_THAT(difference([](auto& columns) { columns[1].is_unsigned = false; }), HasSubstr("`b` has UNSIGNED"));
  EXPECT_THAT(difference([](auto& columns) { columns[2].charset = "ucs2"; }), HasSubstr("character set utf8mb4"));
  EXPECT_THAT(difference([](auto& columns) { columns[3].type = ColumnType::varying_text; }), HasSubstr("VARBINARY"));
  EXPECT_THAT(difference([](auto& columns) { columns[4].labels[1] = "y"; }), HasSubstr("the label 'é'"));
}

TEST_F(TableMaps, ChecksTypesAndSizesWithoutOptionalMetadata) {
  EXPECT_EQ(difference([](auto&) {}, false), "");
  EXPECT_THAT(difference([](auto& columns) { columns[1].type = ColumnType::bigint; }, false), HasSubstr("type INT"));
  EXPECT_THAT(difference([](auto& columns) { columns[2].length = 9; }, false), HasSubstr("room for 1020 bytes"));
  EXPECT_THAT(difference([](auto& columns) { columns[4].labels.resize(256); }, false), HasSubstr("1-byte values"));
  EXPECT_THAT(difference([](auto& columns) { columns[5].scale = 1; }, false), HasSubstr("2 digits after the point"));
  EXPECT_THAT(difference([](auto& columns) { columns[5].length = 6; }, false), HasSubstr("5 digits"));
}

TEST_F(TableMaps, MariadbCountsGeometryAmongStrings) {
  const std::string body = table_map_body("ff fc", "04 02", "02 03 2d 00 3f");
  EXPECT_EQ(parse_table_map(body, ServerFamily::mariadb).columns[1].collation, 45);
}

TEST_F(TableMaps, ACompressedColumnStopsOnlyThoseWhoReadItsTable) {
  const TableMap map = parse_table_map(table_map_body("03 8d", "0a00"));
  EXPECT_THAT(cause_of([&] { check_table_fits(*table_, map, charsets_); }),
              HasSubstr("d.t: column 2 is a MariaDB COMPRESSED column"));
}

TEST_F(TableMaps, RefusesEveryTruncation) {
  const std::string body = sample(false);
  for (size_t size = 0; size < body.size(); ++size) {
    EXPECT_THAT(cause_of([&] { parse_table_map(body.substr(0, size)); }), HasSubstr("damaged")) << size;
  }
}

TEST_F(TableMaps, DamageGivesAFailureOrAKeyWithinTheTable) {
  std::mt19937 random(1);
  const std::string sound = sample();
  for (int i = 0; i < 20'000; ++i) {
    TablePtr table;
    cause_of([&] { table = table_from_full_metadata(parse_table_map(mutated(sound, random)), charsets_); });
    if (!table) continue;
    for (const uint32_t column : table->key) ASSERT_LT(column, table->columns.size());
  }
}

}  // namespace
}  // namespace millrace
