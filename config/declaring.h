#pragma once

#include <algorithm>
#include <string_view>

#include "config/option.h"

namespace millrace {

inline Option foreign_option(std::string_view name, std::string_view why) {
  return {.name = name, .help = why, .support = Support::foreign};
}

inline Option refused_option(std::string_view name, std::string_view why) {
  return {.name = name, .help = why, .support = Support::refused};
}

inline bool is_map(const Option& option) {
  return option.type == OptionType::map || option.type == OptionType::conditions;
}

/// By its declared name, and not among those that a whole section shares.
inline bool declares(const BlockDeclaration& block, std::string_view option) {
  return std::ranges::count(block.options, option, &Option::name) > 0;
}

}  // namespace millrace
