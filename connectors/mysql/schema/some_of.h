#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "model/table.h"

namespace millrace {

/// The first few, and a count of the rest.
inline std::string some_of(const std::vector<std::string>& items) {
  constexpr size_t most_shown = 5;
  const size_t shown = std::min(items.size(), most_shown);
  return fmt::format("{}{}", fmt::join(std::span(items).first(shown), ", "),
                     shown < items.size() ? fmt::format(" and {} more", items.size() - shown) : "");
}

/// The same, for a range of TableName.
std::string some_tables(const auto& names) {
  std::vector<std::string> dotted(names.size());
  std::ranges::transform(names, dotted.begin(), &TableName::dotted);
  return some_of(dotted);
}

}  // namespace millrace
