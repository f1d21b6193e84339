#include "state/table_counts.h"

#include <array>

#include "model/log_format.h"
#include "model/text.h"

namespace millrace {

void TableTally::add(const TableTally& more) {
  rows += more.rows;
  bytes += more.bytes;
  errors += more.errors;
}

std::string_view name_of(CopyPhase phase) {
  static constexpr std::array<std::string_view, 4> names{"none", "waiting", "copying", "done"};
  return names[static_cast<size_t>(phase)];
}

TableCounts::TableCounts() {
  id_of(others);
  known_.series.emplace_back(others, TableTally());
}

void TableCounts::continue_from(const TableCounts& earlier) {
  const std::scoped_lock lock(mutex_, earlier.mutex_);
  known_ = earlier.known_;
}

TableCounts::Id TableCounts::id_of(std::string_view table) {
  constexpr size_t longest_name = 400;
  const std::string name = printable(table, longest_name);
  const std::scoped_lock lock(mutex_);
  if (const auto found = known_.ids.find(name); found != known_.ids.end()) return found->second;
  if (known_.entries.size() > most_tables) return 0;
  known_.entries.push_back({{name}});
  return known_.ids[name] = static_cast<Id>(known_.entries.size() - 1);
}

void TableCounts::add(std::span<const Addition> additions) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [table, tally, copied_rows] : additions) {
    Entry& entry = known_.entries[table];
    entry.row.tally.add(tally);
    entry.row.copy.rows += copied_rows;
    // Its whole copy came within one commit.
    if (copied_rows > 0 && entry.row.copy.phase == CopyPhase::none) entry.row.copy.phase = CopyPhase::done;
    const bool streamed = tally.rows + tally.errors > copied_rows;
    if (table != 0 && entry.series == 0 && known_.series.size() <= (streamed ? most_series : most_series / 2)) {
      entry.series = known_.series.size();
      known_.series.emplace_back(entry.row.table, TableTally());
    }
    known_.series[entry.series].second.add(tally);
  }
}

void TableCounts::note_copy(Id table, CopyPhase phase, std::optional<uint64_t> rows) {
  if (table == 0) return;
  const std::scoped_lock lock(mutex_);
  CopyStanding& copy = known_.entries[table].row.copy;
  copy.phase = phase;
  copy.rows = rows.value_or(copy.rows);
}

void TableCounts::note_estimate(Id table, uint64_t rows) {
  const std::scoped_lock lock(mutex_);
  known_.entries[table].row.copy.estimated_rows = rows;
}

std::vector<TableCounts::Row> TableCounts::rows(std::string_view words) const {
  std::vector<Row> rows;
  {
    const std::scoped_lock lock(mutex_);
    for (const Entry& entry : known_.entries) rows.push_back(entry.row);
  }
  if (rows.front().tally.rows + rows.front().tally.errors == 0) rows.erase(rows.begin());
  const std::string wanted = lower_case(words);
  std::erase_if(rows, [&](const Row& row) { return lower_case(row.table).find(wanted) == std::string::npos; });
  return rows;
}

std::vector<std::pair<std::string, TableTally>> TableCounts::series() const {
  const std::scoped_lock lock(mutex_);
  return known_.series;
}

}  // namespace millrace
