#include "tests/fuzz/support/server.h"

#include <fmt/core.h>

#include <algorithm>

#include "codecs/ddl/follower.h"
#include "codecs/text/table_charset.h"
#include "codecs/text/unicode.h"

namespace millrace {
namespace {

const Collation& known_collation(const auto& matches) {
  static const std::vector<Collation> known{
      {8, "latin1_swedish_ci", "latin1", 1, true}, {47, "latin1_bin", "latin1", 1},
      {11, "ascii_general_ci", "ascii", 1, true},  {12, "ujis_japanese_ci", "ujis", 3, true},
      {13, "sjis_japanese_ci", "sjis", 2, true},   {28, "gbk_chinese_ci", "gbk", 2, true},
      {35, "ucs2_general_ci", "ucs2", 2, true},    {33, "utf8mb3_general_ci", "utf8mb3", 3, true},
      {54, "utf16_general_ci", "utf16", 4, true},  {56, "utf16le_general_ci", "utf16le", 4, true},
      {60, "utf32_general_ci", "utf32", 4, true},  {248, "gb18030_chinese_ci", "gb18030", 4, true},
      {45, "utf8mb4_general_ci", "utf8mb4", 4},    {46, "utf8mb4_bin", "utf8mb4", 4},
      {63, "binary", "binary", 1, true},           {255, "utf8mb4_0900_ai_ci", "utf8mb4", 4, true}};
  const auto found = std::ranges::find_if(known, matches);
  if (found == known.end()) throw Failure(Fault::blocked, "unknown collation");
  return *found;
}

std::shared_ptr<const Charset> made_up_charset(uint32_t character_bytes) {
  auto table = std::make_shared<TableCharset>();
  for (int code = 0; code < 0x80; ++code) table->add(std::string(1, code), std::string(1, code));
  table->add("\x80", "€");
  if (character_bytes == 1) table->add("\xe9", "é");
  if (character_bytes >= 2) table->add("\x95\x5c", "表");
  if (character_bytes == 3) table->add("\x8f\xb0\xa1", "丂");
  if (character_bytes == 4) table->add("\x81\x30\x84\x36", "¥");
  return table;
}

}  // namespace

const Collation& FuzzCharsets::collation(uint32_t id) {
  return known_collation([&](const Collation& known) { return known.id == id; });
}

const Collation& FuzzCharsets::collation(std::string_view name) {
  return known_collation([&](const Collation& known) { return known.name == name; });
}

const Collation& FuzzCharsets::default_collation(std::string_view charset) {
  return known_collation([&](const Collation& known) { return known.is_default && known.charset == charset; });
}

std::shared_ptr<const Charset> FuzzCharsets::charset(std::string_view name) {
  static const std::array tables{made_up_charset(1), made_up_charset(2), made_up_charset(3), made_up_charset(4)};
  if (auto unicode = unicode_charset(name)) return unicode;
  return tables.at(default_collation(name).character_bytes - 1);
}

Dialect dialect_of(FuzzCharsets& charsets, bool mariadb, unsigned long version) {
  return {.charsets = &charsets,
          .mariadb = mariadb,
          .version = version,
          .stored_as = [](const auto& texts, const auto& /*charset*/) { return texts; },
          .in_utc = [](const std::string& time, const auto& /*zone*/) { return time; }};
}

Catalog empty_catalog() {
  Catalog catalog({.selects = [](const TableName& name) { return name.table != "other"; },
                   .names = [](const TableName& name) { return name.table == "t"; },
                   .covers = [](const std::string& /*database*/) { return true; }});
  catalog.put_database("d", "utf8mb4_0900_ai_ci");
  return catalog;
}

TablePtr table_with(std::string_view columns) {
  FuzzCharsets charsets;
  Catalog catalog = empty_catalog();
  follow_statement({.sql = fmt::format("CREATE TABLE t ({})", columns), .database = "d"}, dialect_of(charsets),
                   catalog);
  TablePtr table = catalog.table({"d", "t"});
  if (table->columns.empty()) throw Failure(Fault::blocked, "no columns");
  return table;
}

const TablePtr& table_of_every_type() {
  static const TablePtr table = table_with(
      "id INT PRIMARY KEY, a TINYINT, b SMALLINT UNSIGNED, c MEDIUMINT, d BIGINT, e BIGINT UNSIGNED, f YEAR, g BIT(1), "
      "h BIT(64), i DECIMAL(10,2), j DECIMAL(65,30), k FLOAT, l FLOAT(7,3), m DOUBLE, n CHAR(5), "
      "o VARCHAR(20) CHARSET latin1, p TEXT, q BINARY(4), r VARBINARY(9), s BLOB, t GEOMETRY, u VECTOR(3), "
      "v ENUM('2','b c'), w SET('a','b','c'), x JSON, y DATE, z TIME, tm TIME(6), dt DATETIME, du DATETIME(6), "
      "ts TIMESTAMP, tt TIMESTAMP(3)");
  return table;
}

}  // namespace millrace
