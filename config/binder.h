#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/hocon/tree.h"
#include "config/job_file.h"
#include "config/option.h"
#include "config/origin.h"
#include "config/settings.h"

namespace millrace {

/// The options of one kind of block.
struct BlockRules {
  /// `shared` adds the options that `own` does not declare. Both must outlive every Settings made from these rules.
  BlockRules(std::string block_name, std::span<const Option> own, std::span<const Option> shared = {});

  /// The option with that name or other spelling, if any.
  [[nodiscard]] const Option* find(std::string_view spelling) const;
  /// Every spelling that a message may suggest.
  [[nodiscard]] std::vector<std::string_view> spellings() const;

  /// As messages call the block.
  std::string name;
  std::shared_ptr<const std::vector<const Option*>> options;
};

/// Checks the blocks of one job file against their rules.
class Binder {
 public:
  /// `neighbours` are all the job's kinds of block, for hints about an option in the wrong one.
  Binder(JobOrigin origin, std::vector<BlockRules> neighbours);

  /// Throws a usage Failure for the first mistake. `line` is where the block starts.
  std::shared_ptr<const BoundBlock> values_of(const BlockRules& rules, std::span<const HoconField> fields,
                                              LineNumber line);
  Settings bind(const BlockRules& rules, std::span<const HoconField> fields, LineNumber line) {
    return Settings(values_of(rules, fields, line));
  }

  [[nodiscard]] const JobOrigin& origin() const { return *origin_; }
  /// "move it to ...", or empty when no block has the option.
  [[nodiscard]] std::string home_of(std::string_view spelling) const;
  /// Those met so far.
  [[nodiscard]] const std::vector<ForeignOption>& foreign_options() const { return foreign_options_; }

 private:
  class Block;

  std::shared_ptr<const JobOrigin> origin_;
  std::vector<BlockRules> neighbours_;
  std::vector<ForeignOption> foreign_options_;
};

}  // namespace millrace
