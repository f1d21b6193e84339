#pragma once

#include <string_view>

#include "node/store/record_format.h"

namespace millrace {

class Job;
class RunningJob;

/// An array with the status of each lane, as the API gives it. It asks no server.
Json lanes_json(const Job& job, const RunningJob& running);

/// starting, copying, running, failed or finished
std::string_view running_state(const RunningJob& running);

}  // namespace millrace
