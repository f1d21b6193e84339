#pragma once

#include <span>

#include "connectors/mysql/source_config.h"
#include "connectors/mysql/target/target_config.h"
#include "model/report.h"

namespace millrace {

/// For a lane's first start. Fails the report, and returns false, if another job fills the lane's source from rows of
/// the target that the save modes would refuse or remove. Those are the true rows until that job is cut over.
[[nodiscard]] bool check_way_back(const MysqlSourceConfig& source, const TargetConfig& target,
                                  std::span<const TablePtr> tables, Report& report);

}  // namespace millrace
