#pragma once

#include <string>
#include <string_view>

#include "cli/usage/outline.h"

namespace millrace {

/// What --help prints, for a terminal of 80 columns.
std::string help_text(const CommandOutline& command);

/// One page in roff, for the program and all its commands.
std::string man_page(const CommandOutline& program, std::string_view version);

/// `shell` is bash, zsh or fish.
std::string completion_script(const CommandOutline& program, std::string_view shell);

}  // namespace millrace
