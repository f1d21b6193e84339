#pragma once

#include <string>
#include <string_view>

#include "node/store/record_format.h"

namespace millrace {

class Job;
class RunningJob;
struct UnitView;

/// An array with the status of each of the unit's lanes, as the API gives it. It asks no server.
Json lanes_json(const UnitView& unit);

/// starting, copying, running, failed or finished
std::string_view running_state(const RunningJob& running);

/// Whether a job in that state has yet to catch up with anything.
bool follows_its_source(std::string_view state);

/// Why the job is not moving changes, a line for each such sink; empty if all are.
std::string obstacles(const Job& job, const RunningJob& running);

}  // namespace millrace
