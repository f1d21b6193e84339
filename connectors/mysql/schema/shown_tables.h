#pragma once

#include <span>
#include <string>
#include <vector>

#include "connectors/mysql/connection.h"
#include "model/table.h"

namespace millrace {

/// What SHOW CREATE TABLE gives for each name, in few round trips. Empty for a table that is gone, or that the user may
/// not read. Throws MysqlFailure.
std::vector<std::string> show_create(MysqlConnection& connection, std::span<const TableName> names);

/// Changes with the definition in such a text, and is empty if that is.
std::string fingerprint_of(std::string shown);

}  // namespace millrace
