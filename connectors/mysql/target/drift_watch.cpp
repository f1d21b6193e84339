#include "connectors/mysql/target/drift_watch.h"

#include <utility>
#include <vector>

#include "connectors/mysql/schema/shown_tables.h"

namespace millrace {

void DriftWatch::note_write(const TargetTable& table) {
  written_.try_emplace(table.name, &watched_.try_emplace(table.name, Watched{table.fingerprint}).first->second);
}

void DriftWatch::check(MysqlConnection& connection) {
  // No server rebuilds a table faster.
  constexpr std::chrono::milliseconds rest{3};
  std::vector<TableName> due;
  for (const auto& [name, watched] : written_) {
    if (std::chrono::steady_clock::now() >= watched->due) due.push_back(name);
  }
  std::vector<std::string> shown = show_create(connection, due);
  for (size_t i = 0; i < due.size(); ++i) {
    Watched& watched = *written_.at(due[i]);
    if (fingerprint_of(std::move(shown[i])) != watched.fingerprint) {
      throw Failure(Fault::transient, "the target's table " + due[i].dotted() + " was altered, and not by the job");
    }
    watched.due = std::chrono::steady_clock::now() + rest;
  }
}

void DriftWatch::clear() {
  watched_.clear();
  written_.clear();
}

}  // namespace millrace
