#include "connectors/mysql/target/target_config.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

namespace millrace {

TableName TargetNames::of(const TableName& incoming) const {
  const auto filled = [&](const std::string& pattern) {
    return absl::StrReplaceAll(pattern, {{"${database_name}", incoming.database}, {"${table_name}", incoming.table}});
  };
  return {filled(database), filled(table)};
}

std::string TargetNames::of_column(const std::string& incoming) const {
  if (columns == ColumnCase::original) return incoming;
  return columns == ColumnCase::upper ? absl::AsciiStrToUpper(incoming) : absl::AsciiStrToLower(incoming);
}

std::vector<std::string> TargetConfig::key_of(const TableName& incoming) const {
  for (const Key& key : keys) {
    if (key.tables.admits(incoming.table) || key.tables.admits(incoming.dotted())) return key.columns;
  }
  return {};
}

}  // namespace millrace
