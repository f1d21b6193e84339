#pragma once

#include "connectors/mysql/connection.h"
#include "model/table.h"

namespace millrace {

/// The same failure, with what to do about it on a target.
MysqlFailure as_target_failure(const MysqlFailure& failure);
/// Transient, since the lane's next start judges the difference.
MysqlFailure altered_outside(const TableName& table);

}  // namespace millrace
