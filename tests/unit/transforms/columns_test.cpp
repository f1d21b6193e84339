#include "codecs/ddl/rewriter.h"
#include "state/digest.h"
#include "tests/unit/transforms/transform_fixture.h"

namespace millrace {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* hiding =
    R"(Columns { tables = "d.t", drop = [card], mask = [PHONE], hash = [email], rename { qty = quantity } })";

class ColumnsTest : public TransformTest {
 protected:
  ColumnsTest() {
    run("CREATE TABLE t (id INT PRIMARY KEY, card TEXT, phone ENUM('555') DEFAULT '555', email VARCHAR(20), qty INT,"
        " UNIQUE KEY by_email (email(5)), UNIQUE KEY by_phone (phone), CHECK (qty > 0), CHECK (email <> 'a@b'))");
    use(hiding);
  }

  Texts queued(const std::string& sql) {
    return canal(R"({"database":"d","table":"t","isDdl":true,"type":"ALTER","sql":")" + sql + "\"}");
  }
};

TEST_F(ColumnsTest, EditsBothImages) {
  const std::string kept = R"(,"email":")" + digest("a@b") + R"(","quantity":)";
  EXPECT_EQ(rows("t", R"({"id":1,"card":"4","phone":"555","email":"a@b","qty":2})",
                 R"({"id":1,"card":"4","phone":null,"email":"a@b","qty":3})"),
            Texts{R"(update d.t {"id":1,"phone":"****")" + kept + R"(2} {"id":1,"phone":null)" + kept + "3}"});
  EXPECT_EQ(rows("t", R"({"id":1})", ""), Texts{R"(delete d.t {"id":1})"});
}

TEST_F(ColumnsTest, AHashIsOfTheSaltAndTheValueAsRecordsSpellIt) {
  run("CREATE TABLE t2 (id BIGINT PRIMARY KEY, at DATETIME(3), b VARBINARY(4), j JSON, s SET('x','y'))");
  const std::string row = R"({"id":-7,"at":"2027-01-02T10:00:00.120","b":"AP4=","j":"q\"","s":["y"]})";
  const std::string hashed = R"({"id":")" + digest("pepper-7") + R"(","at":")" +
                             digest("pepper2027-01-02T10:00:00.120") + R"(","b":")" + digest("pepperAP4=") +
                             R"(","j":")" + digest("pepperq\"") + R"(","s":")" + digest(R"(pepper["y"])") + "\"}";
  use("Columns { hash = [id, at, b, j, s], salt = pepper }");
  EXPECT_EQ(rows("t2", "", row), Texts{"insert d.t2 " + hashed});
  EXPECT_EQ(document(row), Texts{"insert d.topic " + hashed});
}

TEST_F(ColumnsTest, TheDefinitionFitsAndHoldsNoHiddenValue) {
  const std::string text = create_statement(*made_from("t"));
  for (const char* part : {"`email` char(64)", "`by_email` (`email`)", "`quantity` > 0"})
    EXPECT_THAT(text, HasSubstr(part));
  for (const char* part : {"555", "a@b", "card", "by_phone", "qty"}) EXPECT_THAT(text, Not(HasSubstr(part)));
}

TEST_F(ColumnsTest, TellsWhichColumnsAreCopied) {
  EXPECT_THAT(transformer->outlets_of(table("t")).at(0).sources, testing::Contains(Outlet::computed));
  use(R"(Columns { drop = [card], rename { qty = n } }, Route { rules = [{ from = "d.t", table = u }] })");
  const Outlet outlet = transformer->outlets_of(table("t")).at(0);
  EXPECT_EQ(outlet.sources, (std::vector<uint32_t>{0, 2, 3, 4}));
}

TEST_F(ColumnsTest, ThePrecheckFindsSlipsAndKeys) {
  EXPECT_EQ(findings({"t"}), Texts{});
  use("Columns { mask = [phnoe] }");
  EXPECT_THAT(findings({"t"}), only("fail", "no column phnoe"));
  EXPECT_THAT(findings({"t"}, Evidence::known_before), only("warn", "no column phnoe"));
  use("Columns { mask = [phnoe], optional = [phnoe] }");
  EXPECT_EQ(findings({"t"}), Texts{});
  use(R"(Columns { tables = "d.tt", mask = [phone] })");
  EXPECT_THAT(findings({"t"}), only("fail", "d.tt matches no table"));
  use("Columns { mask = [id] }");
  EXPECT_THAT(findings({"t"}), only("fail", "the key needs the column id"));
  use("Columns { rename { qty = ID } }");
  EXPECT_THAT(findings({"t"}), only("fail", "two columns"));
  run("ALTER TABLE t ADD lowered TEXT AS (lower(email))");
  use(hiding);
  EXPECT_THAT(findings({"t"}), only("fail", "lowered is generated from email"));
}

TEST_F(ColumnsTest, StatementsAreDerivedAnew) {
  EXPECT_EQ(statement("ALTER TABLE t MODIFY card BLOB"), Texts{});
  EXPECT_EQ(statement("ALTER TABLE t MODIFY phone VARCHAR(9) DEFAULT '556'"), Texts{});
  EXPECT_EQ(statement("ALTER TABLE t ADD n INT AFTER card, DROP INDEX by_phone"),
            Texts{"ddl d.t ALTER TABLE `d`.`t` ADD COLUMN `n` int AFTER `id`"});
  EXPECT_THAT(statement("ALTER TABLE t MODIFY qty BIGINT"), only("ddl", "`quantity` `quantity` bigint"));
  EXPECT_EQ(list.changes.at(0).statement->origins, (Texts{"id", "n", "phone", "email", "quantity"}));
  EXPECT_EQ(statement("ALTER TABLE t DROP card"), Texts{});
  EXPECT_EQ(statement("CREATE TABLE t9 (a INT)"), Texts{"ddl d.t9 CREATE TABLE t9 (a INT)"});
}

TEST_F(ColumnsTest, ANewNameCannotUncoverAColumn) {
  EXPECT_THAT(statement("CREATE TABLE t5 LIKE t"), only("stop", "d.t5.card is not hidden"));
  EXPECT_THAT(statement("ALTER TABLE t CHANGE phone mobile TEXT"), only("unskippable", "becomes d.t.mobile"));
  EXPECT_THAT(statement("RENAME TABLE t TO t2"), only("unskippable", "becomes d.t2.card"));
  use("Columns { mask = [mobile, cell], optional = [cell] }");
  EXPECT_THAT(statement("ALTER TABLE t2 RENAME COLUMN mobile TO cell"), only("ddl", "`mobile` `cell` varchar(4)"));
  run("CREATE TABLE _t2_gho LIKE t2");
  run("ALTER TABLE _t2_gho RENAME COLUMN cell TO line");
  EXPECT_THAT(statement("RENAME TABLE t2 TO _t2_del, _t2_gho TO t2"), only("unskippable", "becomes d.t2.line"));
}

TEST_F(ColumnsTest, ARouteBeforeItIsFollowedToo) {
  use(R"(Route { rules = [{ from = "d.t", table = u }] }, Columns { tables = "d.u", mask = [phone] })");
  EXPECT_THAT(statement("RENAME TABLE t TO t2"), only("unskippable", "becomes d.t2.phone"));
}

TEST_F(ColumnsTest, AQueuesStatementsAreEditedClauseByClause) {
  use(hiding, "Kafka {}");
  EXPECT_EQ(queued("ALTER TABLE t MODIFY card BLOB, ALGORITHM=COPY"), Texts{});
  EXPECT_EQ(queued("ALTER TABLE d.t MODIFY qty DECIMAL(9,2) AFTER card, ALTER phone SET DEFAULT '5', ADD KEY (qty)"),
            Texts{"ddl d.t ALTER TABLE d.t MODIFY `quantity` DECIMAL(9,2), ADD KEY (`quantity`)"});
  EXPECT_EQ(queued("CREATE TABLE t (email TEXT DEFAULT ('a@b'), card INT, phone ENUM('5'), qty INT, KEY (card),"
                   " PRIMARY KEY (email(9))) ENGINE=InnoDB /*!50100 PARTITION BY KEY (card) */"),
            Texts{"ddl d.t CREATE TABLE t (`email` char(64), `phone` varchar(4), `quantity` INT,"
                  " PRIMARY KEY (email(64))) ENGINE=InnoDB"});
  EXPECT_EQ(queued("ALTER TABLE t ADD COLUMN IF NOT EXISTS phone INT DEFAULT 5, DROP email"),
            Texts{"ddl d.t ALTER TABLE t ADD COLUMN `phone` varchar(4), DROP email"});
  EXPECT_EQ(queued("CREATE INDEX i ON t (card(4))"), Texts{});
  EXPECT_THAT(queued("ALTER TABLE t ADD g TEXT AS (lower(email))"), only("stop", "cannot be carried over"));
  EXPECT_THAT(queued("ALTER TABLE t CHANGE email mail TEXT"), only("unskippable", "becomes d.t.mail"));
}

TEST_F(ColumnsTest, AQueuesRowMustHaveTheHiddenColumns) {
  use(R"(Columns { tables = "d.topic", mask = [phone] })", "Kafka { format = json }");
  EXPECT_EQ(document(R"({"Phone":1,"phone":2})"), Texts{R"(insert d.topic {"Phone":"****","phone":"****"})"});
  EXPECT_THAT(document(R"({"mobile":1})"), only("stop", "no column phone"));
  use("Columns { mask = [phnoe] }", "Kafka { format = json }");
  EXPECT_THAT(document(R"({"phone":1})"), only("stop", "no column phnoe"));
}

TEST_F(ColumnsTest, ALaterRouteSeesNoRecordInClear) {
  const std::string record = R"({"database":"d","table":"t","type":"UPDATE","copy":"556",
                                 "data":[{"id":"1","phone":"556"}],"old":[{"phone":"555"}]})";
  use(R"(Columns { mask = [phone] }, Route { rules = [{ columns { all = "$", deep = "$.**", was = "$.type" } }] })",
      "Kafka {}");
  EXPECT_THAT(canal(record), only("update", R"("was":"UPDATE")"));
  EXPECT_THAT(spelled(list.changes.at(0)), Not(testing::ContainsRegex("\"55[56]\"")));
  use(R"(Columns { mask = [phone] }, Route { rules = [{ columns { c = "$.copy" } }] })", "Kafka {}");
  EXPECT_THAT(canal(record), only("stop", "which a Columns has hidden"));
}

TEST_F(ColumnsTest, ARowThatAnEarlierStepRejectsIsConcealedOrWithheld) {
  use(R"(Where { check = "this.qty > 0" }, Columns { mask = [phone] })");
  EXPECT_THAT(rows("t", "", R"({"id":1,"phone":"555","qty":null})"), only("stop", "Where"));
  ASSERT_TRUE(transformer->conceal(original, list));
  EXPECT_EQ(spelled(original), R"(insert d.t {"id":1,"phone":"****","qty":null})");
  use(R"(Route { unmatched = stop, rules = [{ from = "d.u" }] }, Columns { mask = [phone] })");
  EXPECT_THAT(rows("t", "", R"({"id":1,"phone":"555"})"), only("stop", "no rule"));
  EXPECT_FALSE(transformer->conceal(original, list));
}

TEST_F(ColumnsTest, AForeignKeyStaysOnlyWhereItHolds) {
  run("CREATE TABLE t2 (id INT PRIMARY KEY, ref INT, FOREIGN KEY (ref) REFERENCES t (id) ON DELETE CASCADE)");
  sinks_cascade = true;
  use(R"(Columns { hash = [id, ref], rename { id = no } }, Route { rules = [{ from = "d.t", table = u }] })");
  EXPECT_THAT(create_statement(*made_from("t2")), HasSubstr("`u` (`no`) ON DELETE CASCADE"));
  for (const char* breaking : {"Columns { hash = [id] }", R"(Where { tables = "d.t", check = "this.id > 1" })"}) {
    sinks_cascade = true;
    use(breaking);
    EXPECT_THAT(findings({"t", "t2"}).back(), testing::ContainsRegex("fail: .*breaks the foreign key"));
    sinks_cascade = false;
    use(breaking);
    EXPECT_TRUE(made_from("t2")->definition->foreign_keys.empty());
  }
}

TEST_F(ColumnsTest, MistakesHaveTheirLine) {
  EXPECT_THAT(mistake("Columns { mask = [a]\n hash = [A] }"), testing::StartsWith("4: the column A is hidden twice"));
  EXPECT_THAT(mistake("Columns { tables = x }"), HasSubstr("names no column"));
  EXPECT_THAT(mistake("Columns { mask = [a], salt = s }"), HasSubstr("'salt' needs 'hash'"));
}

}  // namespace
}  // namespace millrace
