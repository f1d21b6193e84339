#include <gtest/gtest.h>
#include <re2/re2.h>

#include <filesystem>
#include <string>
#include <vector>

#include "config/job_limits.h"
#include "connectors/job.h"
#include "model/file.h"
#include "tests/unit/node/definitions_fixture.h"

namespace millrace {
namespace {

/// The first group of each match.
std::vector<std::string> matches(const std::string& text, const char* pattern) {
  std::vector<std::string> found;
  re2::StringPiece rest(text);
  const RE2 compiled(pattern);
  for (std::string group; RE2::FindAndConsume(&rest, compiled, &group);) found.push_back(group);
  return found;
}

class Examples : public DefinitionsTest {
 protected:
  /// Connects to nothing. A job that shows no source gets one.
  void load(const std::string& text) const {
    SCOPED_TRACE(text);
    const std::filesystem::path file = folder_ / "example.conf";
    if (RE2::PartialMatch(text, R"((?m)^node \{)")) {
      write(file, text);
      EXPECT_NO_THROW(load_node_file(file));
      return;
    }
    const bool has_source = RE2::PartialMatch(text, R"((?m)^source \{|"source":)");
    write(file, has_source ? text : text + "source { Kafka { bootstrap.servers = k, topic = t } }\n" + sink_for(text));
    std::vector<std::string> variables = matches(text, R"(\$\{([A-Z_]+)\})");
    for (std::string& name : variables) name += "=example";
    EXPECT_NO_THROW(Job(load_job_file(file, variables, job_grammar())));
  }

 private:
  /// Settings of `env` may not suit the default sink.
  static std::string sink_for(const std::string& text) {
    return RE2::PartialMatch(text, R"((?m)^sink \{)") ? "" : "sink { Kafka { bootstrap.servers = k, topic = out } }";
  }
};

TEST_F(Examples, EveryFileLoads) {
  size_t loaded = 0;
  for (const auto& file : std::filesystem::directory_iterator(MILLRACE_SOURCE_DIR "/config/examples")) {
    load(read_text_file(file, most_job_file_bytes));
    ++loaded;
  }
  EXPECT_GT(loaded, 10);
}

TEST_F(Examples, EveryCodeBlockOfTheManualLoads) {
  std::vector<std::filesystem::path> pages = {MILLRACE_SOURCE_DIR "/README.md"};
  for (const auto& file : std::filesystem::recursive_directory_iterator(MILLRACE_SOURCE_DIR "/docs")) {
    if (file.path().extension() == ".md") pages.push_back(file);
  }
  size_t loaded = 0;
  for (const std::filesystem::path& page : pages) {
    SCOPED_TRACE(page);
    for (const std::string& block : matches(read_text_file(page, most_job_file_bytes), "(?s)```hocon\n(.*?)```")) {
      load(block);
      ++loaded;
    }
  }
  EXPECT_GT(loaded, 25);
}

}  // namespace
}  // namespace millrace
