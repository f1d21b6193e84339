#pragma once

#include <span>

#include "connectors/mysql/source_config.h"
#include "connectors/mysql/target_schema/table_intake.h"

namespace millrace {

/// The part of a target's pre-check that asks its MySQL source too: that the job would not write to what it reads,
/// that rows fit in a packet, and what is not copied. False if it would write there.
[[nodiscard]] bool check_against_source(const MysqlSourceConfig& source, const SchemaParts& target,
                                        std::span<const TablePtr> tables, Report& report);

}  // namespace millrace
