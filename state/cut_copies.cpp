#include "state/cut_copies.h"

#include <utility>
#include <vector>

#include "model/log.h"

namespace millrace {

void restart_cut_copies(const Source& source, const std::string& lane, Mark& mark) {
  if (mark.entries.erase(open_run_key) == 0) return;
  std::vector<std::string> tables;
  for (auto& [table, rows] : source.unfinished_copies(mark)) tables.push_back(std::move(table));
  if (tables.empty()) return;
  source.copy_again(mark, tables);
  log_info(lane + ": the last run was cut off within the copy, so its unfinished tables start again");
}

void move_position(const Source& source, Mark& mark, const PositionChoice& choice) {
  auto open_run = mark.entries.extract(open_run_key);
  source.move(mark, choice);
  mark.entries.insert(std::move(open_run));
}

}  // namespace millrace
