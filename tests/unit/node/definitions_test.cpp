#include <random>

#include "config/import/job_draft.h"
#include "connectors/job.h"
#include "model/file.h"
#include "tests/unit/node/definitions_fixture.h"

namespace millrace {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

TEST_F(DefinitionsTest, PrintsOneTidySpelling) {
  set_variable("JOB_HOST", "db");
  const JobDefinition job = apply(
      "\uFEFF"
      R"(
    brokers { bootstrap.servers = "k:9092" }
    sink { kafka = ${brokers} { topic = "cdc.${table_name}.${region}", kafka.config.linger.ms = 5 } }
    source { mysql-cdc {
      user = ${who}, table-name = "shop.a, shop.b", startup { mode = LATEST }, connect.timeout = 60000
      hostname = "${JOB_HOST}:3307", password = "hunter2"
    } }
    transform { Route { rules = [{ from = "shop\\.a", table = "x.y" }] } }
    env { read_limit { bytes_per_second = 1048576 }, checkpoint.interval = 500 })",
      {"who=cdc"});
  EXPECT_EQ(job.text, R"(env {
  job.name = "shop"
  read_limit.bytes_per_second = 1MiB
  checkpoint.interval = "500"
}

source {
  MySQL-CDC {
    hostname = ${JOB_HOST}":3307"
    username = "cdc"
    password = ${kept-secret}
    connect.timeout.ms = 1m
    table-names = ["shop.a", "shop.b"]
    startup.mode = latest
  }
}

transform {
  Route {
    rules = [
      { from = """shop\.a""", table = "x.y" }
    ]
  }
}

sink {
  Kafka {
    bootstrap.servers = "k:9092"
    kafka.config { linger.ms = "5" }
    topic = "cdc.${table_name}.${region}"
  }
}
)");
  const Json document = definitions_->document(job);
  EXPECT_EQ(document["source"]["options"]["hostname"], R"({"parts":[{"variable":"JOB_HOST"},":3307"]})"_json);
  EXPECT_EQ(document["source"]["options"]["password"], R"({"secret":"kept"})"_json);
  EXPECT_EQ(definitions_->load(job).source.settings.text("hostname"), "db:3307");
  EXPECT_EQ(definitions_->load(job).sinks[0].settings.text("topic"), "cdc.${table_name}.${region}");
  EXPECT_EQ(apply(job.text), job);
  EXPECT_EQ(send({{"document", document}}), job);
}

TEST_F(DefinitionsTest, EveryExampleAppliesAgainUnchanged) {
  start(R"(allow { env = ["*"], paths = ["files"] })", true);
  size_t examples = 0;
  for (const auto& file : std::filesystem::directory_iterator(MILLRACE_SOURCE_DIR "/config/examples")) {
    SCOPED_TRACE(file.path());
    const JobDefinition job = apply(read_text_file(file, 1 << 20));
    EXPECT_EQ(apply(job.text), job);
    EXPECT_EQ(send({{"document", definitions_->document(job)}}), job);
    ++examples;
  }
  EXPECT_GT(examples, 5);
}

TEST_F(DefinitionsTest, AnyTextStaysThatText) {
  const std::vector<std::string> pieces = {"$", "{", "}", "${", "\"", R"(""")", "\\", "\n", "\r",         "\t",
                                           " ", "é", "#", "//", ":",  "null",   "?",  "\1", "table_name", "JOB_X"};
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::string text = "x";
    for (size_t i = random() % 7; i > 0; --i) text += pieces[random() % pieces.size()];
    if (round % 2 == 0 && text.size() > 1) text.erase(0, 1);
    SCOPED_TRACE(text);
    const Json sink = {{"hostname", "t"},
                       {"username", "u"},
                       {"data_save_mode", "CUSTOM_PROCESSING"},
                       {"password", text},
                       {"custom_sql", "DO " + text}};
    const Json source = {{"hostname", "db"}, {"username", text}, {"database-names", {text}}};
    const JobDefinition job = send({{"document",
                                     {{"env", {{"job.name", "shop"}}},
                                      {"source", {{"plugin", "MySQL-CDC"}, {"options", source}}},
                                      {"sinks", {{{"plugin", "Jdbc"}, {"options", sink}}}}}}});
    const JobFile file = definitions_->load(job);
    ASSERT_EQ(file.source.settings.text("username"), text);
    ASSERT_EQ(file.source.settings.list("database-names"), std::vector{text});
    ASSERT_EQ(file.sinks[0].settings.text("password"), text);
    ASSERT_EQ(apply(job.text), job);
  }
}

TEST_F(DefinitionsTest, MapsKeepKeysThatSoundSpecial) {
  const JobDefinition job = apply(kafka_job("") + R"(transform {
    Route { rules = [{ when { "$.data.token" = null
      "$.data.a" = [1, 2] }, columns { variable = "$.data.v", secret = "$.data.s", "a b" = "$.data.c" } }] }
    Columns { rename { password = "pw", other = "o" } } })");
  EXPECT_EQ(job.sealed, "");
  EXPECT_EQ(send({{"document", definitions_->document(job)}}), job);
  const Settings rule = definitions_->load(job).transforms[0].settings.blocks("rules").at(0);
  EXPECT_EQ(rule.map("columns").at(0).key, "variable");
  EXPECT_THAT(rule.map("when").at(0).items, testing::IsEmpty());
  EXPECT_THAT(rule.map("when").at(1).items, testing::ElementsAre("1", "2"));
}

TEST_F(DefinitionsTest, VariablesAreReadWhenTheJobIsLoaded) {
  const JobDefinition job = apply(mysql_job(R"(port = 1, port = ${?JOB_PORT}, server-id = ${?JOB_ID}
    read.timeout = "${JOB_A:${JOB_B:9s}}", table-names = [shop.a, ${?JOB_TABLE}])"));
  const auto source = [&] { return definitions_->load(job).source.settings; };
  EXPECT_EQ(source().integer("port"), 1);
  EXPECT_FALSE(source().has("server-id"));
  EXPECT_EQ(source().integer("read.timeout"), 9000);
  EXPECT_EQ(source().list("table-names").size(), 1);
  set_variable("JOB_PORT", "2");
  set_variable("JOB_ID", "7");
  set_variable("JOB_B", "3s");
  set_variable("JOB_TABLE", "shop.${JOB_ID}");
  EXPECT_EQ(source().integer("port"), 2);
  EXPECT_EQ(source().text("server-id"), "7");
  EXPECT_EQ(source().integer("read.timeout"), 3000);
  EXPECT_EQ(source().list("table-names").at(1), "shop.${JOB_ID}");
  EXPECT_EQ(send({{"document", definitions_->document(job)}}), job);
  set_variable("JOB_PORT", "hunter2");
  EXPECT_THAT(refusal_of(source), AllOf(HasSubstr("'port' must be a whole number"), Not(HasSubstr("hunter2"))));
}

TEST_F(DefinitionsTest, ErrorsNameTheUsersOwnLine) {
  EXPECT_THAT(refusal(mysql_job("\n\nprot = 1")), StartsWith("shop.conf:5: 'prot' is not an option"));
  EXPECT_THAT(refusal(mysql_job("\ntable-pattern = \"(\"")), StartsWith("shop.conf:4: "));
  EXPECT_THAT(refusal(kafka_job("kafka.config {\n\nnonsense = 1 }")), StartsWith("shop.conf:5: nonsense in kafka"));
  EXPECT_THAT(refusal(mysql_job("port = ${JOB_NONE}")), StartsWith("shop.conf:3: 'port' needs ${JOB_NONE}, which has"));
  EXPECT_THAT(refusal(mysql_job(R"(server-id = "a}", server-id = ${?JOB_X})")), StartsWith("shop.conf:3: "));
}

TEST_F(DefinitionsTest, ErrorsNameADocumentsBlock) {
  const Json good = definitions_->document(apply(mysql_job("", "sink { Console {}, Console {} }")));
  const auto with = [&](const char* pointer, const Json& value) {
    Json document = good;
    document[Json::json_pointer(pointer)] = value;
    return document_refusal(document);
  };
  EXPECT_THAT(with("/sinks/1/options/format", "xml"), StartsWith("sink 2 (Console): 'format' must be"));
  EXPECT_THAT(with("/source/options/port", 0), StartsWith("source (MySQL-CDC): 'port' must be"));
  EXPECT_THAT(with("/source/options/username", std::string("a\0b", 3)), HasSubstr("the character zero"));
  EXPECT_THAT(with("/source/options/username", {{"variable", "a b"}}), HasSubstr("name is malformed"));
  EXPECT_THAT(with("/source/options/username", {{"secret", "hunter2"}}), Not(HasSubstr("hunter2")));
  EXPECT_THAT(with("/source/plugin", "Oracle"), HasSubstr("must be MySQL-CDC, "));
  EXPECT_THAT(with("/sink", Json::array()), HasSubstr("'sink' is no member"));
  EXPECT_THAT(with("/sinks", 1), HasSubstr("must be a list"));
  EXPECT_THAT(with("/env", Json::object()), HasSubstr("the job has no name"));
}

TEST_F(DefinitionsTest, NamesMayBeOfAnyScript) {
  const auto named = [&](const std::string& name) { return refusal(mysql_job("", "env.job.name = " + name)); };
  std::string longest;
  for (int i = 0; i < 64; ++i) longest += "订";
  for (const std::string& name : {longest, std::string("a b.c"), std::string("..."), std::string("<b>${x}")}) {
    EXPECT_EQ(named(hocon_text(name)), "accepted");
    EXPECT_EQ(definitions_->load(stored_.at(name)).name, name);
  }
  for (const std::string& name : std::vector<std::string>{longest + "x", "", ".", "..", "a/b", "a\\n", "\\u0085"}) {
    EXPECT_THAT(named('"' + name + '"'), StartsWith("shop.conf:5: a job's name must have 1 to 64"));
  }
  EXPECT_THAT(named("${JOB_NAME}"), HasSubstr("pass it with -i"));
}

TEST_F(DefinitionsTest, FiveThousandLongTableNamesFit) {
  const auto naming = [&](int count) {
    std::string names;
    for (int i = 0; i < count; ++i)
      names += std::string(64, 'd') + '.' + std::string(59, 't') + std::to_string(i) + ',';
    return refusal(mysql_job("database-names = null, table-names = [" + names + "]"));
  };
  EXPECT_EQ(naming(5000), "accepted");
  EXPECT_THAT(naming(8000), HasSubstr("larger than the 1020 KiB"));
}

TEST_F(DefinitionsTest, OnlyLimitsDifferWhenOnlyTheyDo) {
  const JobDefinition first = apply(mysql_job("password = a"));
  const std::string limit = "env.read_limit.rows_per_second = 5";
  EXPECT_TRUE(definitions_->same_but_for_limits(first, apply(mysql_job("password = a", limit))));
  EXPECT_FALSE(definitions_->same_but_for_limits(first, apply(mysql_job("password = b", limit))));
  EXPECT_FALSE(definitions_->same_but_for_limits(first, apply(mysql_job("password = a\nport = 1"))));
}

}  // namespace
}  // namespace millrace
