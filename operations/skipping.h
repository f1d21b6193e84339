#pragma once

#include <filesystem>
#include <string>

#include "model/failure.h"

namespace millrace {

class Job;

/// If `skip` can get the job past `failure`, prepares that, and adds `command_line` to the remedy.
Failure offer_skip(const std::string& command_line, const std::filesystem::path& state_folder, const Failure& failure);

/// Orders that what stopped the job be set aside, and returns a headline of it. Nobody may hold the state folder.
std::string skip(const Job& job, const std::filesystem::path& state_folder);

/// `text` as one word of a command that a person is to run.
std::string shell_word(const std::string& text);

}  // namespace millrace
