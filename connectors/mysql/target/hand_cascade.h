#pragma once

#include <string>
#include <vector>

#include "codecs/ddl/definition.h"
#include "connectors/mysql/target/target_table.h"

namespace millrace {

/// A row of the target that is about to be deleted or updated.
struct CascadingRow {
  struct NewValue {
    std::string column;
    /// As SQL.
    std::string value;
    /// A condition that holds if the row has that value already.
    std::string unchanged = "FALSE";
  };

  /// From " WHERE" on.
  std::string condition;
  /// Empty for a delete.
  std::vector<NewValue> values;
};

/// The UPDATE statements that do what the target's foreign keys would for that row, to be run before its own with
/// foreign keys off. A server that cascades also checks the other keys of each row that it updates, and those may refer
/// to tables that the job leaves out. Deletes are left to the server, which checks nothing for them.
std::vector<std::string> cascading_updates(const TargetTable& table, const CascadingRow& row);

}  // namespace millrace
