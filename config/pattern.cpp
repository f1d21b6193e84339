#include "config/pattern.h"

#include <fmt/format.h>

#include <string>

namespace millrace {

std::shared_ptr<const RE2> compile_pattern(const Settings& settings, std::string_view option, std::string_view text,
                                           LetterCase letters) {
  RE2::Options options(RE2::Quiet);
  options.set_case_sensitive(letters == LetterCase::exact);
  auto pattern = std::make_shared<const RE2>(std::string(text), options);
  if (!pattern->ok()) {
    settings.reject(option, fmt::format("{} is malformed: {}", option, pattern->error()), "use RE2's syntax");
  }
  return pattern;
}

std::shared_ptr<const RE2> read_pattern(const Settings& settings, std::string_view option) {
  return settings.has(option) ? compile_pattern(settings, option, settings.text(option), LetterCase::exact) : nullptr;
}

}  // namespace millrace
