#pragma once

#include <string>
#include <vector>

#include "config/job_file.h"
#include "connectors/http/http_config.h"

namespace millrace {

std::vector<Option> http_options();
HttpConfig read_http_options(const Settings& settings, const JobFile& job);

/// The value of the Authorization header, from the files as they are now. Empty for no login. Throws Failure.
std::string authorization_of(const HttpConfig& config);

}  // namespace millrace
