#include "connectors/mysql/schema/table_listing.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "model/text.h"

namespace millrace {

std::string and_one_of(std::string_view column, const std::set<std::string>& values) {
  std::vector<std::string> literals(values.size());
  std::ranges::transform(values, literals.begin(), quote_text);
  return values.empty() ? "" : fmt::format(" AND {} IN ({})", column, fmt::join(literals, ","));
}

std::string listing_query(std::string_view columns, const std::set<std::string>& databases,
                          const std::set<std::string>& tables) {
  return fmt::format("SELECT TABLE_SCHEMA, TABLE_NAME, {} FROM information_schema.TABLES WHERE TRUE{}{}", columns,
                     and_one_of("TABLE_SCHEMA", databases), and_one_of("TABLE_NAME", tables));
}

uint64_t listed_figure(MysqlConnection& connection, const TableName& table, std::string_view column) {
  const auto rows = connection.query(listing_query(column, {table.database}, {table.table}));
  return rows.empty() ? 0 : parse_number<uint64_t>(rows[0].at(2)).value_or(0);
}

}  // namespace millrace
