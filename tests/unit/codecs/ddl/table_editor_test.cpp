#include "codecs/ddl/stored_catalog.h"
#include "tests/unit/codecs/ddl/ddl_fixture.h"

namespace millrace {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Editing = DdlTest;

TEST_F(Editing, KnowsTypesByEveryName) {
  run("create table t (a serial, b bool, c middleint(4) zerofill, d fixed, e float(25), f real, g long, "
      "h long varbinary, i national char varying(3), j char byte, k text(64), l blob(255), m varchar(20000), "
      "n char(2) ascii, o datetime(3), p geometrycollection, q enum('a ', x'62', 0b1100011), r double precision(7,3))");
  EXPECT_EQ(columns(),
            "a bigint unsigned, b tinyint(1), c mediumint(4) unsigned zerofill, d decimal(10,0), e double, f double, "
            "g mediumtext, h mediumblob, i varchar(3) utf8mb3, j binary(1), k text, l tinyblob, m mediumtext, "
            "n char(2) latin1, o datetime(3), p geomcollection, q enum('a','b','c'), r double(7,3)");
}

TEST_F(Editing, FollowsTheSessionsModes) {
  session.sql_mode = static_cast<uint32_t>(SqlMode::real_as_float) | static_cast<uint32_t>(SqlMode::ansi_quotes);
  session.explicit_defaults_for_timestamp = false;
  session.default_utf8mb4_collation = 45;
  run(R"(create table "t" ("a" real, b timestamp, c timestamp null, e text charset utf8mb4))");
  EXPECT_EQ(columns(), "a float, b timestamp, c timestamp, e text");
  EXPECT_FALSE(find("t")->columns[1].nullable);
  EXPECT_TRUE(find("t")->columns[2].nullable);
  EXPECT_EQ(find("t")->columns[3].collation, "utf8mb4_general_ci");
}

TEST_F(Editing, InheritsAndConvertsCharacterSets) {
  run("drop database d");
  run("create database d");
  run("create table t (a text)");
  run("alter table t default charset gbk");
  run("alter table t add b text");
  EXPECT_EQ(columns(), "a text latin1, b text gbk");
  run("alter table t convert to character set utf8mb4");
  EXPECT_EQ(columns(), "a mediumtext, b mediumtext");
}

TEST_F(Editing, KnowsTheQuirksOfConvertTo) {
  run("create table t (a datetime, b mediumtext, c enum('x')) charset latin1");
  run("alter table t modify a mediumtext, modify b text, add z text, convert to charset utf8mb4");
  EXPECT_EQ(columns(), "a tinytext, b longtext, c enum('x'), z text");
  run("alter table t modify c enum('é')");
  write_rows("t");
  EXPECT_THAT(run("alter table t convert to charset latin1"), ElementsAre("ddl t!"));
  EXPECT_FALSE(find("t")->trusted);
}

TEST_F(Editing, DistrustsWhatInheritsAnUnknownDefault) {
  catalog.put_database("d", "");
  run("create table t1 (a text)");
  run("create table t2 (a text charset latin1, b int)");
  EXPECT_FALSE(find("t1")->trusted);
  EXPECT_TRUE(find("t2")->trusted);
}

TEST_F(Editing, AltersColumnsInTheServersOrder) {
  run("create table t (a int, b bigint, c date, primary key (a, c))");
  run("alter table t change a b int, change B a bigint first, add x bit after b, drop c, add (y year, z json)");
  EXPECT_EQ(columns(), "a bigint, b int, x bit(1), y year, z json");
  EXPECT_THAT(make_table({}, *find("t"))->key, ElementsAre(1));
}

TEST_F(Editing, KeyIsTheFirstUniqueOneOverWholeColumnsWithoutNulls) {
  run("create table t (a int unique, b text not null, c int not null, unique (b(5) desc), unique (c))");
  EXPECT_EQ(find("t")->key()->name, "c");
  run("drop index c on t");
  EXPECT_THAT(find("t")->key()->parts, ElementsAre(IndexPart{"b", 5, true}));
  run("alter table t drop constraint b");
  EXPECT_EQ(find("t")->key(), nullptr);
}

TEST_F(Editing, DoubtsOnlyLabelsThatTheServerPrinted) {
  run("create table t1 (a enum('?'))");
  run("CREATE TABLE `t2` (\n  `a` enum('?'),\n  `b` enum('?') CHARACTER SET latin1\n) START TRANSACTION");
  EXPECT_FALSE(find("t1")->has_labels_in_doubt());
  EXPECT_TRUE(find("t2")->columns[0].labels_in_doubt);
  EXPECT_FALSE(find("t2")->columns[1].labels_in_doubt);
}

TEST_F(Editing, FoldsNamesForAServerThatDoes) {
  dialect.lower_case_names = true;
  EXPECT_THAT(run("create table D.TÄ (Ö int)"), ElementsAre("ddl tä"));
  run("alter table tä rename column ö to É");
  EXPECT_EQ(columns("tä"), "É int");
}

TEST_F(Editing, ReadsMariadbsOwnSyntax) {
  dialect.mariadb = true;
  run("create or replace table t (a json, b uuid, c int as (1) persistent)");
  run("set statement x = 1 for alter online table t wait 5 add column if not exists a int, drop if exists z, "
      "modify if exists y int, drop column if exists c");
  EXPECT_EQ(columns(), "a longtext, b uuid");
}

TEST_F(Editing, FlagsChangesOfStoredValues) {
  const auto changes = [&](const std::string& column, const std::string& clause) {
    run("create table t (" + column + ")");
    write_rows("t");
    return run("alter table t " + clause) == std::vector<std::string>{"ddl t!"};
  };
  for (const char* clause : {"add b datetime default now()", "add b int auto_increment key", "add b int default (a)",
                             "modify a decimal(9,1)", "modify a double", "drop partition p, q", "import tablespace",
                             "exchange partition p with table u", "modify a decimal(9,2) as (1) stored"}) {
    EXPECT_TRUE(changes("a decimal(9,2)", clause)) << clause;
  }
  for (const char* clause : {"add b int default -1.5e-3", "add b json default (json_array())", "add b int as (a)",
                             "add b datetime on update now()", "modify a decimal(3,2) not null", "engine innodb",
                             "modify a varchar(20)", "add partition (partition p values less than (1))"}) {
    EXPECT_FALSE(changes("a decimal(9,2)", clause)) << clause;
  }
  EXPECT_TRUE(changes("a varchar(5)", "modify a char(5)"));
  EXPECT_TRUE(changes("a binary(4)", "modify a binary(5)"));
  EXPECT_TRUE(changes("a enum('x')", "modify a enum('X')"));
  EXPECT_FALSE(changes("a enum('x')", "modify a enum('y', 'x')"));
  session.sql_mode = 0;
  EXPECT_TRUE(changes("a bigint", "modify a int"));
  EXPECT_TRUE(changes("a int", "add primary key (a)"));
  EXPECT_TRUE(changes("a text", "convert to charset latin1"));
  EXPECT_FALSE(changes("a text charset latin1", "convert to charset utf8mb4"));
  EXPECT_FALSE(changes("a int unsigned", "modify a bigint"));
}

TEST_F(Editing, AQuotedSettingIsConvertedLikeAName) {
  session.client_collation = 255;
  run("CREATE TABLE t (a INT) ENGINE = 'My\xDD'");
  EXPECT_EQ(find("t")->engine, "my?");
}

TEST_F(Editing, NothingIsLostInAnEmptyTable) {
  run("create table t (a int)");
  EXPECT_THAT(run("alter table t add b datetime default now()"), ElementsAre("ddl t"));
}

TEST_F(Editing, SurvivesEveryTruncationOfAStatement) {
  const std::string create =
      "create table t2 (a enum(x'61', 'b') default _utf8 'b' references u (a) on delete set null, "
      "b int as ((a)) unique, constraint c foreign key (b) references u (b), key ((b + 1) desc)) charset latin1";
  const std::string alter = "alter table t add c text after a, change b e int first, rename index x to y, rename to u";
  int followed = 0;
  for (const std::string& sql : {create, alter}) {
    for (size_t size = 0; size <= sql.size(); ++size) {
      run("create table t (a int, b int)");
      try {
        followed += static_cast<int>(run(sql.substr(0, size)).size());
      } catch (const Failure& failure) {
        EXPECT_EQ(failure.fault(), Fault::blocked);
      }
    }
  }
  EXPECT_GT(followed, 2);
}

TEST_F(Editing, DeepNestingNeedsNoStack) {
  constexpr size_t depth = 100'000;
  run("create table t (a int default " + std::string(depth, '(') + '1' + std::string(depth, ')') + ", b int)");
  EXPECT_EQ(columns(), "a int, b int");
}

TEST_F(Editing, StoredFormKeepsEverythingAndChangesOnlyWhatChanged) {
  run("create table `t.\"` (a int(3) zerofill auto_increment invisible, b set('😀') collate latin1_bin, "
      "c time(2) default (curtime()), e int as (a + 1), primary key (a desc), "
      "foreign key (e) references x.y (z) on update set null) engine innodb");
  run("create table t2 like `t.\"`");
  Mark mark;
  mark.apply({.entries = take_catalog_changes(catalog)});
  Catalog restored(catalog.scope());
  restore_catalog(mark.entries, restored);
  EXPECT_EQ(*restored.find({"d", "t.\""}), *find("t.\""));
  EXPECT_EQ(*restored.find({"d", "t2"}), *find("t2"));
  EXPECT_EQ(restored.database("d"), "utf8mb4_0900_ai_ci");
  EXPECT_TRUE(take_catalog_changes(restored).empty());

  run("alter table t2 force");
  EXPECT_TRUE(take_catalog_changes(catalog).empty());
  run("drop table t2");
  EXPECT_EQ(take_catalog_changes(catalog), (EntryChanges{{R"(table:["d","t2"])", std::nullopt}}));
}

TEST_F(Editing, RefusesStoredFormsThatItDoesNotKnow) {
  const auto restoring = [&](const char* text) {
    return [=, this] { restore_catalog({{"database:d", text}}, catalog); };
  };
  EXPECT_THAT(restoring(R"({"v":2})"), testing::ThrowsMessage<Failure>(HasSubstr("another version")));
  EXPECT_THAT(restoring("{"), testing::ThrowsMessage<Failure>(HasSubstr("damaged")));
}

TEST_F(Editing, RefusesAStoredTableThatNoReleaseWrote) {
  for (const char* members : {R"("columns":[{"type":25}])", R"("columns":[{"length":1e30}])",
                              R"("indexes":[{"kind":5}])", R"("foreign_keys":[{"on_update":3}])"}) {
    const Entries entries{{R"(table:["d","t"])", std::string(R"({"v":1,)") + members + '}'}};
    EXPECT_THAT([&] { restore_catalog(entries, catalog); }, testing::ThrowsMessage<Failure>(HasSubstr("damaged")));
  }
}

TEST_F(Editing, RefusesSizesThatNoServerTakes) {
  for (const std::string type : {"time(7)", "datetime(256)", "decimal(9,256)", "binary(4000000000)", "float(999,1)"}) {
    EXPECT_THAT(refusal("create table t (c " + type + ')'), HasSubstr("impossible size"));
  }
}

}  // namespace
}  // namespace millrace
