#pragma once

#include <fmt/core.h>

#include <string_view>

#include "model/failure.h"

namespace millrace {

/// The refusal of something that another release has stored. `what` reads like "a stored mark".
Failure other_format(std::string_view what, const auto& found, const auto& known) {
  return {Fault::blocked, fmt::format("{} has format {}, and this release reads format {}", what, found, known),
          "run the release that wrote it, or a later one"};
}

}  // namespace millrace
