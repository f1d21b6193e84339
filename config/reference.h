#pragma once

#include <string>

#include "config/job_file.h"

namespace millrace {

/// The options reference in Markdown, made from the declarations alone.
std::string reference_page(const JobGrammar& grammar);
std::string reference_section(std::string_view title, std::string_view help, std::span<const Option> options);

}  // namespace millrace
