#include "node/watch/table_report.h"

#include <nlohmann/json.hpp>

namespace millrace {

void TableReport::add(const LaneStatuses& statuses, std::string_view words) {
  for (size_t i = 0; i < statuses.lanes.size(); ++i) {
    const std::optional<CopyProgress> copy = statuses.lanes[i].read().copy;
    for (TableCounts::Row& row : statuses.lanes[i].tables().rows(words)) {
      // A table without a key is committed only at its end.
      if (copy && copy->table == row.table && copy->rows > row.copy.rows && row.copy.phase != CopyPhase::done) {
        row.copy = {CopyPhase::copying, copy->rows, copy->estimated_rows};
      }
      add(statuses.names[i], std::move(row));
    }
  }
}

void TableReport::add(const Json& page) {
  for (const Json& item : page.at("items")) {
    CopyStanding copy{CopyPhase::none, item.at("copied_rows"), item.at("estimated_rows")};
    for (const CopyPhase phase : {CopyPhase::waiting, CopyPhase::copying, CopyPhase::done}) {
      if (item.at("copy") == name_of(phase)) copy.phase = phase;
    }
    add(item.at("sink"), {item.at("table"), {item.at("rows"), item.at("bytes"), item.at("errors")}, copy});
  }
}

void TableReport::add(std::string sink, TableCounts::Row row) {
  auto& [tally, copy] = rows_[{std::move(row.table), std::move(sink)}];
  tally.add(row.tally);
  copy.rows += row.copy.rows;
  copy.estimated_rows += row.copy.estimated_rows;
  if (row.copy.phase == CopyPhase::none || row.copy.phase == copy.phase) return;
  copy.phase = copy.phase == CopyPhase::none ? row.copy.phase : CopyPhase::copying;
}

Json TableReport::page(size_t offset, size_t limit) const {
  Json items = Json::array();
  size_t place = 0;
  for (const auto& [names, counts] : rows_) {
    if (place++ < offset) continue;
    if (items.size() == limit) break;
    const auto& [tally, copy] = counts;
    Json& item = items.emplace_back();
    item["sink"] = names.second;
    item["table"] = names.first;
    item["rows"] = tally.rows;
    item["bytes"] = tally.bytes;
    item["errors"] = tally.errors;
    item["copy"] = name_of(copy.phase);
    item["copied_rows"] = copy.rows;
    item["estimated_rows"] = copy.estimated_rows;
  }
  return {{"items", std::move(items)}, {"total", rows_.size()}};
}

}  // namespace millrace
