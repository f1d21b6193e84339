#include "connectors/mysql/verify/foreign_rows.h"

#include <fmt/core.h>

#include "connectors/mysql/target_schema/schema_notes.h"
#include "model/text.h"

namespace millrace {

ForeignRows::ForeignRows(const Replication& replication) {
  MysqlConnection connection(replication.target->endpoint);
  const auto own = replication.marks.read(connection);
  if (!own) return;
  replication.marks.read_other_jobs(connection, [&](const std::string& job, const Entries& stored) {
    const SchemaNotes notes(stored, {});
    for (const auto& [source, note] : notes.tables()) origins_[lower_case(note.target.dotted())] = "the job " + job;
  });
  const SchemaNotes notes(own->notes, {});
  for (const auto& [source, note] : notes.tables()) {
    if (note.had_rows) origins_[lower_case(note.target.dotted())] = "before the job, which data_save_mode kept";
  }
}

std::string ForeignRows::reason_to_spare(const TableName& table) const {
  const auto origin = origins_.find(lower_case(table.dotted()));
  if (origin == origins_.end()) return {};
  return fmt::format("the table also has rows from {}, so no surplus row was deleted; delete those that should go",
                     origin->second);
}

}  // namespace millrace
