#include <gtest/gtest.h>

#include <set>

#include "config/env_block.h"
#include "config/option_value.h"
#include "config/reference.h"
#include "config/wiring.h"
#include "connectors/job.h"

namespace millrace {
namespace {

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

}  // namespace
}  // namespace millrace
