#include "codecs/result/result_plan.h"

#include <gmock/gmock.h>

#include <optional>

#include "codecs/formats/json_row.h"
#include "codecs/result/printed_values.h"
#include "tests/unit/codecs/binlog/logged_columns.h"

namespace millrace {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using enum ColumnType;
using Fields = std::vector<std::optional<std::string>>;

/// A table `d.t` of these columns, named `c` unless they have a name, and rows to decode.
class Result {
 public:
  explicit Result(std::vector<Column> columns) : plan_(table_of(std::move(columns)), charsets_) {}

  Result& add(const Fields& fields) {
    std::vector<const char*> values;
    std::vector<unsigned long> lengths;
    for (const auto& field : fields) {
      values.push_back(field ? field->data() : nullptr);
      lengths.push_back(field ? field->size() : 0);
    }
    ResultPlan::append_row(values, lengths.data(), rows_);
    ++count_;
    return *this;
  }

  std::vector<std::string> json(uint32_t skip = 0) { return json_of(rows_.view(), count_, skip); }
  std::vector<std::string> json_of_last() { return json_of(plan_.last_row(rows_.view()), 1, 0); }
  [[nodiscard]] const ResultPlan& plan() const { return plan_; }
  [[nodiscard]] size_t weight() const { return plan_.weight(rows_.size(), count_); }

 private:
  static TablePtr table_of(std::vector<Column> columns) {
    auto table = std::make_shared<Table>();
    table->name = {"d", "t"};
    table->columns = std::move(columns);
    for (Column& column : table->columns) {
      if (column.name.empty()) column.name = "c";
    }
    return table;
  }

  std::vector<std::string> json_of(std::string_view bytes, uint32_t count, uint32_t skip) {
    const Buffer held = padded(bytes);
    ChangeList decoded;
    plan_.decode({.count = count, .skip = skip, .first_ordinal = 7}, held.view(), decoded);
    std::vector<std::string> rows;
    for (const Change& change : decoded.changes) {
      EXPECT_EQ(change.operation, Operation::read);
      EXPECT_EQ(change.before, nullptr);
      EXPECT_EQ(change.ordinal, 7 + rows.size());
      Buffer text;
      JsonRowWriter(*change.table).append(change.after, text);
      rows.emplace_back(text.view());
    }
    return rows;
  }

  UnicodeCatalog charsets_;
  ResultPlan plan_;
  Buffer rows_;
  uint32_t count_ = 0;
};

struct Sample {
  Column column;
  std::string printed;
  std::string json;
};

TEST(ResultPlan, SpellsEveryType) {
  const std::vector<Sample> samples{
      {{.type = bigint}, "-9223372036854775808", "-9223372036854775808"},
      {{.type = bigint, .is_unsigned = true}, std::string(200, '0') + "18446744073709551615", "18446744073709551615"},
      {{.type = year}, "0000", "0"},
      {{.type = bit}, "258", "258"},
      {{.type = decimal}, "000000.50", "0.50"},
      {{.type = decimal}, "000", "0"},
      {{.type = decimal}, "-0.07", "-0.07"},
      {{.type = float32}, "-109951164416", "-0.1"},
      {{.type = float32}, "=1.0000000200408773e20", "1e20"},
      {{.type = float64}, "-0", "-0.0"},
      {{.type = float64}, "5e-324", "5e-324"},
      {{.type = varying_text, .charset = "ucs2"}, from_hex("00e9"), R"("é")"},
      {{.type = long_text, .charset = "utf8mb4"}, "", R"("")"},
      {{.type = fixed_bytes}, from_hex("ab000000"), R"("qwAAAA==")"},
      {{.type = json}, R"({"a b": [1.0, "\\", " \" "]})", R"({"a b":[1.0,"\\"," \" "]})"},
      {{.type = json}, "", "null"},
      {{.type = json}, "[\"\x1f\\n\\\"\\u0001\", 1]", R"(["\u001f\n\"\u0001",1])"},
      {{.type = json}, "{\"\xff\": [\"a\xed\xb0\x80\", \"\xdc\\u0000\"]}", R"({"?":["a?","base64:type253:3AA="]})"},
      {{.type = json, .charset = "utf8mb4"}, "[\n 1.50,\t18446744073709551616 ]", "[1.50,18446744073709551616]"},
      {{.type = json, .charset = "ucs2"}, from_hex("0031"), "1"},
      {{.type = json, .charset = "utf8mb4"}, "[1.]", R"("[1.]")"},
      {{.type = json, .charset = "utf8mb4"}, "", R"("")"},
      {{.type = enumeration, .labels = {"2", "a"}}, "2", R"("a")"},
      {{.type = enumeration, .labels = {"a"}}, "0", R"("")"},
      {{.type = set, .labels = std::vector<std::string>(64, "m")}, "9223372036854775809", R"(["m","m"])"},
      {{.type = date}, "2021-02-31", R"("2021-02-31")"},
      {{.type = ColumnType::time, .scale = 1}, "-00:00:00.3", R"("-00:00:00.3")"},
      {{.type = ColumnType::time, .scale = 6}, "-838:59:58.999999", R"("-838:59:58.999999")"},
      {{.type = datetime, .scale = 3}, "9999-12-31 23:59:58.012", R"("9999-12-31T23:59:58.012")"},
      {{.type = timestamp}, "0000-00-00 00:00:00", R"("0000-00-00T00:00:00Z")"},
  };
  for (const Sample& sample : samples) {
    EXPECT_THAT(Result({sample.column}).add({sample.printed}).add({std::nullopt}).json(),
                ElementsAre(R"({"c":)" + sample.json + '}', R"({"c":null})"));
  }
}

TEST(ResultPlan, RefusesWhatDoesNotFitTheColumn) {
  const std::vector<std::pair<Column, std::string>> misfits{
      {{.type = integer}, ""},
      {{.type = integer}, "-"},
      {{.type = integer}, "1.5"},
      {{.type = integer}, "1\xb1"},
      {{.type = bigint}, "9223372036854775808"},
      {{.type = bigint, .is_unsigned = true}, "18446744073709551616"},
      {{.type = bigint, .is_unsigned = true}, "-1"},
      {{.type = decimal}, "a"},
      {{.type = decimal}, ""},
      {{.type = decimal}, "-"},
      {{.type = decimal}, "1-1"},
      {{.type = decimal}, "1.2.3"},
      {{.type = decimal}, "1."},
      {{.type = decimal}, "-01"},
      {{.type = float64}, "1x"},
      {{.type = float64}, "nan"},
      {{.type = float32}, "=nan"},
      {{.type = float32}, "=3.5e38"},
      {{.type = date}, "2021-13-01"},
      {{.type = date}, "2021/12/01"},
      {{.type = datetime}, "2021-12-01"},
      {{.type = datetime}, "2021-12-01 10:00:00.1234567"},
      {{.type = datetime, .scale = 2}, "2021-12-01 10:00:00.123"},
      {{.type = ColumnType::time}, "10:00"},
      {{.type = ColumnType::time}, "-00:00:00.3"},
      {{.type = enumeration, .labels = {"a"}}, "2"},
      {{.type = set, .labels = {"a", "?"}, .labels_in_doubt = true}, "2"},
  };
  for (const auto& misfit : misfits) {
    const std::string cause = cause_of([&] { Result({misfit.first}).add({misfit.second}).json(); });
    EXPECT_THAT(cause, HasSubstr("d.t, column `c`: ")) << misfit.second;
  }
}

TEST(ResultPlan, ParsesIntegersOfEveryLength) {
  std::mt19937_64 random(1);
  for (unsigned i = 0; i < 6400; ++i) {
    const uint64_t natural = random() >> (i % 64);
    const auto whole = static_cast<int64_t>(random()) >> (i % 64);
    ASSERT_EQ(parse_unsigned(padded(std::to_string(natural)).view()), natural);
    ASSERT_EQ(parse_signed(padded(std::to_string(whole)).view()), whole);
  }
}

TEST(ResultPlan, NamesEveryColumn) {
  const Result result({{.name = "a`b"}, {.name = "f", .type = float64}, {.name = "s", .type = set}});
  EXPECT_EQ(result.plan().select_list(), "`a``b`,`f`*1e0,CAST(`s` AS UNSIGNED)");
}

TEST(ResultPlan, FindsRowsAmongOthers) {
  Result result({{.name = "a"}, {.name = "b", .type = long_bytes}});
  EXPECT_THAT(result.add({"1", std::nullopt}).json_of_last(), ElementsAre(R"({"a":1,"b":null})"));
  EXPECT_THAT(result.add({"2", "x"}).add({std::nullopt, ""}).json_of_last(), ElementsAre(R"({"a":null,"b":""})"));
  EXPECT_THAT(result.json(1), ElementsAre(R"({"a":2,"b":"eA=="})", R"({"a":null,"b":""})"));
}

TEST(ResultPlan, WeighsTheLabelsThatNumbersStandFor) {
  Result result({{.type = set, .labels = std::vector<std::string>(8, std::string(255, 'm'))}});
  const size_t size = result.add({"255"}).json().front().size();
  EXPECT_GT(result.weight(), size);
}

}  // namespace
}  // namespace millrace
