#pragma once

#include <map>
#include <string>

#include "connectors/mysql/verify/replication.h"

namespace millrace {

/// The target's tables that hold rows from elsewhere, which a repair could not tell from surplus ones.
class ForeignRows {
 public:
  /// Reads the marks in the target. Throws Failure.
  explicit ForeignRows(const Replication& replication);

  /// Why no row of the table may be deleted; empty if one may.
  [[nodiscard]] std::string reason_to_spare(const TableName& table) const;

 private:
  /// By the name in lower case, since the target may fold it.
  std::map<std::string, std::string> origins_;
};

}  // namespace millrace
