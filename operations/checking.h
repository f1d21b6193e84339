#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "state/mark_store.h"

namespace millrace {

class Job;

/// The pre-check, and whether each lane can go on from its position: `passed` and `items`. Writes nothing.
nlohmann::ordered_json check_job(const Job& job, const Marks& stored);
/// That report for a person.
std::string check_text(const nlohmann::ordered_json& report);

}  // namespace millrace
