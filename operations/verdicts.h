#pragma once

#include <span>
#include <string>
#include <vector>

#include "connectors/mysql/verify/verdict.h"

namespace millrace {

struct SinkVerdicts {
  std::string sink;
  std::vector<TableVerdict> tables;
};

std::string_view name_of(Agreement agreement);
Agreement worst_of(std::span<const SinkVerdicts> sinks);
std::string verdicts_text(std::span<const SinkVerdicts> sinks);
std::string verdicts_json(const std::string& job, std::span<const SinkVerdicts> sinks);

}  // namespace millrace
