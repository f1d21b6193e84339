#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "codecs/ddl/definition.h"

namespace millrace {

/// Where the rows of one version of an incoming table go.
struct TargetTable {
  static constexpr uint32_t no_column = UINT32_MAX;

  TableName name;
  /// As the target has it now. Incoming tables that share a target share this object.
  DefinitionPtr definition;
  /// Of the text that it was read from.
  std::string fingerprint;
  /// For each incoming column, its place in `definition`. A value for `no_column` is refused, row by row.
  std::vector<uint32_t> columns;
  /// The job has made it from the source's definition.
  bool is_own = false;
  /// Some foreign key of the target cascades, or sets NULL, when a row of this table is deleted.
  bool deletes_cascade = false;
  /// The places in `definition` of the columns whose update does that.
  std::vector<uint32_t> updates_cascade;
  /// The tables that such actions can change, at any remove.
  std::map<TableName, DefinitionPtr> reached;
};

}  // namespace millrace
