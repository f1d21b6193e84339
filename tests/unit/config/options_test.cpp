#include <stdexcept>

#include "config/connection_options.h"
#include "config/reference.h"
#include "model/failure.h"
#include "tests/unit/config/job_fixture.h"

namespace millrace {
namespace {

using Options = JobFixture;
using Sections = JobFixture;
using testing::HasSubstr;

TEST_F(Options, GiveDefaultsWhenUnset) {
  const Settings settings = source("period = \"\"");
  EXPECT_FALSE(settings.has("port"));
  EXPECT_EQ(settings.integer("port"), 3306);
  EXPECT_EQ(settings.text("startup.mode"), "initial");
  EXPECT_TRUE(settings.boolean("exactly_once"));
  EXPECT_EQ(settings.number("factor"), 0.05);
  EXPECT_EQ(settings.integer("buffer"), 2048);
  EXPECT_EQ(settings.duration("period").count(), 30'000);
  EXPECT_EQ(settings.path("password_file"), "");
  EXPECT_THROW(std::ignore = settings.has("undeclared"), std::logic_error);
}

TEST_F(Options, AreFoundInAnyMixOfDotsAndNesting) {
  for (const char* written : {"startup.specific-offset.file = f", "\"startup.specific-offset.file\" = f",
                              "startup { specific-offset.file = f }", "startup.specific-offset { file = f }",
                              "startup { specific-offset { file = f } }"}) {
    EXPECT_EQ(source(written).text("startup.specific-offset.file"), "f") << written;
  }
  const Settings settings = source(
      "start_mode = s, start_mode.offsets { t-0 = 1 }, base-url = u\n"
      "kafka { config { a.b = 1 } }, kafka.config.c = [x, y]");
  EXPECT_EQ(settings.text("start_mode"), "s");
  EXPECT_EQ(entries_of(settings, "start_mode.offsets"), Texts{"t-0=1"});
  EXPECT_EQ(settings.text("url"), "u");
  EXPECT_EQ(entries_of(settings, "kafka.config"), (Texts{"a.b=1", "c=x,y"}));
}

TEST_F(Options, CoerceText) {
  const Settings settings = source(R"(port = "5", exactly_once = "FALSE", hostname = 1.0, startup.mode = LATEST)");
  EXPECT_EQ(settings.integer("port"), 5);
  EXPECT_FALSE(settings.boolean("exactly_once"));
  EXPECT_EQ(settings.text("hostname"), "1.0");
  EXPECT_EQ(settings.text("startup.mode"), "latest");
  EXPECT_EQ(source(R"(table-names = "a.b, c")").list("table-names"), (Texts{"a.b", "c"}));
  EXPECT_EQ(source(R"(table-names = "[\"a,b\", 1]")").list("table-names"), (Texts{"a,b", "1"}));
}

TEST_F(Options, ReadUnits) {
  const std::vector<std::pair<std::string, int64_t>> sizes = {
      {"7", 7}, {"64MiB", 64 << 20}, {"2 k", 2048}, {"2MB", 2'000'000}, {"1.5GiB", 3 << 29}};
  for (const auto& [written, bytes] : sizes) EXPECT_EQ(source("buffer = " + written).integer("buffer"), bytes);
  const std::vector<std::pair<std::string, int64_t>> durations = {
      {"7", 7}, {"0s", 0}, {"500ms", 500}, {"1m30s", 90'000}, {"1.1s", 1100}, {"2 hours", 7'200'000}, {"5µs", 1}};
  for (const auto& [written, ms] : durations) EXPECT_EQ(source("period = " + written).duration("period").count(), ms);
}

TEST_F(Options, ReadListsOfBlocks) {
  const auto blocks =
      source("table-names-config = [{ table = a, primaryKeys = [x, y] }\n{ table = b }]").blocks("table-names-config");
  ASSERT_EQ(blocks.size(), 2);
  EXPECT_EQ(blocks[0].list("primaryKeys"), (Texts{"x", "y"}));
  EXPECT_EQ(blocks[1].text("table"), "b");
  EXPECT_THAT(blocks[1].place("primaryKeys"), testing::EndsWith(":3"));
}

TEST_F(Options, MistakesGetLineCauseAndAdvice) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"hostnmae = a", "'hostnmae' is not an option of the MySQL-CDC source | did you mean 'hostname'?"},
      {R"("mask.with.salt.pepper" = a)", "'mask.with.salt.SALT' is not an option"},
      {"host = a", "did you mean 'hostname'?"},
      {"TableNames = a", "did you mean 'table-names'?"},
      {"startup { mdoe = latest }", "did you mean 'startup.mode'?"},
      {"tsl { mode = required }", "did you mean 'tls'?"},
      {"tls { port = 1 }", "move it out of 'tls'"},
      {"tls = true", "such as 'tls.mode'"},
      {"topic = t", "move it to the Kafka sink"},
      {"job.name = n", "move it to env"},
      {"engine { memory = 1 }", "move it to env"},
      {"startup.mode = lastest", "must be initial or latest, not 'lastest' | did you mean 'latest'?"},
      {"port = 70000", "from 1 to 65535"},
      {"port = 1.5", "whole number"},
      {"port = 99999999999999999999", "whole number"},
      {"factor = nan", "a number"},
      {"buffer = 9999999999TiB", "a size"},
      {"buffer = -1", "at least 0"},
      {"period = 1m30", "a duration"},
      {"exactly_once = maybe", "true or false"},
      {"hostname = [a]", "must be text"},
      {"table-names = [[a]]", "a list of texts"},
      {"kafka.config = a", "keys and values"},
      {"table-names-config = [a]", "a list of blocks"},
      {"table-names-config = [{}]", "needs the option 'table'"},
      {"table-names-config = [{ table = \"\" }]", "'table' is empty"},
      {"table-names-config = [{ tabel = a }]", "did you mean 'table'?"},
      {"query = q", "'query' is not supported: Statements are generated"},
      {"url = a, base-url = b", "'base-url' is the same option as 'url' on line 2"},
      {"startup.mode = latest, startup { mode = initial }", "another value"},
      {"kafka.config { a = 1 }, kafka.config.a = 2", "another value"},
      {"password = a, password_file = b", "both"},
      {"tls { mode = required, ca_file = a }", "checks no certificate"},
      {"tls.cert_file = a", "go together"},
      {"tls { mode = disabled, cert_file = a, key_file = b }", "disabled"},
  };
  for (const auto& [written, words] : cases) EXPECT_THAT(source_refusal(written), refused_at(2, words)) << written;
  EXPECT_EQ(source_refusal("url = a, base-url = a"), "loaded");
}

TEST_F(Options, CertificatesImplyAMode) {
  EXPECT_EQ(read_tls(source("")).mode, TlsMode::preferred);
  EXPECT_EQ(read_tls(source("tls { cert_file = c, key_file = k }")).mode, TlsMode::required);
  EXPECT_EQ(read_tls(source("tls { mode = VERIFY_CA, ca_file = \"/ca\" }")).mode, TlsMode::verify_ca);
  const TlsSettings tls = read_tls(source("tls.ca_file = ca.pem"));
  EXPECT_EQ(tls.mode, TlsMode::verify_identity);
  EXPECT_EQ(tls.ca_file, folder_ / "ca.pem");
}

TEST_F(Options, AreListedInTheReference) {
  const std::string page = reference_page(grammar());
  EXPECT_THAT(page, HasSubstr("| `url` (also `base-url`) | text |  | One \\| another. |\n"));
  EXPECT_THAT(page, HasSubstr("| `port` | integer, from 1 to 65535 | `3306` |"));
  EXPECT_THAT(page, HasSubstr("| `table-names-config[].table` | text | required |"));
  EXPECT_THAT(page, HasSubstr("| Refused | Why |\n|---|---|\n| `query` | Statements are generated. |\n"));
}

TEST_F(Sections, ABareJobGetsDefaults) {
  const JobFile job = load(with_source(""), {}, "my shop.v2.conf");
  EXPECT_EQ(job.name, "my shop.v2");
  EXPECT_FALSE(job.bounded);
  ASSERT_EQ(job.sinks.size(), 1);
  EXPECT_EQ(job.sinks[0].declaration->name, "Console");
  EXPECT_EQ(job.parallelism + job.rows_per_second + job.bytes_per_second, 0);
  EXPECT_EQ(job.engine.memory, 32 << 20);
  EXPECT_EQ(job.engine.batch_bytes, 1 << 20);
  EXPECT_EQ(job.engine.spill_bytes, 16 << 20);
  EXPECT_TRUE(job.engine.threads >= 1 && job.engine.threads <= 8);
}

TEST_F(Sections, EnvIsRead) {
  const JobFile job = load(R"(env.job.name = "../é"
    env { job { mode = batch }, parallelism = 3, read_limit { rows_per_second = 4, bytes_per_second = 1KiB }
          engine { memory = 1MiB, threads = 5 }
          checkpoint.interval = 5000, job.retry.times = 3, execution { parallelism = 1 } }
    )" + with_source("driver = d"));
  EXPECT_EQ(job.name, "../é");
  EXPECT_TRUE(job.bounded);
  EXPECT_EQ(job.parallelism, 3);
  EXPECT_EQ(job.rows_per_second, 4);
  EXPECT_EQ(job.bytes_per_second, 1024);
  EXPECT_EQ(job.engine.threads, 5);
  EXPECT_EQ(job.engine.batch_bytes, 512 << 10);
  EXPECT_EQ(job.engine.spill_bytes, 1 << 20);
  Texts foreign;
  for (const ForeignOption& option : job.foreign_options) foreign.push_back(option.name);
  EXPECT_EQ(foreign, (Texts{"checkpoint.interval", "job.retry.times", "execution", "driver"}));
  EXPECT_EQ(load("env.parallelism = 3\n" + with_source("parallelism = 2")).parallelism, 2);
}

TEST_F(Sections, BlocksKeepTheirOrderAndNeverMerge) {
  const JobFile job = load(with_source("result_table_name = s") + R"(transform {}
    sink { Kafka { topic = a, plugin_input = s } console { source_table_name = [s] }, KAFKA { topic = b } }
    sink { Kafka { topic = c } })");
  ASSERT_EQ(job.sinks.size(), 4);
  EXPECT_EQ(job.sinks[0].settings.text("topic"), "a");
  EXPECT_EQ(job.sinks[1].declaration->name, "Console");
  EXPECT_EQ(job.sinks[2].settings.text("topic"), "b");
  EXPECT_EQ(job.sinks[3].settings.text("topic"), "c");
}

TEST_F(Sections, JsonListsThem) {
  const JobFile job = load(R"({"env": {"job.mode": "BATCH"}, "transform": [],
    "source": [{"plugin_name": "MySQL-CDC", "port": "${P}"}],
    "sink": [{"plugin_name": "Console"}, {"topic": "t", "plugin_name": "Kafka"}]})",
                           {"P=7"}, "job.json");
  EXPECT_TRUE(job.bounded);
  EXPECT_EQ(job.source.settings.integer("port"), 7);
  ASSERT_EQ(job.sinks.size(), 2);
  EXPECT_EQ(job.sinks[1].settings.text("topic"), "t");
}

TEST_F(Sections, MistakesGetLineCauseAndAdvice) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"sinks { Console {} }", "did you mean 'sink'?"},
      {"Console {}", "move it into sink { }"},
      {"job.name = a", "move it to env"},
      {"unused = 1", "not a section"},
      {"sink { Consol {} }", "did you mean 'Console'?"},
      {"sink { Jdbc {} }", "'Jdbc' is not available as a sink; a sink is Console or Kafka"},
      {"sink { topic = a }", "move it to the Kafka sink"},
      {"sink { Console = 1 }", "must be a block"},
      {"sink = Console", "must hold blocks"},
      {"sink = [{ topic = a }]", "plugin_name"},
      {"sink { Kafka {} }", "the Kafka sink needs the option 'topic'"},
      {"sink { Console { plugin_input = other } }", "did you mean 'stream'"},
      {"source { Kafka {} }", "'Kafka' is not available as a source; a source is MySQL-CDC"},
      {"source { MySQL-CDC {} }", "one source"},
      {"transform { Sql {} }", "'Sql' is not available as a transform"},
      {"env { job.name = \"\" }", "empty"},
      {"env { engine.threads = 0 }", "from 1 to 256"},
      {"env { engine.memory = 64 }", "from 1MiB to 1TiB"},
      {"env { engine.spill_bytes = 1GiB }", "does not fit"},
      {"env { engine.batch_bytes = 20MiB }, sink { Console {}, Console {} }", "lower it to 8MiB"},
  };
  for (const auto& [written, words] : cases) {
    EXPECT_THAT(refusal(with_source("plugin_output = stream") + written), refused_at(4, words)) << written;
  }
  EXPECT_THAT(refusal(""), refused_at(1, "no source"));
}

TEST_F(Sections, AMissingFileIsAUsageFailure) {
  try {
    load_job_file(folder_ / "none.conf", {}, grammar());
    FAIL();
  } catch (const Failure& failure) {
    EXPECT_EQ(failure.fault(), Fault::usage);
    EXPECT_THAT(failure.cause(), HasSubstr("none.conf"));
  }
}

TEST_F(Sections, AJobWithoutAFileTakesItsTextAsGiven) {
  const std::vector<MapEntry> options = {{.key = "password", .value = "${A}"}, {.key = "table-names", .value = "a,b"}};
  const JobFile job = make_job("tail", *grammar().sources[0], options, grammar());
  EXPECT_EQ(job.source.settings.text("password"), "${A}");
  EXPECT_EQ(job.source.settings.list("table-names"), (Texts{"a", "b"}));
  EXPECT_EQ(job.source.settings.place("password"), "tail");
  EXPECT_EQ(job.sinks.at(0).declaration->name, "Console");
}

}  // namespace
}  // namespace millrace
