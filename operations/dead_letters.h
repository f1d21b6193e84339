#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

namespace millrace {

class Job;

/// Shows `use` each letter as a line of JSON, and then those that were skipped and not yet reached. Works beside a
/// running job.
void read_dead_letters(const Job& job, const std::filesystem::path& state_folder,
                       const std::function<void(std::string_view)>& use);

}  // namespace millrace
