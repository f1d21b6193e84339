#include "connectors/mysql/reverse/way_back.h"

#include <fmt/core.h>

#include <optional>
#include <vector>

#include "connectors/mysql/reverse/cutover_note.h"
#include "connectors/mysql/reverse/lane_origin.h"
#include "connectors/mysql/server.h"
#include "connectors/mysql/target_schema/table_intake.h"
#include "connectors/mysql/target_schema/target_server.h"
#include "state/mark_format.h"

namespace millrace {
namespace {

/// The job, the mark's head and the origin of each lane that writes to `server` and has not been cut over.
std::vector<MysqlConnection::Row> lanes_into(MysqlServer& server, const std::string& marks_database) {
  return server.session().query(
      fmt::format("SELECT job, head, value FROM {0}.marks JOIN {0}.mark_entries USING (id) WHERE name = '{1}' AND "
                  "head <> '' AND id NOT IN (SELECT id FROM {0}.mark_entries WHERE name = '{2}')",
                  quote_name(marks_database), LaneOrigin::note, cutover_note));
}

/// Whether a table has rows that the lane of `origin` takes to the very table from which this one would fill it.
bool has_original_rows(const LaneOrigin& origin, const TargetConfig& config, std::span<const TablePtr> tables,
                       MysqlSession& session) {
  TargetServer target(session);
  std::vector<TableName> names;
  for (const TablePtr& table : tables) {
    const TableName name = target.folded(config.names.of(table->name));
    if (origin.copies(name, (table->origin ? table->origin : table)->name)) names.push_back(name);
  }
  target.load(names);
  std::erase_if(names, [&](const TableName& name) { return !target.find(name); });
  return !target.with_rows(names).empty();
}

}  // namespace

bool check_way_back(const MysqlSourceConfig& source, const TargetConfig& target, std::span<const TablePtr> tables,
                    Report& report) try {
  if (tables.empty() || SchemaParts{.config = &target}.keeps_existing_rows()) return true;
  MysqlSession session(target.endpoint);
  for (const MysqlConnection::Row& lane : lanes_into(*reach_first(source.endpoints), target.own_database)) {
    const std::optional<LaneOrigin> origin = LaneOrigin::decode(lane[2]);
    const std::string position = origin ? decode_mark_head(lane[1]).position : "";
    if (position.empty()) continue;
    session.connection();
    if (BinlogPosition::decode(position).server != session.endpoint().identity) continue;
    if (!has_original_rows(*origin, target, tables, session)) continue;
    report.fail("target", fmt::format("the target is the source of the job {}, which has not been cut over", lane[0]),
                fmt::format("keep its rows: `millrace cutover` of that job, with --reverse, starts this one; if that "
                            "job is gone for good, delete its row from {}.marks in this job's source",
                            quote_name(target.own_database)));
    return false;
  }
  return true;
} catch (const Failure&) {
  // Most sources have no marks. The other checks tell of a server that fails.
  return true;
}

}  // namespace millrace
