#include "tests/unit/transforms/transform_fixture.h"
#include "transforms/json/json_path.h"

namespace millrace {
namespace {

using testing::HasSubstr;

class RouteTest : public TransformTest {
 protected:
  RouteTest() { run("CREATE TABLE t (id INT PRIMARY KEY, kind VARCHAR(9), price DECIMAL(6,2), doc JSON)"); }

  /// What a path gives for a record of the `json` format.
  std::string found(const std::string& path, const std::string& record) {
    use(R"(Route { rules = [{ columns { v = """)" + path + R"(""" } }] })", "Kafka { format = json }");
    const std::string text = document(record).at(0);
    const std::string opening = R"(insert d.topic {"v":)";
    return text.starts_with(opening) ? text.substr(opening.size(), text.size() - opening.size() - 1) : text;
  }

  bool matches(const std::string& condition, const std::string& row) {
    use("Route { unmatched = ignore, rules = [{ when { " + condition + " } }] }");
    return !rows("t", "", row).empty();
  }
};

TEST_F(RouteTest, FollowsEveryKindOfLeg) {
  const std::string record =
      R"({"a": {"b": [10, {"c": "x\n"}], "c": 1.50}, "a b": true, "n": 12345678901234567890123})";
  for (const auto& [path, value] :
       std::vector<std::pair<std::string, std::string>>{{"$.a.c", "1.50"},
                                                        {"$.n", "12345678901234567890123"},
                                                        {R"($."a b" )", "true"},
                                                        {R"($."\u0061".b[1].c)", R"("x\n")"},
                                                        {"$.a.b[ 0 ]", "10"},
                                                        {"$.a.b[2]", "null"},
                                                        {"$.a[0]", "null"},
                                                        {"$.a.b[*]", R"([10,{"c":"x\n"}])"},
                                                        {"$.a.*", R"([[10,{"c":"x\n"}],1.50])"},
                                                        {"$.**.c", R"(["x\n",1.50])"},
                                                        {"$**.n", "12345678901234567890123"},
                                                        {"$.a.b.**", R"([10,{"c":"x\n"},"x\n"])"},
                                                        {"$.**.b.**.**.c", R"("x\n")"},
                                                        {"$.data.a.c", "1.50"},
                                                        {"$.table", R"("topic")"}}) {
    EXPECT_EQ(found(path, record), value) << path;
  }
  EXPECT_EQ(found("$[1]", "[1,2]"), "2");
  EXPECT_EQ(found("$.data.id", R"({"data":{"id":4}})"), "4");
  EXPECT_EQ(found("$.table", R"({"table":"own"})"), R"("own")");
}

TEST_F(RouteTest, RefusesMalformedPaths) {
  for (const std::string_view path : {"", "a", "$.", "$..a", "$[", "$[-1]", "$[a]", "$.a b", R"($."a)", R"($."\q")"}) {
    EXPECT_THROW(JsonPath{path}, Failure) << path;
  }
}

TEST_F(RouteTest, RepeatedDescentsMatchAValueOnce) {
  std::string path = "$";
  std::string record = "7";
  for (int level = 0; level < 100; ++level) record.insert(0, R"({"a":)").append(level == 0 ? R"(,"z":5})" : "}");
  for (int leg = 0; leg < 25; ++leg) path += ".**.a";
  EXPECT_EQ(found(path + ".**.z", record), "5");
}

TEST_F(RouteTest, RefusesMatchesThatMultiplyARecord) {
  std::string record = '"' + std::string(100'000, 'x') + '"';
  for (int level = 0; level < 100; ++level) record.insert(0, "[").append("]");
  EXPECT_THAT(found("$.**", record), HasSubstr("32 times"));
}

TEST_F(RouteTest, ComparesNumbersTextsAndBooleans) {
  const std::string row = R"({"id":1,"kind":"07","price":12.50,"doc":{"on":true,"tags":["a","b"]}})";
  for (const char* condition :
       {R"("$.data.id" = 1.0)", R"("$.data.ID" = true)", R"("$.data.price" = 12.5)", R"("$.data.price" = 1.25e1)",
        R"("$.data.kind" = [x, "07"])", R"("$.data.doc.on" = true)", R"("$.data.doc.tags[*]" = b)",
        R"("$.data.doc.off" = null)", R"("$.type" = INSERT)",
        R"("$.data[0].id" = 1, "$.table" = t, "$.pkNames[0]" = id)"}) {
    EXPECT_TRUE(matches(condition, row)) << condition;
  }
  for (const char* condition : {R"("$.data.kind" = 7)", R"("$.data.price" = 12.51)", R"("$.data.id" = null)",
                                R"("$.data.none" = 1)", R"("$.data.id" = 1, "$.table" = u)"}) {
    EXPECT_FALSE(matches(condition, row)) << condition;
  }
}

TEST_F(RouteTest, AColumnKeepsItsTypeAndItsPlaceInTheKey) {
  use(R"(Route { rules = [{ from = "d.t", table = "e.u",
           columns { cost = "$.data.price", no = "$.data.id", n = "$.data.doc.n", place = "$.database" } }] })");
  EXPECT_EQ(rows("t", R"({"id":1,"price":2,"doc":{"n":3}})", R"({"id":1,"price":2,"doc":{"n":4}})"),
            Texts{R"(update e.u {"cost":2.00,"no":1,"n":3,"place":"d"} {"cost":2.00,"no":1,"n":4,"place":"d"})"});
  const TablePtr made = made_from("t");
  EXPECT_EQ(made->key, std::vector<uint32_t>{1});
  EXPECT_EQ(declared_type(made->definition->columns[0]), "decimal(6,2)");
  EXPECT_EQ(made->definition->key()->parts.at(0).column, "no");
  EXPECT_TRUE(made->columns[2].untyped);
  EXPECT_EQ(made->origin->name.dotted(), "d.t");
}

TEST_F(RouteTest, EachRowOfARecordIsSeenAlone) {
  use(R"(Route { rules = [{ when { "$.data.k" = a }, table = a, columns { id = "$.data.id", at = "$.extra.at" } },
                          { when { "$.table" = t }, table = b, columns { all = "$.data" } }] })",
      "Kafka {}");
  const std::string rest = R"("type":"INSERT","extra":{"at":5},"data":[{"id":"1","k":"a"},{"id":"2","k":"b"}]})";
  EXPECT_EQ(canal(R"({"database":"s","table":"t",)" + rest),
            (Texts{R"(insert s.a {"id":"1","at":5})", R"(insert s.b {"all":{"id":"2","k":"b"}})"}));
  EXPECT_THAT(canal(R"({"database":"s","table":"other",)" + rest), only("stop", "s.other: no rule"));
}

TEST_F(RouteTest, AQueuesStatementReachesOnlyTablesThatANameLeadsTo) {
  use(R"(Route { rules = [{ when { "$.data.k" = a }, table = a }, { when { "$.table" = t }, table = b }] })",
      "Kafka {}");
  EXPECT_EQ(canal(R"({"database":"s","table":"t","isDdl":true,"type":"ALTER","sql":"ALTER TABLE t ADD n INT"})"),
            Texts{"ddl s.b ALTER TABLE `s`.`b` ADD n INT"});
  EXPECT_EQ(canal(R"({"database":"s","table":"","isDdl":true,"type":"QUERY","sql":"CREATE DATABASE s"})"), Texts{});
}

TEST_F(RouteTest, AQueuesDropOfADatabaseGoesOnOrStopsWhereItConcernsTheSink) {
  const auto dropped = [&](const std::string& route) {
    use("Route { " + route + " }", "Kafka {}");
    return canal(R"({"database":"s","table":"","isDdl":true,"type":"QUERY","sql":"DROP DATABASE s"})");
  };
  for (const char* route : {R"(rules = [{ from = "s.t", table = u }])", R"(rules = [{ from = "s.t", table = s.u }])",
                            R"(unmatched = keep, rules = [{ from = "x.t", table = y.t }])"}) {
    EXPECT_EQ(dropped(route), Texts{"ddl s. DROP DATABASE s"}) << route;
  }
  for (const char* route :
       {R"(rules = [{ from = "s.t", table = y.t }])", R"(rules = [{ from = "sx?[.].*", table = y.t }])",
        R"(unmatched = keep, rules = [{ from = "s.t", table = y.t }])",
        R"(rules = [{ from = "s.t" }, { from = "x.u", table = s.u }])"}) {
    EXPECT_THAT(dropped(route), only("stop", "a record drops the database s")) << route;
  }
  for (const char* route : {R"(rules = [{ from = "x_[0-9]+[.]t", table = s.t }])",
                            R"(rules = [{ when { "$.database" = x }, table = y.t }])",
                            R"(shard_removals = ignore, rules = [{ from = "s.t", table = y.t }])"}) {
    EXPECT_EQ(dropped(route), Texts{}) << route;
  }
}

TEST_F(RouteTest, AnUpdateThatChangesItsTableMovesTheRow) {
  use(R"(Route { rules = [{ from = "d.t", when { "$.data.kind" = old }, table = archive }] })");
  const std::string rest = R"(,"price":null,"doc":null})";
  const std::string before = R"({"id":1,"kind":"new")" + rest;
  EXPECT_EQ(rows("t", before, R"({"kind":"old"})"),
            (Texts{"delete d.t " + before, R"(insert d.archive {"id":1,"kind":"old")" + rest}));
  EXPECT_THAT(rows("t", R"({"id":1})", R"({"kind":"old"})"), only("stop", "did not log the column kind"));
  EXPECT_EQ(statement("TRUNCATE t"), (Texts{"truncate d.archive TRUNCATE `d`.`archive`", "truncate d.t TRUNCATE t"}));
}

TEST_F(RouteTest, TellsWhichTablesAreShared) {
  const auto shared = [&](const std::string& rules) {
    use("Route { rules = [" + rules + "] }");
    return transformer->outlets_of(table("t")).at(0).shared;
  };
  for (const char* rules : {R"({ from = "d.t", table = e.u })", R"({ from = "d\\..*", table = "e.${table_name}" })",
                            R"({ table = "${database_name}_copy.x_${table_name}" })",
                            R"({ when { "$.database" = d, "$.table" = t }, table = e.u })",
                            R"({ from = "d.t", table = e.u }, { from = "d.v", table = e.w })"}) {
    EXPECT_FALSE(shared(rules)) << rules;
  }
  for (const char* rules :
       {R"({ from = "d.t.*", table = e.u })", R"({ from = "d.t|d.v", table = e.u })",
        R"({ table = "e.${table_name}" })", R"({ when { "$.table" = t }, table = e.u })",
        R"({ from = "d.t", table = e.u }, { from = "d.v", table = e.u })", R"({ from = "d.t", source_column = s })",
        R"({ from = "d.v", table = d.t }, { from = "d.t" })", R"({ from = "d.v.*", table = d.t })"}) {
    EXPECT_TRUE(shared(rules)) << rules;
  }
  use(R"(Route { rules = [{ from = "d.v", table = d.t }] })");
  EXPECT_THAT(findings({"t"}), only("fail", "sends another table there"));
}

TEST_F(RouteTest, OneShardRemovesNothingOfTheOthers) {
  const std::string rules = R"(rules = [{ from = "d\\.t\\d", table = all, source_column = shard }])";
  use("Route { " + rules + " }");
  EXPECT_THAT(statement("CREATE TABLE t1 (id INT PRIMARY KEY, u INT UNIQUE)"),
              only("ddl d.all CREATE TABLE IF NOT EXISTS", "(`u`,`shard`)"));
  EXPECT_EQ(list.changes.at(0).statement->effect, TableEffect::none);
  EXPECT_EQ(rows("t1", "", R"({"id":1,"u":2})"), Texts{R"(insert d.all {"id":1,"u":2,"shard":"d.t1"})"});
  EXPECT_EQ(made_from("t1")->key, (std::vector<uint32_t>{0, 2}));
  for (const char* sql : {"TRUNCATE t1", "ALTER TABLE t1 DROP u", "RENAME TABLE t1 TO t2", "DROP TABLE t2"}) {
    EXPECT_THAT(statement(sql), only("stop", "d.all may hold the rows of other tables")) << sql;
  }
  use("Route { shard_removals = ignore, " + rules + " }");
  run("CREATE TABLE t3 (id INT)");
  EXPECT_EQ(statement("TRUNCATE t3"), Texts{});
  EXPECT_EQ(statement("DROP TABLE t3, t"), Texts{"ddl d.t DROP TABLE `d`.`t`"});
}

TEST_F(RouteTest, StatementsNameTheRoutedTable) {
  use(R"(Route { rules = [{ from = "d\\..*", table = "e.${table_name}" }] })");
  EXPECT_EQ(statement("ALTER TABLE t ADD n INT"), Texts{"ddl e.t ALTER TABLE `e`.`t` ADD n INT"});
  EXPECT_THAT(statement("RENAME TABLE t TO t2"), testing::Each(HasSubstr("RENAME TABLE `e`.`t` TO `e`.`t2`")));
  EXPECT_EQ(list.changes.at(0).statement->successor.dotted(), "e.t2");
  EXPECT_EQ(statement("DROP DATABASE d"), Texts{"ddl e.t2 DROP TABLE `e`.`t2`"});
}

TEST_F(RouteTest, AColumnThatARuleReadsCannotVanish) {
  use(R"(Route { rules = [{ from = "d.t", columns { id = "$.data.id", sort = "$.data.kind" } }] })");
  EXPECT_EQ(statement("ALTER TABLE t DROP price"), Texts{});
  EXPECT_THAT(statement("ALTER TABLE t MODIFY kind VARCHAR(20)"), only("ddl", "`sort` `sort` varchar(20)"));
  EXPECT_THAT(statement("ALTER TABLE t RENAME COLUMN kind TO other"), only("unskippable", "no column kind"));
}

TEST_F(RouteTest, MistakesHaveTheirLine) {
  EXPECT_THAT(mistake("Route { rules = [{\n columns { a = \"data.a\" } }] }"),
              testing::StartsWith("4: in the path data.a"));
  EXPECT_THAT(mistake(R"(Route { rules = [{ from = "(" }] })"), testing::StartsWith("3: a pattern is malformed"));
  EXPECT_THAT(mistake(R"(Route { rules = [{ table = "a.b.c" }] })"), HasSubstr("not a table's name"));
  EXPECT_THAT(mistake("Route { rules = [{ table = " + std::string(1025, 'a') + " }] }"), HasSubstr("1024 bytes"));
  EXPECT_THAT(mistake(R"(Route { rules = [{ when { "$.a" = [] } }] })"), HasSubstr("empty list"));
  EXPECT_THAT(mistake(R"(Route { rules = [{ columns { a = "$.a" }, key = [b] }] })"), HasSubstr("'key' names b"));
  EXPECT_THAT(mistake("Rout {}"), HasSubstr("a transform is Route, Columns or Where"));
}

}  // namespace
}  // namespace millrace
