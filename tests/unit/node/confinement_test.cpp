#include "connectors/job.h"
#include "tests/unit/node/definitions_fixture.h"

namespace millrace {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class ConfinementTest : public DefinitionsTest {
 protected:
  std::string writing_to(const std::string& path) {
    return refusal(mysql_job("", "sink { LocalFile { path = \"" + path + "\" } }"));
  }
};

TEST_F(ConfinementTest, WithoutAllowNothingIsAllowed) {
  start("");
  set_variable("JOB_X", "1");
  EXPECT_THAT(writing_to("out"), AllOf(StartsWith("shop.conf:5: "), HasSubstr("add allow.paths = [")));
  for (const char* use : {"${JOB_X}", "${?JOB_X}", "\"${JOB_X}\"", R"("""${ JOB_X }""")", "\"${JOB_X:2}\"", "1${JOB_X}",
                          "\"${given:${JOB_X}}\"", "${own}\n}}\nown = ${JOB_X}\nsink { Console {"}) {
    const std::string text = mysql_job(std::string("server-id = ") + use);
    EXPECT_THAT(refusal_of([&] { apply(text, {"given="}); }), HasSubstr(R"(add allow.env = ["JOB_X"])")) << use;
  }
  EXPECT_THAT(refusal(mysql_job(R"(password = "a${piece}")")), Not(HasSubstr("piece")));
  EXPECT_THAT(refusal("include \"node.conf\""), HasSubstr("'include' is not supported"));
}

TEST_F(ConfinementTest, NoSpellingReadsAnotherVariable) {
  set_variable("OTHER", "hunter2");
  set_variable("odd.name", "hunter2");
  EXPECT_THAT(refusal(mysql_job("username = ${odd.name}")), HasSubstr("has no value"));
  EXPECT_THAT(refusal(mysql_job("username = \"${JOB_X:${OTHER}}\"")), HasSubstr("does not allow"));
  const JobFile job = definitions_->load(apply(
      mysql_job("username = \"${odd.name}\"", R"(sink { Kafka { bootstrap.servers = "k:1", topic = "${OTHER}" } })")));
  EXPECT_EQ(job.source.settings.text("username"), "${odd.name}");
  EXPECT_EQ(job.sinks[0].settings.text("topic"), "${OTHER}");
}

TEST_F(ConfinementTest, PathsStayInTheAllowedFolders) {
  fs::create_directories(folder_ / "files2/inner");
  fs::create_directory_symlink("../files2/inner", folder_ / "files/out");
  fs::create_symlink(folder_ / "files2/missing", folder_ / "files/dangling");
  fs::create_symlink("loop", folder_ / "files/loop");
  fs::create_symlink("real", folder_ / "files/alias");
  set_variable("JOB_PATH", "../x");
  for (const std::string& path : std::vector<std::string>{"../x", folder_ / "files2/x", "out/x", "out/../x", "dangling",
                                                          "missing/../out/x", "a/../../x", "loop", "${JOB_PATH}"}) {
    EXPECT_THAT(writing_to(path), HasSubstr("leads out of the folders")) << path;
  }
  for (const std::string& path : std::vector<std::string>{folder_ / "files/x", "../files/x", "alias", "new/x"}) {
    EXPECT_EQ(writing_to(path), "accepted") << path;
  }
  const auto load = [&] { return definitions_->load(stored_.at("shop")).sinks[0].settings.path("path"); };
  EXPECT_EQ(load(), folder_ / "files/new/x");
  fs::create_directory_symlink("../files2", folder_ / "files/new");
  EXPECT_THAT(refusal_of(load), HasSubstr("leads out of the folders"));
}

TEST_F(ConfinementTest, TheNodesOwnFilesAreOutOfReach) {
  write("my.token", "t");
  write("my.key", std::string(32, 'k'));
  fs::create_hard_link(folder_ / "my.token", folder_ / "linked");
  fs::create_symlink("state", folder_ / "alias");
  start(R"(allow.paths = ["."], token_file = my.token, key_file = my.key)");
  for (const char* path : {"my.token", "my.key", "node.conf", "state/token", "state/new/x", "linked", "alias/key"}) {
    EXPECT_THAT(writing_to(path), HasSubstr("the node's own files")) << path;
    EXPECT_THAT(refusal(mysql_job(std::string("password_file = ") + path)), HasSubstr("the node's own files"));
  }
  EXPECT_EQ(writing_to("state.jsonl"), "accepted");
}

TEST_F(ConfinementTest, NoFolderOutOfReachIsMadeOnTheWay) {
  EXPECT_THAT(writing_to("../made/../files/x"), HasSubstr("leads out of the folders"));
  EXPECT_EQ(writing_to("made/../x"), "accepted");
  EXPECT_EQ(writing_to(fs::path("../..") / folder_.filename() / "files/x"), "accepted");
  start(R"(allow.paths = ["."])");
  EXPECT_THAT(writing_to("state/key/../../x"), HasSubstr("the node's own files"));
}

TEST_F(ConfinementTest, KafkasFilesAreHeldToo) {
  for (const std::string key :
       {"ssl.ca.location", "ssl.key.location", "ssl.certificate.location", "ssl.crl.location", "ssl.keystore.location",
        "ssl.truststore.location", "https.ca.location", "sasl.oauthbearer.assertion.file",
        "sasl.oauthbearer.assertion.private.key.file", "sasl.oauthbearer.assertion.jwt.template.file"}) {
    EXPECT_THAT(refusal(kafka_job("kafka.config." + key + " = ../x")), HasSubstr("leads out of the folders")) << key;
    const JobFile job = definitions_->load(apply(kafka_job("kafka.config." + key + " = x")));
    EXPECT_EQ(job.source.settings.map("kafka.config").at(0).value, folder_ / "files/x");
  }
}

TEST_F(ConfinementTest, NothingRunsACommandOrLoadsALibrary) {
  set_variable("JOB_MECHANISM", "GSSAPI");
  for (const std::string entry :
       {"plugin.library.paths = x", "ssl.engine.location = x", "ssl.providers = x", "sasl.kerberos.kinit.cmd = x",
        "sasl.kerberos.principal = x", "sasl.kerberos.keytab = x", "sasl.mechanism = ${JOB_MECHANISM}",
        "sasl.mechanisms = gssapi", "security.protocol = sasl_plaintext", "test.mock.num.brokers = 1",
        "sasl.oauthbearer.token.endpoint.url = \"file:///x\"", "offset.store.path = x",
        "sasl.oauthbearer.metadata.authentication.type = azure_imds"}) {
    EXPECT_THAT(refusal(kafka_job("kafka.config { " + entry + " }")), StartsWith("shop.conf:3: ")) << entry;
  }
  for (const char* option : {R"(url = "u@unix(x.sock)/")", R"(url = "mysql://db/?socket=x")", "hostname = /x.sock",
                             R"(url = "jdbc:mysql://db/?allowLoadLocalInfile=true")", "server-time-zone = ../x"}) {
    EXPECT_THAT(refusal(mysql_job(option)), StartsWith("shop.conf:3: ")) << option;
  }
}

TEST_F(ConfinementTest, InAClusterOnlyANodeThatHasTheFileLoadsTheJob) {
  start(usual_options, true);
  EXPECT_THAT(writing_to("../x"), HasSubstr("leads out of the folders"));
  const JobDefinition job = apply(mysql_job("password_file = pw"));
  const auto load = [&] { static_cast<void>(definitions_->load(job)); };
  EXPECT_THAT(refusal_of(load), HasSubstr("is missing on the node"));
  write("files/pw", "x");
  EXPECT_EQ(refusal_of(load), "accepted");
  start("", true);
  EXPECT_THAT(refusal_of(load), HasSubstr("allow.paths"));
}

}  // namespace
}  // namespace millrace
