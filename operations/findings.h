#pragma once

#include <string>

#include "model/report.h"

namespace millrace {

/// One finding for a person: its verdict, what was found, and on a second line the remedy.
std::string spell(const Finding& finding);
std::string_view name_of(Verdict verdict);

/// Logs the warnings, and throws a precheck Failure that lists what failed.
void require_passed(const Report& report);

}  // namespace millrace
