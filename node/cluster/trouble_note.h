#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "model/failure.h"
#include "model/log.h"
#include "model/remedy_text.h"

namespace millrace {

/// Logs a failure that repeats only when it begins and when it has passed. Not thread-safe.
class TroubleNote {
 public:
  void failed(std::string_view what, const Failure& failure) {
    if (!std::exchange(failing_, true)) log_warning(with_remedy(failure.at(what)));
  }
  /// Whether it had been failing.
  bool passed() { return std::exchange(failing_, false); }

 private:
  bool failing_ = false;
};

}  // namespace millrace
