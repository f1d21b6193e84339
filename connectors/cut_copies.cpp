#include "connectors/cut_copies.h"

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "model/log.h"
#include "model/source.h"

namespace millrace {
namespace {

/// The source refuses the whole list if one of the tables has since left the job.
void copy_again(const Source& source, Mark& mark, std::span<const std::string> tables) {
  try {
    source.copy_again(mark, {tables.begin(), tables.end()});
  } catch (const Failure& failure) {
    if (failure.fault() != Fault::usage) throw;
    if (tables.size() == 1) return;
    copy_again(source, mark, tables.first(tables.size() / 2));
    copy_again(source, mark, tables.subspan(tables.size() / 2));
  }
}

}  // namespace

void restart_unfinished_copies(SinkRequest& request) {
  if (request.source == nullptr) return;
  std::vector<std::string> tables;
  for (auto& [table, rows] : request.source->unfinished_copies(request.stored)) tables.push_back(std::move(table));
  if (tables.empty()) return;
  copy_again(*request.source, request.stored, tables);
  log_info(request.lane + ": the last run was cut off within the copy, so its unfinished tables start again");
}

}  // namespace millrace
