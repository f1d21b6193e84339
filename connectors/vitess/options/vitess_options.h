#pragma once

#include <vector>

#include "config/job_file.h"
#include "connectors/vitess/vitess_config.h"

namespace millrace::vitess {

std::vector<Option> source_options();

Endpoint read_endpoint(const Settings& settings);
Config read_options(const Settings& settings, const JobFile& job);

/// Has `check` report the options that change nothing in this job.
void note_idle_options(const Settings& settings, JobFile& job);

}  // namespace millrace::vitess
