#pragma once

#include <memory>
#include <string>
#include <vector>

#include "config/hocon/substitution.h"
#include "config/job_file.h"
#include "config/option_value.h"
#include "config/origin.h"

// Reads jobs that no file holds. Both functions throw as `load_job_file` does.

namespace millrace {

/// A job's blocks, each checked against its declaration, but not against each other. Values may be deferred text.
struct JobBlocks {
  struct Block {
    const BlockDeclaration* declaration = nullptr;
    std::shared_ptr<const BoundBlock> bound;
  };

  Block env;
  Block source;
  std::vector<Block> transforms;
  /// Never empty.
  std::vector<Block> sinks;
  std::vector<ForeignOption> foreign_options;
};

JobBlocks read_job_blocks(const Substituted& tree, const JobOrigin& origin, const JobGrammar& grammar);

JobFile read_job(const Substituted& tree, const JobOrigin& origin, std::string default_name, const JobGrammar& grammar);

}  // namespace millrace
