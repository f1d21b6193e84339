#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "node/store/record_format.h"
#include "state/lane_status.h"

namespace millrace {

/// A job's tables, added up over its parts.
class TableReport {
 public:
  /// Takes the tables whose names hold `words`.
  void add(const LaneStatuses& statuses, std::string_view words);
  /// Takes another report's `page`.
  void add(const Json& page);

  /// `items`, by table and sink, and their `total`.
  [[nodiscard]] Json page(size_t offset, size_t limit) const;

 private:
  void add(std::string sink, TableCounts::Row row);

  std::map<std::pair<std::string, std::string>, std::pair<TableTally, CopyStanding>> rows_;
};

}  // namespace millrace
