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
std::vector<MysqlConnection::Row> lanes_in(MysqlSession& server, const std::string& marks_database) try {
  return server.query(
      fmt::format("SELECT job, head, value FROM {0}.marks JOIN {0}.mark_entries USING (id) WHERE name = '{1}' AND "
                  "head <> '' AND id NOT IN (SELECT id FROM {0}.mark_entries WHERE name = '{2}')",
                  quote_name(marks_database), LaneOrigin::note, cutover_note));
} catch (const MysqlFailure& failure) {
  if (failure.fault() == Fault::transient) throw;
  // The table is another program's, or the user may not read it.
  return {};
}

/// The other job may keep its marks in any database. The fourth value of each row names that.
std::vector<MysqlConnection::Row> lanes_into(MysqlSession& server) {
  std::vector<MysqlConnection::Row> lanes;
  for (const auto& found :
       server.query("SELECT table_schema FROM information_schema.tables WHERE table_name = 'mark_entries'")) {
    for (MysqlConnection::Row& lane : lanes_in(server, found[0])) {
      lane.push_back(found[0]);
      lanes.push_back(std::move(lane));
    }
  }
  return lanes;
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
  for (const MysqlConnection::Row& lane : lanes_into(reach_first(source.endpoints)->session())) {
    const std::optional<LaneOrigin> origin = LaneOrigin::decode(lane[2]);
    const std::string position = origin ? decode_mark_head(lane[1]).position : "";
    if (position.empty()) continue;
    session.connection();
    if (BinlogPosition::decode(position).server != session.endpoint().identity) continue;
    if (!has_original_rows(*origin, target, tables, session)) continue;
    report.fail("target", fmt::format("the target is the source of the job {}, which has not been cut over", lane[0]),
                fmt::format("keep its rows: `millrace cutover` of that job, with --reverse, starts this one; if that "
                            "job is gone for good, delete its row from {}.marks in this job's source",
                            quote_name(lane[3])));
    return false;
  }
  return true;
} catch (const Failure& failure) {
  report.fail("target", failure.cause(), failure.remedy());
  return false;
}

}  // namespace millrace
