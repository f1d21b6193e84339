#pragma once

#include <cstddef>

namespace millrace {

// What a job file may hold. docs/limits.md states each of these.

constexpr size_t most_job_file_bytes = size_t{16} << 20;
constexpr size_t most_job_file_values = 1'000'000;
constexpr size_t most_nesting = 64;
/// Of a key with its dotted prefixes, or the name in a substitution.
constexpr size_t most_name_bytes = 1024;
constexpr size_t most_map_entries = 100'000;
constexpr size_t most_sinks = 64;
/// Substitutions that wait on each other.
constexpr size_t most_chained_substitutions = 100;
/// Of the job after substitution, and of the copying that it takes.
constexpr size_t most_substituted_bytes = size_t{64} << 20;

}  // namespace millrace
