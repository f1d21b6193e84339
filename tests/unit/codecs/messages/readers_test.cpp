#include <nlohmann/json.hpp>
#include <random>
#include <thread>

#include "codecs/messages/json_document.h"
#include "tests/unit/codecs/messages/reading.h"

namespace millrace {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string envelope(const std::string& op, const std::string& before, const std::string& after) {
  return "{'before':" + before + ",'after':" + after + ",'source':{'db':'d','table':'t','ts_ms':7},'op':'" + op + "'}";
}

std::string with_schema(const std::string& field, const std::string& value) {
  return "{'schema':{'type':'struct','fields':[{'field':'after','type':'struct','fields':[{'field':'c'," + field +
         "}]}]},'payload':" + envelope("c", "null", "{'c':" + value + "}") + "}";
}

std::string debezium_into(std::string_view type, const std::string& value, const SpellingSettings& set = {}) {
  Reading read(make_debezium_reader({}, set));
  read(envelope("c", "null", "{'c':" + value + "}"));
  return read.into(type);
}

TEST(Debezium, ReadsEveryKindOfRecord) {
  Reading read(make_debezium_reader({}, {}));
  EXPECT_EQ(read(envelope("u", "{'a':1,'id':7}", "{'a':2,'id':7}"), "{'id':7}"),
            "update d.t from {'a':1,'id':7} {'a':2,'id':7}");
  EXPECT_THAT(read.table().key, ElementsAre(1));
  EXPECT_EQ(read.list.changes[0].commit_time, 7000);
  EXPECT_EQ(read(envelope("u", "null", "{'a':2,'id':7}"), "{'schema':{},'payload':{'id':7}}"),
            "update d.t from {'id':7} {'a':2,'id':7}");
  EXPECT_EQ(read(envelope("d", "null", "null"), "{'id':7}"), "delete d.t from {'id':7}");
  EXPECT_EQ(read(envelope("r", "null", "{'id':7}")), "read d.t {'id':7}");
  EXPECT_FALSE(read.may_be_statement());
  EXPECT_EQ(read(envelope("t", "null", "null")), "truncate d.t");
  for (const char* idle : {"", "{'schema':null,'payload':null}", "{'ts_ms':1}", "{'status':'END','event_count':2}",
                           "{'source':{'snapshot':'true'},'databaseName':'d','ddl':'DROP DATABASE IF EXISTS d'}"}) {
    EXPECT_EQ(read(idle), "");
  }
  EXPECT_EQ(read("{'source':{'snapshot':'false','table':'t,u'},'databaseName':'d','ddl':'RENAME TABLE t TO u'}"),
            "ddl d.t RENAME TABLE t TO u");
  EXPECT_THAT(read("{'id':7}"), HasSubstr("no `op`"));
  EXPECT_THAT(read(envelope("c", "null", "null")), HasSubstr("no `after`"));
  EXPECT_THAT(read(envelope("c", "null", "{'a':1}"), "{'id'"), HasSubstr("the record's key: malformed JSON"));
}

TEST(Debezium, TypesColumnsByTheSchema) {
  Reading read(make_debezium_reader({}, {}));
  const auto value = [&](const std::string& name, const std::string& json, const std::string& parameters = "null") {
    const std::string line = read(with_schema("'name':'" + name + "','parameters':" + parameters, json));
    return line.substr(16, line.size() - 17);
  };
  const std::string decimal = "org.apache.kafka.connect.data.Decimal";
  EXPECT_EQ(value(decimal, "'BNI='", "{'scale':'2'}"), "12.34");
  EXPECT_EQ(value(decimal, "'/wA='", "{'scale':'4'}"), "-0.0256");
  EXPECT_EQ(value(decimal, "'AA=='", "{'scale':'1'}"), "0.0");
  EXPECT_EQ(value(decimal, "1E-7", "{'scale':'8'}"), "0.00000010");
  EXPECT_EQ(value("io.debezium.data.Bits", "'AgE='", "{'length':'9'}"), "258");
  EXPECT_EQ(value("io.debezium.time.Date", "-1"), "'1969-12-31'");
  EXPECT_EQ(value("io.debezium.time.Timestamp", "-1"), "'1969-12-31T23:59:59.999'");
  EXPECT_EQ(value("io.debezium.time.NanoTimestamp", "1000"), "'1970-01-01T00:00:00.000001'");
  EXPECT_EQ(value("io.debezium.time.IsoTime", "'22:13:20.5Z'"), "'22:13:20.500000'");
  EXPECT_EQ(value("io.debezium.time.ZonedTimestamp", "'1970-01-01T00:00:00Z'"), "'0000-00-00T00:00:00.000000Z'");
  EXPECT_EQ(value("io.debezium.data.EnumSet", "'a,c'", "{'allowed':'a,b,c'}"), "['a','c']");
  EXPECT_EQ(value("io.debezium.data.FloatVector", "[1.0]"), "'AACAPw=='");
  EXPECT_EQ(value("io.debezium.data.geometry.Geometry", "{'wkb':'AQI=','srid':3}"), "'AwAAAAEC'");

  read(with_schema("'type':'int64'", "-1"));
  EXPECT_EQ(read.into("bigint unsigned"), "18446744073709551615");
  EXPECT_EQ(read.into("bigint"), "-1");
  EXPECT_THAT(read.into("datetime"), HasSubstr("refused"));
  read(with_schema("'type':'string'", "'1234'"));
  EXPECT_EQ(read.into("decimal(9,1)"), "1234.0");
  EXPECT_THAT(read.into("blob"), HasSubstr("calls the value a string"));
}

TEST(Debezium, WithoutSchemasGoesByTheTargetAndTheSettings) {
  EXPECT_EQ(debezium_into("decimal(9,2)", "'BNI='", {.same_scales = true}), "12.34");
  EXPECT_THAT(debezium_into("decimal(9,2)", "'BNI='"), HasSubstr("does not tell the value's scale"));
  EXPECT_THAT(debezium_into("datetime(6)", "1700000000123"), HasSubstr("does not tell the value's scale"));
  EXPECT_EQ(debezium_into("datetime(6)", "1", {.same_scales = true}), "'1970-01-01T00:00:00.000001'");
  EXPECT_EQ(debezium_into("decimal(9,2)", "'1234'", {.packed_decimals = false}), "1234.00");
  EXPECT_EQ(debezium_into("decimal(9,0)", "'1234'", {.packed_decimals = true, .same_scales = true}), "-2658824");
  EXPECT_THAT(debezium_into("decimal(9,0)", "'1234'"), HasSubstr("in digits or in base64"));
  EXPECT_EQ(debezium_into("date", "19675"), "'2023-11-14'");
  // 1970-01-02 in microseconds, and 1972-09-27 in milliseconds.
  EXPECT_THAT(debezium_into("datetime", "86400000000"), HasSubstr("does not tell the value's scale"));
  EXPECT_EQ(debezium_into("datetime", "0"), "'1970-01-01T00:00:00'");
  EXPECT_EQ(debezium_into("datetime(3)", "1700000000123", {.same_scales = true}), "'2023-11-14T22:13:20.123'");
  EXPECT_EQ(debezium_into("datetime(4)", "1700000000123400"), "'2023-11-14T22:13:20.1234'");
  EXPECT_EQ(debezium_into("datetime(4)", "1700000000123", {.time_unit = TimeUnit::milliseconds}),
            "'2023-11-14T22:13:20.1230'");
  EXPECT_THAT(debezium_into("datetime", "1700000000123400"), HasSubstr("refused"));
  EXPECT_EQ(debezium_into("time", "-1000000"), "'-00:00:01'");
  EXPECT_EQ(debezium_into("bit(1)", "true"), "1");
  EXPECT_EQ(debezium_into("json", R"('[1, \'a\']')"), "[1,'a']");
  EXPECT_EQ(debezium_into("bigint unsigned", "'AP//////////'", {.packed_unsigned = true}), "18446744073709551615");
  EXPECT_EQ(debezium_into("blob", "'-_8='", {.bytes = BytesSpelling::base64_url}), "'+/8='");
}

TEST(Maxwell, ReadsEveryKindOfRecord) {
  Reading read(make_maxwell_reader({}, {}));
  const std::string place = "{'database':'d','table':'t','ts':1700000000,";
  EXPECT_EQ(read(place + "'type':'update','data':{'q':3,'Id':7},'old':{'q':null}}", "{'table':'t','pk.id':7}"),
            "update d.t from {'q':null,'Id':7} {'q':3,'Id':7}");
  EXPECT_THAT(read.table().key, ElementsAre(1));
  EXPECT_EQ(read.list.changes[0].commit_time, 1'700'000'000'000'000);
  EXPECT_EQ(read(place + "'type':'delete','data':{'q':3},'primary_key_columns':['q']}"), "delete d.t from {'q':3}");
  EXPECT_THAT(read.table().key, ElementsAre(0));
  EXPECT_EQ(read(place + "'type':'bootstrap-start','data':{}}"), "");
  EXPECT_EQ(read(place + "'type':'table-drop','sql':'DROP TABLE t'}"), "ddl d.t DROP TABLE t");
  EXPECT_EQ(read(place + "'type':'bootstrap-insert','data':{'p':'POINT (1 2)'}}"), "read d.t {'p':'POINT (1 2)'}");
  EXPECT_EQ(read.into("point"), "'AAAAAAEBAAAAAAAAAAAA8D8AAAAAAAAAQA=='");
  read(place + "'type':'insert','data':{'p':'POLYGON ((1 2, 3)'}}");
  EXPECT_THAT(read.into("geometry"), HasSubstr("refused"));
}

TEST(PlainJson, ReadsBareWrappedAndForeignRecords) {
  Reading read(make_json_reader({}, {}));
  EXPECT_EQ(read("{'a': {'b': [1, 2]}, 'n': -0, 'k\\u0065y': 'x\\ty'}\r\n"),
            "insert fall.back {'a':{'b':[1,2]},'n':-0,'key':'x\\ty'}");
  EXPECT_EQ(read.list.changes[0].commit_time, 5);
  EXPECT_EQ(read("[1,2]"), "insert fall.back {}");
  EXPECT_EQ(read.list.changes[0].message->value, "[1,2]");
  EXPECT_EQ(read("{'metadata':{'operation':'delete','database':'d','table':'t'},'row':{'a':1}}"),
            "delete d.t from {'a':1}");
  EXPECT_EQ(read("{'metadata':{'operation':'ddl','database':'d','table':'t','sql':'X'},'row':null}"), "ddl d.t X");
  EXPECT_THAT(read("{'a':1,'a':2}"), HasSubstr("twice"));
  read.facts = {.operation = "truncate", .database = "d", .table = "t"};
  EXPECT_EQ(read("{}"), "truncate d.t");
}

TEST(PlainJson, ASchemaChoosesAndTypesColumns) {
  RowSettings rows{.table = {"d", "t"}, .columns = {.whole = true}, .key = {"id"}};
  declare_mysql_column("id", "int", nullptr, rows.columns);
  declare_mysql_column("at", "datetime(6)", nullptr, rows.columns);
  Reading read(make_json_reader(rows, {}));
  EXPECT_EQ(read("{'other':1,'at':'2020-01-02T03:04+01:00','id':'4'}"),
            "insert d.t {'id':4,'at':'2020-01-02T02:04:00.000000'}");
  EXPECT_THAT(read.table().key, ElementsAre(0));
  EXPECT_NE(read.table().definition, nullptr);
}

TEST(Records, PastALimitAreRefused) {
  Reading read(make_json_reader({}, {}));
  const auto nested = [](size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_EQ(read(nested(most_json_depth)), "insert fall.back {}");
  EXPECT_THAT(read(nested(most_json_depth + 1)), HasSubstr("limit of 128 levels"));
  EXPECT_THAT(read(nested(1'000'000)), HasSubstr("limit of 128 levels"));

  std::string wide = "{'c':'int'";
  for (size_t i = 1; i < most_columns; ++i) wide += ",'c" + std::to_string(i) + "':'int'";
  EXPECT_THAT(read(wide + ",'more':1}"), HasSubstr("limit of 4096 columns"));
  std::string rows = "{}";
  for (int i = 0; i < 5000; ++i) rows += ",{}";
  EXPECT_THAT(Reading(make_canal_reader({}, {}))("{'type':'INSERT','mysqlType':" + wide + "},'data':[" + rows + "]}"),
              HasSubstr("too many rows"));
}

TEST(Records, ShareTablesAmongThreadsAndLetGoOfOldOnes) {
  const DecoderPtr decoder = make_json_reader({}, {});
  Reading kept(decoder);
  Reading read(decoder);
  kept("{'a':1}");
  std::jthread([&] { read("{'a':2}"); }).join();
  EXPECT_EQ(&read.table(), &kept.table());

  read("{'b':1}");
  const std::weak_ptr<const Table> dropped = read.table().weak_from_this();
  for (int i = 0; i < 200; ++i) read.decode("{\"" + std::string(100'000, 'c') + std::to_string(i) + "\":1}");
  EXPECT_TRUE(dropped.expired());
  EXPECT_EQ(kept.table().columns[0].name, "a");
}

TEST(Records, ThatLackABracketAreRefused) {
  Reading read(make_json_reader({}, {}));
  for (const char* text : {"[[[[]]", R"({"a":{"b":{"c":null}})", R"({"a":[[1]})"})
    EXPECT_THROW(read.decode(text), Failure) << text;
}

TEST(Records, ThatAreCutOrMutatedAreReadOnlyIfTheyAreJson) {
  const std::string row = R"({'c':'1.5','j':[{'k':[true,null]},-1.5e3,'\u00e9\n'],'e':{}})";
  const std::vector<std::pair<DecoderPtr, std::string>> samples{
      {make_canal_reader({}, {}), "{'data':[" + row + "],'mysqlType':{'c':'decimal(3,1)'},'type':'UPDATE','old':[{}]}"},
      {make_debezium_reader({}, {}), with_schema("'type':'bytes'", "'AQI=','r':" + row)},
      {make_maxwell_reader({}, {}), "{'type':'update','ts':1,'data':" + row + ",'old':{'c':1}}"},
      {make_change_json_reader({}, {}),
       "{'operation':'insert','ts':'2027-01-02T10:00:00.123456Z','after':" + row + "}"},
      {make_json_reader({}, {}), row}};
  std::mt19937 random(6);
  constexpr std::string_view letters = "{}[]\":,\\ 0-.etn\xC3\x01";
  for (const auto& [decoder, sample] : samples) {
    Reading read(decoder);
    const std::string whole = as_json(sample);
    ASSERT_EQ(read.decode(whole).size(), 1U);
    for (size_t size = 1; size < whole.size(); ++size) {
      EXPECT_THAT(read(whole.substr(0, size)), HasSubstr("refused")) << whole.substr(0, size);
    }
    for (int i = 0; i < 3000; ++i) {
      std::string text = whole;
      for (auto edits = 1 + (random() % 3); edits > 0; --edits) {
        text.replace(random() % text.size(), random() % 3, random() % 2, letters[random() % letters.size()]);
      }
      const std::string outcome = read(text);
      if (!nlohmann::json::accept(text)) {
        ASSERT_THAT(outcome, HasSubstr("refused")) << text;
      } else {
        ASSERT_THAT(outcome, testing::Not(HasSubstr("malformed"))) << text;
      }
    }
  }
}

}  // namespace
}  // namespace millrace
