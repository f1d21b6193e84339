#pragma once

#include <filesystem>
#include <string>

#include "cli/commands.h"
#include "operations/comparing.h"

namespace millrace {

struct VerifyArguments {
  ComparisonChoice choice;
  /// The job that fills the topics which this one reads.
  std::filesystem::path origin;
  double wait_seconds = 10;
  bool json = false;
};

/// Prints what it finds, and returns the worst of it.
Agreement verify_command(const JobArguments& arguments, const VerifyArguments& verify);
/// `reverse` may be empty. Returns as `verify_command` does, and has cut over only if all was equal.
Agreement cutover_command(const JobArguments& arguments, const VerifyArguments& verify,
                          const std::filesystem::path& reverse);

/// Starts one at the job's `route`, waits for its end, and prints it as those do.
Agreement compare_on_node(const JobArguments& arguments, const VerifyArguments& verify, std::string_view route,
                          Json members);

}  // namespace millrace
