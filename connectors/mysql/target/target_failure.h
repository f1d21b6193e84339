#pragma once

#include "connectors/mysql/connection.h"

namespace millrace {

/// The same failure, with what to do about it on a target.
MysqlFailure as_target_failure(const MysqlFailure& failure);

}  // namespace millrace
