#include "connectors/job.h"
#include "node/definitions/data_sources.h"
#include "tests/unit/node/definitions_fixture.h"

namespace millrace {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class SecretsTest : public DefinitionsTest {
 protected:
  static std::string jaas(const std::string& password) {
    return R"(kafka.config.sasl.jaas.config = "ScramLoginModule required username=\"u\" password=\"")" + password +
           R"("\";")";
  }
  static std::string vitess_job(const std::string& options) {
    return "source { Vitess-CDC { hostname = v, keyspace = k\n" + options + "\n} }";
  }

  /// Jobs with `secret` in each place that can have one.
  static std::vector<std::string> hiding_places(const std::string& secret) {
    return {
        mysql_job("password = " + secret),
        mysql_job("password = ${own}", "own = " + secret),
        mysql_job(R"(url = "mysql://u:")" + secret + R"("@db/shop")"),
        mysql_job(R"(base-url = "jdbc:mysql://u:")" + secret + R"("@"${JOB_HOST}"/")"),
        R"(source { mysql_cdc { tables = [t], dsn = "u:")" + secret + R"("@tcp(db)/shop" } })",
        mysql_job("", "transform { Columns { hash = [c], salt = " + secret + " } }"),
        mysql_job("", "sink { Jdbc { hostname = t, user = u, password = " + secret + " } }"),
        mysql_job("", R"(sink { Http { url = "https://u:")" + secret + R"("@h/in" } })"),
        mysql_job("", R"(sink { Http { url = "https://h/in?k=")" + secret + " } }"),
        mysql_job("", R"(sink { Http { url = "https://h/in", bearer_token = )" + secret + " } }"),
        mysql_job("", R"(sink { Http { url = "https://h/in", headers.X-Key = )" + secret + " } }"),
        kafka_job(jaas(secret)),
        kafka_job("kafka.config { sasl.username = u, sasl.password = " + secret + " }"),
        kafka_job("kafka.config.ssl.keystore.key = " + secret),
        kafka_job("kafka.config.ssl.truststore.password = " + secret),
        kafka_job("kafka.config.sasl.oauthbearer.config = " + secret),
        kafka_job("kafka.config.sasl.oauthbearer.client.secret = " + secret),
        kafka_job(R"(kafka.config.sasl.oauthbearer.token.endpoint.url = "https://idp/?k=")" + secret),
        vitess_job("username = u, debezium { database.password = " + secret + " }"),
        vitess_job(R"(grpc.headers = "authorization:Bearer ")" + secret),
        vitess_job(R"(metalake_url = "http://")" + secret + R"("@lake/")"),
    };
  }

  std::string password_of(const JobDefinition& job) { return definitions_->load(job).source.settings.text("password"); }
};

TEST_F(SecretsTest, AreSealedWhereverTheyHide) {
  set_variable("JOB_HOST", "db");
  for (const char* secret : {"\"hunter2\"", "${given}", "\"${JOB_UNSET:hunter2}\"", "\"hunter2\"${JOB_HOST}"}) {
    for (const std::string& text : hiding_places(secret)) {
      SCOPED_TRACE(text);
      stored_.clear();
      const JobDefinition job = apply(text, {"given=hunter2"});
      const Json document = definitions_->document(job);
      EXPECT_THAT(job.text + job.sealed + document.dump(), Not(HasSubstr("hunter2")));
      EXPECT_THAT(job.sealed, StartsWith("1:"));
      EXPECT_EQ(apply(text, {"given=hunter2"}), job);
      EXPECT_EQ(apply(job.text), job);
      EXPECT_EQ(send({{"document", document}}), job);
    }
  }
}

TEST_F(SecretsTest, AClusterTakesOnlyReferencesAndNeedNotResolveThem) {
  const JobDefinition sealed = apply(mysql_job("password = hunter2"));
  start("", true);
  EXPECT_THAT(refusal_of([&] { password_of(sealed); }), HasSubstr("'password' has a literal secret, and a cluster"));
  for (const std::string& text : hiding_places("\"hunter2\"")) {
    EXPECT_THAT(refusal(text), AllOf(StartsWith("shop.conf:"), HasSubstr("write ${NAME}"), Not(HasSubstr("hunter2"))));
  }
  for (const std::string& text : hiding_places("${PASSWORD}")) {
    const JobDefinition job = apply(text);
    EXPECT_EQ(job.sealed, "");
    EXPECT_THAT(refusal_of([&] { static_cast<void>(definitions_->load(job)); }), HasSubstr("allow.env"));
  }
  EXPECT_EQ(refusal(mysql_job(R"(url = "jdbc:mysql://db:3307/?useSSL=true", password_file = pw)")), "accepted");
  EXPECT_THAT(refusal(mysql_job("password = ${PASSWORD}, table-pattern = \"(\"")), StartsWith("shop.conf:3: "));
  const std::string unresolved = "port = ${PORT}\n";
  EXPECT_THAT(refusal(mysql_job(unresolved + R"(url = "jdbc:mysql://db/?password=x")")), HasSubstr("literal secret"));
  EXPECT_THAT(refusal(mysql_job(unresolved + R"(hostname = "u:p@db")")), HasSubstr("holds a login"));
  const Json source = {{"kind", "mysql"}, {"options", {{"hostname", "db"}, {"username", "u"}, {"password", "x"}}}};
  EXPECT_THAT(refusal_of([&] { definitions_->data_sources().save("a", source); }), HasSubstr("literal secret"));
}

TEST_F(SecretsTest, ThoseOfAnotherEngineAreDropped) {
  const JobDefinition job = apply(mysql_job("", R"(env { flink.s3.key = "hunter2", spark { a { b = "hunter2" } } })"));
  EXPECT_THAT(job.text, Not(HasSubstr("hunter2")));
  EXPECT_EQ(definitions_->load(job).foreign_options.size(), 2);
}

TEST_F(SecretsTest, APasswordMovesOutOfItsAddress) {
  const JobDefinition job = apply(mysql_job(R"(url = "mysql://u:p%40ss@db/shop")"));
  EXPECT_THAT(job.text, HasSubstr(R"(url = "mysql://u@db/shop")"));
  EXPECT_EQ(password_of(job), "p@ss");
  EXPECT_EQ(password_of(apply(mysql_job(R"(url = "u:a:b@c/d@tcp(db)/shop")"))), "a:b@c/d");
  EXPECT_EQ(password_of(apply(mysql_job(R"(url = "mysql://u:unused@db/shop", password = own)"))), "own");
}

TEST_F(SecretsTest, AKeptOneGoesNowhereElse) {
  const std::string kept = "password = ${kept-secret}\n";
  apply(mysql_job("password = hunter2\ntls.mode = required"));
  for (const char* edit : {"hostname = other", "port = 1", "url = \"mysql://other\"", "tls.mode = disabled"}) {
    EXPECT_THAT(refusal(mysql_job(kept + "tls.mode = required\n" + edit)), HasSubstr("give the secret again")) << edit;
  }
  for (const char* copy : {"username = ${kept-secret}", "table-names = [${kept-secret}]", "url = a${kept-secret}",
                           "server-id = \"${JOB_X:${kept-secret}}\""}) {
    EXPECT_THAT(refusal(mysql_job(copy)), HasSubstr("cannot take a kept secret")) << copy;
  }
  EXPECT_THAT(refusal(mysql_job(kept + "tls.mode = required", "env.job.name = other")), HasSubstr("none is stored"));
  EXPECT_THAT(refusal(mysql_job("", "transform { Columns { hash = [c], salt = ${kept-secret} } }")),
              HasSubstr("none is stored"));
  EXPECT_THAT(refusal(vitess_job("hostname = db, username = u, tls.mode = required, " + kept)), HasSubstr("again"));
  EXPECT_EQ(password_of(apply(mysql_job(kept + "tls.mode = required, port = 3306, database-names = [b]"))), "hunter2");

  apply(kafka_job("username = u, password = hunter2"));
  for (const char* edit :
       {"bootstrap.servers = \"other:1\"", "sasl_mechanism = PLAIN", "kafka.config.sasl.mechanism = PLAIN"}) {
    EXPECT_THAT(refusal(kafka_job("username = u, " + kept + edit)), HasSubstr("give the secret again")) << edit;
  }
  EXPECT_EQ(refusal(kafka_job("username = u, " + kept + "kafka.config.client.id = x")), "accepted");
}

TEST_F(SecretsTest, AKeptPasswordCannotBeJoinedToAnotherBlocksKeptAddress) {
  set_variable("JOB_HOST", "other");
  const auto job = [](const std::string& sinks) { return mysql_job("", "sink {" + sinks + "}"); };
  apply(job(R"(Jdbc { url = "mysql://u@db/", password = "hunter2" }, Jdbc { url = "mysql://u:x@"${JOB_HOST} })"));
  EXPECT_THAT(refusal(job("Jdbc { url = ${kept-secret}, password = ${kept-secret} }")),
              HasSubstr("'password' keeps a stored secret, but the server's address"));
}

TEST_F(SecretsTest, AKeptOneFollowsItsBlock) {
  const auto hashing = [](const std::string& column, const std::string& salt) {
    return "Columns { hash = [" + column + "], salt = \"" + salt + "\" }\n";
  };
  const auto job = [](const std::string& blocks) { return mysql_job("", "transform {" + blocks + "}"); };
  const std::string both = job(hashing("a", "first") + hashing("b", "second"));
  apply(both);
  EXPECT_THAT(refusal(job(hashing("c", "${kept-secret}"))), HasSubstr("several are stored"));
  EXPECT_EQ(definitions_->load(apply(job(hashing("b", "${kept-secret}")))).transforms[0].settings.text("salt"),
            "second");
  std::string many;
  for (int i = 0; i < 257; ++i) many += hashing("c", "salt");
  EXPECT_THAT(refusal(job(many)), HasSubstr("limit of 256 literal secrets"));
}

TEST_F(SecretsTest, AMissingOrWrongKeyIsAClearError) {
  const std::string text = mysql_job("password = hunter2");
  const JobDefinition job = apply(text);
  namespace fs = std::filesystem;
  EXPECT_EQ(fs::status(folder_ / "state/key").permissions(), fs::perms::owner_read | fs::perms::owner_write);
  fs::rename(folder_ / "state/key", folder_ / "moved");
  EXPECT_THAT(refusal_of([&] { password_of(job); }), HasSubstr("state/key, the key to the stored secrets, is missing"));
  start("key_file = moved");
  EXPECT_EQ(password_of(job), "hunter2");
  JobDefinition edited = job;
  edited.text.replace(edited.text.find("\"db\""), 4, "other");
  EXPECT_THAT(refusal_of([&] { password_of(edited); }), HasSubstr("does not open"));
  write("moved", std::string(32, 'x'));
  EXPECT_THAT(refusal_of([&] { password_of(job); }), HasSubstr("moved does not open the stored secrets"));
  EXPECT_EQ(password_of(apply(text)), "hunter2");
  write("moved", "short");
  EXPECT_THAT(refusal_of([&] { start("key_file = moved"); }), HasSubstr("does not hold a key"));
  EXPECT_THAT(refusal_of([&] { start("key_file = none"); }), HasSubstr("is missing"));
}

TEST_F(SecretsTest, ADataSourcesGoesOnlyToItsServer) {
  const DataSources& sources = definitions_->data_sources();
  Json saved = sources.save("prod", R"({"kind":"mysql","options":{"url":"mysql://u:hunter2@db/"}})"_json);
  EXPECT_THAT(sources.list().dump() + records_->get("connections/prod")->value, Not(HasSubstr("hunter2")));
  EXPECT_EQ(sources.save("prod", saved)["options"], saved["options"]);
  EXPECT_THAT(refusal_of([&] { sources.save("other", saved); }), HasSubstr("none is stored"));
  saved["options"]["url"] = "mysql://u@other/";
  EXPECT_THAT(refusal_of([&] { sources.save("prod", saved); }), HasSubstr("give the secret again"));
  EXPECT_THAT(refusal_of([&] { static_cast<void>(sources.trial("prod", saved)); }), HasSubstr("give the secret again"));

  Json document = R"({"env":{"job.name":"shop"},"sinks":[{"plugin":"Jdbc","connection":"prod"}],
    "source":{"plugin":"MySQL-CDC","connection":"prod","options":{"database-names":["shop"]}}})"_json;
  const JobDefinition job = send({{"document", document}});
  EXPECT_EQ(password_of(job), "hunter2");
  EXPECT_EQ(definitions_->load(job).sinks[0].settings.text("password"), "hunter2");
  document["source"]["options"]["hostname"] = "other";
  EXPECT_THAT(document_refusal(document), HasSubstr("give the secret again"));
  EXPECT_THAT(refusal_of([&] { static_cast<void>(definitions_->server(document["source"], "source", job)); }),
              HasSubstr("give the secret again"));
  document["source"]["plugin"] = "Kafka";
  EXPECT_THAT(document_refusal(document), HasSubstr("does not suit Kafka"));
  sources.remove("prod");
  EXPECT_EQ(password_of(job), "hunter2");
}

}  // namespace
}  // namespace millrace
