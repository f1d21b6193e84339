#pragma once

#include <string>

#include "node/store/record_format.h"

// A node's replies, for a person.

namespace millrace {

std::string applied_text(const Json& reply);
std::string job_list_text(const Json& jobs);
/// One line.
std::string job_state_text(const Json& job);
std::string job_status_text(const Json& job);
/// Without a line end.
std::string limits_text(const Json& limits);
std::string history_text(const Json& entries);
std::string remains_text(const Json& reply);
std::string log_text(const Json& lines);

}  // namespace millrace
