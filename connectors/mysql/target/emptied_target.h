#pragma once

#include <string>

namespace millrace {

struct TargetConfig;

/// Whether the lane's mark says that it has delivered changes, while none of its tables has a row.
bool is_emptied_behind_mark(const TargetConfig& config, const std::string& job, const std::string& lane);

}  // namespace millrace
