#include "codecs/ddl/schema_change.h"
#include "tests/unit/codecs/messages/reading.h"

namespace millrace {
namespace {

using testing::HasSubstr;

class Canal : public testing::Test {
 protected:
  /// How a value of that declared type is read, in the spelling of `change_json`.
  std::string value(const std::string& type, const std::string& json) {
    const std::string line = read_("{'data':[{'c':" + json + "}],'database':'d','isDdl':false,'mysqlType':{'c':'" +
                                   type + "'},'table':'t','type':'INSERT'}");
    constexpr std::string_view head = "insert d.t {'c':";
    return line.starts_with(head) ? line.substr(head.size(), line.size() - head.size() - 1) : line;
  }
  void set(const SpellingSettings& spelling) { read_ = Reading(make_canal_reader({}, spelling)); }

  Reading read_{make_canal_reader({}, {})};
};

TEST_F(Canal, PairsOldAndDataAndTellsTheTable) {
  EXPECT_EQ(read_("{'data':[{'id':'7','note':'gift'},{'id':'9','note':'b'},{'id':'3','note':'c'}],'database':'shop',"
                  "'es':1700000000000,'gtid':'','id':12,'isDdl':false,'mysqlType':{'id':'bigint(20) unsigned',"
                  "'note':'VARCHAR(40)'},'old':[{'note':null},{'id':'8'},null],'pkNames':['id'],'sql':'',"
                  "'sqlType':{'id':-5,'note':12},'table':'item','ts':1700000000412,'type':'UPDATE'}"),
            "update shop.item from {'id':7,'note':null} {'id':7,'note':'gift'}\n"
            "update shop.item from {'id':8,'note':'b'} {'id':9,'note':'b'}\n"
            "update shop.item from {'id':3,'note':'c'} {'id':3,'note':'c'}");
  EXPECT_FALSE(read_.may_be_statement());
  EXPECT_EQ(read_.list.changes[2].ordinal, 42U);
  EXPECT_EQ(read_.list.changes[2].commit_time, 1'700'000'000'000'000);
  EXPECT_THAT(read_.table().key, testing::ElementsAre(0));
  const TableDefinition& definition = *read_.table().definition;
  EXPECT_EQ(declared_type(definition.columns[0]), "bigint unsigned");
  EXPECT_EQ(declared_type(definition.columns[1]), "varchar(40)");
  EXPECT_EQ(definition.key()->parts[0].column, "id");
}

TEST_F(Canal, ReadsCanalsOwnSpelling) {
  EXPECT_EQ(value("blob", R"('\u0000\u00fe')"), "'AP4='");
  EXPECT_EQ(value("binary(3)", "'a'"), "'YQAA'");
  EXPECT_EQ(value("bigint unsigned", "'18446744073709551615'"), "18446744073709551615");
  EXPECT_EQ(value("decimal(10, 4)", "'-0.5000'"), "-0.5000");
  EXPECT_EQ(value("float", "'1.0E-4'"), value("float", "'0.0001'"));
  EXPECT_EQ(value("bit(3)", "'5'"), "5");
  EXPECT_EQ(value("enum(`2`,`1`)", "'2'"), "'1'");
  EXPECT_EQ(value("enum(`a`)", "'0'"), "''");
  EXPECT_EQ(value("set(`a`,`b`,`c`)", "'5'"), "['a','c']");
  EXPECT_EQ(value("json", R"('{\'a\': [1.10, 2]}')"), "{'a':[1.10,2]}");
  EXPECT_EQ(value("json", "''"), "null");
  EXPECT_EQ(value("time(6)", "'-838:59:58.999999'"), "'-838:59:58.999999'");
  EXPECT_EQ(value("datetime", "'2020-00-00 00:00:00'"), "'2020-00-00T00:00:00'");
  EXPECT_EQ(value("timestamp(2)", "'2023-11-14 22:13:20.25'"), "'2023-11-14T22:13:20.25Z'");
  EXPECT_EQ(value("year", "'0000'"), "0");
}

TEST_F(Canal, RefusesAWrongValueWithoutRepeatingIt) {
  for (const char* type : {"int", "int unsigned", "decimal(5,1)", "double", "bit(2)", "enum(`a`)", "set(`a`)", "json",
                           "date", "time", "datetime", "timestamp", "blob", "point"}) {
    const std::string outcome = value(type, "'secret€'");
    EXPECT_THAT(outcome, testing::StartsWith("refused: d.t, column `c`: the value is not ")) << type;
    EXPECT_THAT(outcome, testing::Not(HasSubstr("secret")));
  }
  EXPECT_THAT(value("int unsigned", "'-1'"), HasSubstr("refused"));
  EXPECT_THAT(value("int", "'1.5'"), HasSubstr("refused"));
  EXPECT_THAT(value("decimal(5,1)", "'1.25'"), HasSubstr("at most 1 digits"));
  EXPECT_THAT(value("enum(`a`)", "'2'"), HasSubstr("refused"));
  EXPECT_THAT(value("set(`a`)", "'2'"), HasSubstr("refused"));
  EXPECT_THAT(value("double", "'NaN'"), HasSubstr("refused"));
}

TEST_F(Canal, SettingsChangeWhatARecordDoesNotReveal) {
  set({.bytes = BytesSpelling::hex, .numbered_labels = false, .zone = absl::FixedTimeZone(8 * 3600)});
  EXPECT_EQ(value("blob", "'00fE'"), "'AP4='");
  EXPECT_THAT(value("blob", "'0fE'"), HasSubstr("not hexadecimal"));
  EXPECT_EQ(value("enum(`2`,`1`)", "'2'"), "'2'");
  EXPECT_EQ(value("set(`a`,`b`)", "'b,a'"), "['a','b']");
  EXPECT_EQ(value("timestamp", "'2024-01-01 07:00:00'"), "'2023-12-31T23:00:00Z'");
  EXPECT_EQ(value("timestamp", "'2023-11-14 22:13:20 +00:00'"), "'2023-11-14T22:13:20Z'");
  EXPECT_EQ(value("timestamp", "'0000-00-00 00:00:00'"), "'0000-00-00T00:00:00Z'");
  EXPECT_EQ(value("datetime", "'2024-01-01 07:00:00'"), "'2024-01-01T07:00:00'");

  absl::TimeZone berlin;
  ASSERT_TRUE(absl::LoadTimeZone("Europe/Berlin", &berlin));
  set({.zone = berlin});
  EXPECT_EQ(value("timestamp", "'2024-07-01 02:30:00'"), "'2024-07-01T00:30:00Z'");
  EXPECT_THAT(value("timestamp", "'2024-10-27 02:30:00'"), HasSubstr("twice, or never"));
}

TEST_F(Canal, TakesTiCdcTypesWithoutSizesInAnyOrder) {
  EXPECT_EQ(value("datetime", "'2020-01-02 03:04:05.678'"), "'2020-01-02T03:04:05.678000'");
  EXPECT_EQ(read_.table().definition, nullptr);
  EXPECT_EQ(value("varchar", "'abc'"), "'abc'");
  EXPECT_EQ(read_.table().definition, nullptr);
  value("enum", "'2'");
  EXPECT_EQ(read_.into("enum('2','1')"), "'1'");
  value("decimal", "'1.25'");
  EXPECT_EQ(read_.into("decimal(9,3)"), "1.250");

  const auto with_types = [&](const std::string& types) {
    EXPECT_EQ(read_("{'type':'DELETE','mysqlType':" + types + ",'data':[{'a':'1','b':'x'}],'old':[{'a':'1','b':'x'}]}"),
              "delete fall.back from {'a':1,'b':'x'}");
    return read_.table().shared_from_this();
  };
  EXPECT_EQ(with_types("{'b':'text','a':'int'}"), with_types("{'a':'int','b':'text'}"));
  EXPECT_EQ(read_("{'type':'TIDB_WATERMARK','isDdl':false,'data':null,'_tidb':{'watermarkTs':429918007904436226}}"),
            "");
  EXPECT_THAT(read_("{'type':'INSERT','data':[{'a':'1'}],'_tidb':{'onlyHandleKey':true}}"), HasSubstr("only the key"));
  EXPECT_THAT(read_("{'type':'INSERT','data':[{'a':'1'}],'_tidb':{'claimCheckLocation':'s3://x'}}"),
              HasSubstr("only the key"));
}

TEST_F(Canal, TakesFlinkAndSeaTunnel) {
  EXPECT_EQ(read_("{'data':{'b':'AP4=','n':12345678901234567890.50,'t':true},'type':'INSERT'}"),
            "insert fall.back {'b':'AP4=','n':12345678901234567890.50,'t':true}");
  EXPECT_EQ(read_.into("blob"), "'AP4='");
  EXPECT_EQ(read_("{'old':[{'id':1}],'data':null,'type':'DELETE','database':null,'table':'t','pkNames':['id']}"),
            "delete .t from {'id':1}");
  EXPECT_EQ(read_("{'old':[{'id':1,'gone':2}],'data':[{'id':1,'new':3}],'type':'UPDATE','table':'t'}"),
            "update .t from {'id':1,'new':3,'gone':2} {'id':1,'new':3,'gone':null}");
}

TEST_F(Canal, TakesOceanBaseAndDts) {
  EXPECT_EQ(read_("{'type':'INSERT','database':'d','table':'t','mysqlType':{'i':'int64','d':'decimal(9,2)','b':'blob',"
                  "'m':'bit(16)','e':'enum(`2`,`1`)','s':'timestamp(3)','w':'datetime'},'data':[{'i':5,'d':1.5E+3,"
                  "'b':'AP4=','m':'AQI=','e':'2','s':'1700000000.25','w':'2020-11-25 00:01:02 Asia/Shanghai'}]}"),
            "insert d.t {'i':5,'d':1500.00,'b':'AP4=','m':258,'e':'2','s':'2023-11-14T22:13:20.250Z',"
            "'w':'2020-11-25T00:01:02'}");
  const std::string without_numbers =
      "'type':'INSERT','table':'t','mysqlType':{'b':'blob'},'sqlType':{'b':2004},'data':[{'b':'AP4='}]}";
  EXPECT_EQ(read_("{" + without_numbers), "insert .t {'b':'AP4='}");
  EXPECT_EQ(read_("{'id':0," + without_numbers), "insert .t {'b':'QVA0PQ=='}");
  EXPECT_EQ(read_("{'type':'INIT','es':1700000000,'isDdl':false,'table':'t','data':[{'b':'\\u00fe'}]}"),
            "read .t {'b':'þ'}");
  EXPECT_EQ(read_.into("blob"), "'/g=='");
  EXPECT_EQ(read_.list.changes[0].commit_time, 1'700'000'000'000'000);
}

TEST_F(Canal, ReadsRecordsWithoutRows) {
  const std::string place = "{'data':null,'database':'d','table':'t',";
  EXPECT_EQ(read_(place + "'isDdl':false,'type':'ALTER','sql' : 'ALTER TABLE t ADD c INT'}"),
            "ddl d.t ALTER TABLE t ADD c INT");
  EXPECT_TRUE(read_.may_be_statement());
  EXPECT_EQ(read_.list.changes[0].statement->sql, "ALTER TABLE t ADD c INT");
  EXPECT_EQ(read_(place + "'isDdl':true,'type':'TRUNCATE','sql':'truncate t'}"), "truncate d.t");
  EXPECT_EQ(read_("{'database':'d','table':'','isDdl':true,'type':'QUERY','sql':'DROP DATABASE d'}"),
            "ddl d. DROP DATABASE d");
  EXPECT_EQ(read_(place + "'isDdl':false,'type':'QUERY','sql':'DELETE FROM t'}"), "");
  EXPECT_EQ(read_(place + "'type':'XACOMMIT'}"), "");
  EXPECT_EQ(read_(""), "");
  EXPECT_THAT(read_(place + "'type':'DELETE','sql':'DELETE FROM t'}"), HasSubstr("only in `sql`"));
  EXPECT_THAT(read_(place + "'type':'UPSERT'}"), HasSubstr("`type` is none"));
  EXPECT_THAT(read_("{'type':'INSERT','data':[{'a':1},7]}"), HasSubstr("not an object"));
  EXPECT_THAT(read_("{'type':'INSERT','table':7,'data':[{'a':1}]}"), HasSubstr("`table` is not a string"));
}

}  // namespace
}  // namespace millrace
