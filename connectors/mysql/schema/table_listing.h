#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "connectors/mysql/connection.h"
#include "model/table.h"

// What information_schema says of tables. Calls throw MysqlFailure.

namespace millrace {

/// Without it, MySQL 8 gives a session figures that are up to a day old. The first setting only keeps it a statement.
inline constexpr std::string_view fresh_figures =
    "SET sql_big_selects = 1 /*!80003 , information_schema_stats_expiry = 0 */";

/// A further condition for a WHERE; empty if there are no values.
std::string and_one_of(std::string_view column, const std::set<std::string>& values);

/// A query for the database, the name and `columns` of the tables in `databases`: those called one of `tables`, or all.
std::string listing_query(std::string_view columns, const std::set<std::string>& databases,
                          const std::set<std::string>& tables = {});

/// A number such as TABLE_ROWS; 0 if there is none.
uint64_t listed_figure(MysqlConnection& connection, const TableName& table, std::string_view column);

}  // namespace millrace
