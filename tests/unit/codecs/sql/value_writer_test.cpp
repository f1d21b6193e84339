#include "codecs/sql/value_writer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "codecs/binlog/cells.h"
#include "codecs/sql/json_literal.h"
#include "model/failure.h"
#include "tests/unit/codecs/bytes.h"

namespace millrace {
namespace {

using testing::HasSubstr;
using enum ColumnType;

/// What an untyped value becomes in a column, or why it is refused.
std::string written(CellKind kind, std::string_view value, const Column& column) {
  Buffer padded;
  padded.append(value);
  Cell cell{};
  set_bytes(cell, kind, padded.view());
  const Column from{.untyped = true};
  ColumnDefinition to{column};
  to.name = "c";
  SqlText sql;
  try {
    ValueWriter(from, to).append(cell, sql);
  } catch (const Failure& failure) {
    return failure.cause();
  }
  return std::string(sql.text.view());
}

std::string from_text(std::string_view value, const Column& column) {
  return written(CellKind::text, value, column);
}

std::string from_number(std::string_view value, const Column& column) {
  return written(CellKind::decimal, value, column);
}

std::string document(std::string_view text) {
  Buffer sql;
  append_sql_json(text, sql);
  return std::string(sql.view());
}

TEST(ValueWriter, TextStaysText) {
  EXPECT_EQ(from_text(R"(a'\'';--\)", {.type = varying_text}), R"('a''\\'''';--\\')");
  EXPECT_EQ(from_number("5", {.type = varying_text}), "'5'");
  EXPECT_THAT(from_text("1); DROP TABLE t", {.type = integer}), HasSubstr("column `c`: the value is not an integer"));
  EXPECT_THAT(from_text("1+1", {.type = decimal}), HasSubstr("not a decimal number"));
}

TEST(ValueWriter, EqualNumbersAreSpelledAlike) {
  for (const char* number : {"1.50", "001.5", "15e-1", "0.015E+2"}) {
    EXPECT_EQ(from_text(number, {.type = decimal, .scale = 2}), "1.5");
  }
  EXPECT_EQ(from_number("-0.00", {.type = decimal}), "0");
  EXPECT_EQ(from_number("1e-3", {.type = decimal, .scale = 3}), "0.001");
  EXPECT_EQ(from_number("12e2", {.type = integer}), "1200");
  EXPECT_EQ(written(CellKind::json_text, "true", {.type = tinyint}), "1");
}

TEST(ValueWriter, RefusesWhatTheServerWouldAlterSilently) {
  EXPECT_THAT(from_number("1.5", {.type = integer}), HasSubstr("not an integer"));
  EXPECT_THAT(from_number("1.234", {.type = decimal, .scale = 2}), HasSubstr("at most 2 digits"));
  EXPECT_THAT(from_number("16777217", {.type = float32}), HasSubstr("more digits"));
  EXPECT_THAT(from_number("1e999999999", {.type = decimal}), HasSubstr("not a decimal number"));
  EXPECT_THAT(from_number("69", {.type = year}), HasSubstr("four digits"));
  EXPECT_THAT(from_text("a ", {.type = fixed_text}), HasSubstr("ends in a space"));
  EXPECT_THAT(from_text("2027-01-02 10:00:00.5", {.type = datetime}), HasSubstr("finer"));
  EXPECT_THAT(from_text("2027-01-02 10:00:00", {.type = date}), HasSubstr("time of day"));
  EXPECT_THAT(from_text("1", {.type = enumeration, .labels = {"a", "b"}}), HasSubstr("labels"));
}

TEST(ValueWriter, ReadsValuesAsChangeJsonSpellsThem) {
  EXPECT_EQ(from_number("0.1", {.type = float32}), "0.10000000149011612e0");
  EXPECT_EQ(from_text("YQ==", {.type = fixed_bytes, .length = 2}), std::string("_binary'a\0'", 11));
  EXPECT_EQ(from_text("2", {.type = enumeration, .labels = {"2", "1"}}), "1");
  EXPECT_EQ(written(CellKind::json_text, R"(["c","a"])", {.type = set, .labels = {"a", "b", "c"}}), "5");
  EXPECT_EQ(from_text("2027-01-02T10:00:00.120Z", {.type = timestamp, .scale = 2}), "'2027-01-02 10:00:00.12'");
  EXPECT_EQ(from_text("2027-01-02T01:00:00+08:00", {.type = timestamp}), "'2027-01-01 17:00:00'");
  EXPECT_EQ(from_text("0000-00-00T00:00:00", {.type = datetime}), "'0000-00-00 00:00:00'");
  EXPECT_EQ(from_text("-838:59:58.5", {.type = time, .scale = 1}), "'-838:59:58.5'");
  EXPECT_EQ(from_text("{}", {.type = json}), R"('"{}"')");
}

TEST(JsonLiteral, BuildsOnlyDocumentsThatTextWouldChange) {
  EXPECT_EQ(document(R"({"3.10":[1,2.5,1.0,"1e99"]})"), R"('{"3.10":[1,2.5,1.0,"1e99"]}')");
  EXPECT_EQ(document("995177670.5203319"), "CAST(995177670.5203319e0 AS JSON)");
  EXPECT_EQ(
      document(R"({"a": [3.10, null]})"),
      R"(CAST(JSON_OBJECT(JSON_UNQUOTE('"a"'),JSON_ARRAY(CAST('3.10' AS DECIMAL(3,2)),CAST('null' AS JSON))) AS JSON))");
}

TEST(ValueWriter, AnInfiniteNumberBecomesNoOther) {
  const Column from{.type = float64};
  for (const Cell& cell :
       {Cell{.kind = CellKind::float32, .float32 = HUGE_VALF}, Cell{.kind = CellKind::float64, .float64 = -HUGE_VAL},
        Cell{.kind = CellKind::float64, .float64 = NAN}}) {
    for (const ColumnType type : {float32, float64, decimal, varying_text}) {
      const ColumnDefinition to{{.type = type}};
      SqlText sql;
      EXPECT_THAT(cause_of([&] { ValueWriter(from, to).append(cell, sql); }), HasSubstr("infinite number or NaN"));
    }
  }
}

TEST(ValueWriter, ASetHasOnlyItsOwnMembersHoweverManyLabelsARecordLists) {
  Column from{.type = set, .labels = std::vector<std::string>(64, "a")};
  from.labels.emplace_back("beyond");
  const ColumnDefinition to{{.type = varying_text}};
  SqlText sql;
  ValueWriter(from, to).append({.kind = CellKind::set, .natural = 1}, sql);
  EXPECT_EQ(sql.text.view(), "'a'");
}

}  // namespace
}  // namespace millrace
