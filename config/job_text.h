#pragma once

#include <string>

#include "config/hocon/substitution.h"
#include "config/job_file.h"
#include "config/origin.h"

namespace millrace {

/// The job in a tree that no file holds. Throws as `load_job_file` does.
JobFile read_job(const Substituted& tree, const JobOrigin& origin, std::string default_name, const JobGrammar& grammar);

}  // namespace millrace
