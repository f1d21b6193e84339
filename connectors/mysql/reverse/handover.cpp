#include "connectors/mysql/reverse/handover.h"

#include <fmt/core.h>
#include <mysql/mysqld_error.h>

#include <algorithm>
#include <set>

#include "connectors/mysql/binlog/binlog_cursor.h"
#include "connectors/mysql/copy/copy_marks.h"
#include "connectors/mysql/reverse/cutover_note.h"
#include "connectors/mysql/schema/table_listing.h"
#include "connectors/mysql/target/target_failure.h"
#include "connectors/mysql/target_schema/schema_notes.h"
#include "connectors/mysql/verify/pairing.h"
#include "connectors/mysql/verify/pending_changes.h"
#include "model/log.h"

namespace millrace {
namespace {

size_t prepared_in_the_log(MysqlServer& source) {
  std::set<std::string> open;
  const BinlogOffset end = source.log_end();
  for (BinlogCursor cursor(source, {.place = {source.log_files().front().file}}); cursor.place() < end;) {
    const EventRole role = cursor.next();
    if (role == EventRole::xa_prepare) open.insert(cursor.transaction().subject());
    if (role == EventRole::xa_commit || role == EventRole::xa_rollback) open.erase(cursor.transaction().subject());
  }
  return open.size();
}

size_t prepared_transactions(MysqlServer& source) {
  try {
    return source.session().query("XA RECOVER").size();
  } catch (const MysqlFailure& failure) {
    if (failure.fault() == Fault::transient) throw;
  }
  if (source.session().query("SHOW GLOBAL STATUS LIKE 'Com\\_xa\\_prepare'").at(0).at(1) == "0") return 0;
  log_info("searching the binlog for prepared XA transactions; the grant XA_RECOVER_ADMIN would spare that");
  return prepared_in_the_log(source);
}

/// 0 if it has none.
uint64_t counter_of(MysqlConnection& server, const TableName& table) {
  server.query(fresh_figures);
  return listed_figure(server, table, "AUTO_INCREMENT");
}

Entries notes_of(const Replication& replication) {
  MysqlConnection target(replication.target->endpoint);
  return replication.marks.read(target).value_or(TargetMarks::Stored()).notes;
}

}  // namespace

void require_frozen(MysqlServer& source) {
  const std::string address = source.endpoint().address();
  std::set<std::string> set;
  for (const auto& row :
       source.session().query("SHOW GLOBAL VARIABLES WHERE Variable_name IN ('read_only', 'super_read_only')")) {
    if (row.at(1) != "OFF") set.insert(row.at(0));
  }
  if (!set.contains("read_only")) {
    throw Failure(Fault::blocked, fmt::format("the source {} still takes writes", address),
                  fmt::format("stop the application's writes, run SET GLOBAL {} = ON there, and cut over again",
                              source.is_mariadb() ? "read_only" : "super_read_only"));
  }
  if (const size_t prepared = prepared_transactions(source); prepared > 0) {
    throw Failure(
        Fault::blocked,
        fmt::format("the source {} has prepared XA transactions, which may yet commit: {}", address, prepared),
        "list them with XA RECOVER, commit or roll back each, and cut over again");
  }
  if (!set.contains("super_read_only"))
    log_warning("privileged accounts can still write to the source; the cutover fails if one does before it ends");
}

bool has_caught_up(const MysqlSourceConfig& config, MysqlServer& source, const Mark& mark) {
  if (mark.head.position.empty() || !CopyMarks(mark.entries).unfinished().empty()) return false;
  return PendingChanges(config, source, mark).read_on([](const Batch& batch) { return batch.runs.empty(); });
}

bool awaits_indexes(const Replication& replication) {
  return !SchemaNotes(notes_of(replication), {}).late_indexes().empty();
}

void note_cutover(Replication replication) try {
  MysqlConnection target(replication.target->endpoint);
  replication.marks.take_over(target);
  target.query("BEGIN");
  replication.marks.write_notes(target, {{std::string(cutover_note), "1"}});
  target.query("COMMIT");
} catch (const MysqlFailure& failure) {
  throw as_target_failure(failure);
}

bool was_cut_over(const Replication& replication) {
  return notes_of(replication).contains(std::string(cutover_note));
}

std::vector<std::string> raise_counters(const Replication& replication) try {
  const std::unique_ptr<MysqlServer> source = reach_first(replication.source.endpoints);
  MysqlServer target(replication.target->endpoint);
  const auto pairs = pair_tables(replication, *source, target, [](const auto&, const auto&) { return true; });
  MysqlConnection& connection = target.session().connection();
  connection.query("SET lock_wait_timeout = 20");
  std::vector<std::string> raised;
  for (const PairPtr& pair : pairs) {
    if (!pair->definition || std::ranges::none_of(pair->definition->columns, &ColumnDefinition::auto_increment))
      continue;
    uint64_t wanted = 0;
    for (const TableName& name : pair->blank.sources)
      wanted = std::max(wanted, counter_of(source->session().connection(), name));
    const uint64_t found = counter_of(connection, pair->name());
    if (wanted <= found) continue;
    connection.query(fmt::format("/* millrace:{} */ ALTER TABLE {} AUTO_INCREMENT = {}", replication.marks.id(),
                                 quoted(pair->name()), wanted));
    raised.push_back(fmt::format("{}: AUTO_INCREMENT raised from {} to {}", pair->name().dotted(), found, wanted));
  }
  return raised;
} catch (const MysqlFailure& failure) {
  throw as_target_failure(failure);
}

}  // namespace millrace
