#pragma once

#include <re2/re2.h>

#include <cstdint>
#include <memory>
#include <string_view>

#include "config/settings.h"

namespace millrace {

enum class LetterCase : uint8_t { exact, any };

/// Rejects the option unless `text`, which it holds, is an RE2 expression.
std::shared_ptr<const RE2> compile_pattern(const Settings& settings, std::string_view option, std::string_view text,
                                           LetterCase letters);
/// The option's whole text, in exact case. Null if it is not set.
std::shared_ptr<const RE2> read_pattern(const Settings& settings, std::string_view option);

}  // namespace millrace
