#pragma once

#include "cli/usage/outline.h"

namespace millrace {

/// Call it before any command is added, since each takes these settings from its parent.
void set_up_help(CLI::App& program);

/// `help`, `man` and `completion`.
void add_help_commands(CLI::App& program);

/// Calls the command that the line names, or prints the help that it asks for. Throws a usage Failure for a mistake.
void parse_and_run(CLI::App& program, int argc, char** argv);

}  // namespace millrace
