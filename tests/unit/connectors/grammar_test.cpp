#include <gtest/gtest.h>

#include <filesystem>
#include <set>

#include "config/env_block.h"
#include "config/job_limits.h"
#include "config/option_value.h"
#include "config/reference.h"
#include "config/wiring.h"
#include "connectors/job.h"
#include "model/file.h"

namespace millrace {
namespace {

std::filesystem::path in_checkout(std::string_view path) {
  return std::filesystem::path(MILLRACE_SOURCE_DIR) / path;
}

void expect_complete(const Option& option) {
  EXPECT_TRUE(option.help.ends_with('.')) << "help is whole sentences";
  EXPECT_NO_THROW(default_value(option));
  EXPECT_FALSE(option.required && !option.fallback.empty());
  EXPECT_EQ(option.type == OptionType::choice, !option.choices.empty());
  EXPECT_EQ(option.type == OptionType::blocks, !option.members.empty());
}

void expect_well_declared(const std::vector<Option>& options) {
  std::set<std::string_view> spellings;
  for (const Option& option : options) {
    SCOPED_TRACE(option.name);
    expect_complete(option);
    EXPECT_TRUE(spellings.insert(option.name).second);
    for (const std::string_view alias : option.aliases) EXPECT_TRUE(spellings.insert(alias).second) << alias;
    expect_well_declared(option.members);
  }
}

TEST(Grammar, EveryOptionHasHelpAndADefaultThatParses) {
  for (const auto& blocks :
       {job_grammar().sources, job_grammar().transforms, job_grammar().sinks, {&env_declaration()}}) {
    for (const BlockDeclaration* block : blocks) {
      SCOPED_TRACE(block->name);
      EXPECT_NE(block->help, "");
      expect_well_declared(block->options);
    }
  }
  expect_well_declared(source_wiring_options());
  expect_well_declared(transform_wiring_options());
  expect_well_declared(sink_wiring_options());
}

TEST(Grammar, EveryExampleMakesAJob) {
  const std::vector<std::string> variables = {"MYSQL_PASSWORD=example"};
  size_t examples = 0;
  for (const auto& entry : std::filesystem::directory_iterator(in_checkout("config/examples"))) {
    if (entry.path().extension() != ".conf" && entry.path().extension() != ".json") continue;
    SCOPED_TRACE(entry.path());
    const Job job(load_job_file(entry.path(), variables, job_grammar()));
    EXPECT_EQ(job.lanes().size(), job.file().sinks.size());
    ++examples;
  }
  EXPECT_GE(examples, 3);
}

}  // namespace
}  // namespace millrace
