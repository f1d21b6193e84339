#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "model/table.h"

namespace millrace {

/// Parses JSON that a job has stored. Throws the library's exception, also for what no stored format has and the
/// library would take: deep nesting, and a number that is no integer of 64 bits.
nlohmann::json parse_stored(std::string_view text);

/// Throws the same for a value that no release has stored.
void require_stored(bool plausible);

/// The key of a table's entry in a mark: `prefix`, then `["database","table"]`.
std::string table_entry_key(std::string_view prefix, const TableName& name);
/// `key` must start with `prefix`. Throws as `parse_stored` does.
TableName table_of_entry(std::string_view prefix, std::string_view key);

}  // namespace millrace
