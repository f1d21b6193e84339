#pragma once

#include <string>

#include "model/failure.h"

namespace millrace {

/// Both on one line, for a log or a status. The remedy may be empty.
inline std::string with_remedy(const std::string& cause, const std::string& remedy) {
  return remedy.empty() ? cause : cause + "; remedy: " + remedy;
}

inline std::string with_remedy(const Failure& failure) {
  return with_remedy(failure.cause(), failure.remedy());
}

}  // namespace millrace
