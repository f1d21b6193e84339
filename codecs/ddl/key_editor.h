#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "codecs/ddl/names.h"
#include "codecs/ddl/statement.h"

namespace millrace {

/// The index, foreign key or check of that name; else null.
template <typename Key>
const Key* named(const std::vector<Key>& keys, std::string_view name) {
  const auto found = std::ranges::find_if(keys, [&](const Key& key) { return same_name(key.name, name); });
  return found == keys.end() ? nullptr : &*found;
}

/// Does to the indexes and foreign keys of `table` what `edit` says. Its columns must have been edited already, which
/// renamed those in `renamed`.
void edit_keys(TableDefinition& table, const TableName& name, const TableEdit& edit, std::span<const Renaming> renamed);

/// Does the same to its checks. One without a name gets `stem` and a number.
void edit_checks(TableDefinition& table, const std::string& stem, const TableEdit& edit);

/// Gives `column` its new name, if it has one.
void follow_renaming(std::string& column, std::span<const Renaming> renamed);

/// Renames the foreign keys and checks that the server named after their table.
void rename_constraints(TableDefinition& table, const std::string& old_table, const std::string& new_table);

}  // namespace millrace
