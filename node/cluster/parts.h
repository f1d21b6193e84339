#pragma once

#include <string>
#include <vector>

#include "config/job_file.h"

namespace millrace {

/// The values of `JobFile::part` under which a spread job should run now; never none, and none is empty. They are its
/// partitions or shards, or "whole" while it does what needs them all: its start, a copy, DDL, a reshard. So names
/// leave the list and come back. A unit that runs out of its turn only waits, and only "whole" ever finishes.
/// It asks the source and the sinks, so it may block for seconds, and throws a transient Failure.
std::vector<std::string> parts_to_run(const JobFile& file);

}  // namespace millrace
