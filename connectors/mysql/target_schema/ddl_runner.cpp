#include "connectors/mysql/target_schema/ddl_runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "connectors/mysql/target/target_failure.h"
#include "model/crash_point.h"
#include "model/wait_note.h"

namespace millrace {
namespace {

/// Foreign keys are off, since a parent may be uncaptured or still to be copied; the source has checked them.
std::string settings(bool strict) {
  return fmt::format(
      "SET SESSION foreign_key_checks = 0, time_zone = '+00:00', sql_mode = "
      "'PIPES_AS_CONCAT,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION{}'"
      " /*!80000 , explicit_defaults_for_timestamp = 1 */ /*M!101000 , explicit_defaults_for_timestamp = 1 */"
      " /*!80400 , restrict_fk_on_non_standard_key = 0 */",
      strict ? ",STRICT_ALL_TABLES" : "");
}

std::string shortened(const std::string& sql) {
  constexpr size_t most_shown = 400;
  return sql.size() <= most_shown ? sql : sql.substr(0, sql.rfind(' ', most_shown)) + " ...";
}

}  // namespace

DdlRunner::DdlRunner(TargetServer& server, SchemaNotes& notes, std::string lane_id, std::function<void()> before_ddl)
    : server_(&server), notes_(&notes), lane_id_(std::move(lane_id)), before_ddl_(std::move(before_ddl)) {}

void DdlRunner::run(const DdlStep& step) {
  before_ddl_();
  const WaitNote wait(fmt::format("the target is running {}, or waits for a lock that another session has on the table",
                                  shortened(step.sql)));
  server_->query(settings(step.strict));
  try {
    crash_point("ddl.before_step");
    server_->query(fmt::format("/* millrace:{} */ {}", lane_id_, step.sql));
    crash_point("ddl.after_step");
  } catch (const MysqlFailure& failure) {
    // No statement is to blame for a full disk or a read-only server.
    if (as_target_failure(failure).fault() != Fault::blocked) throw as_target_failure(failure);
    throw Failure(Fault::blocked, fmt::format("the target refused {}: {}", shortened(step.sql), failure.cause()),
                  "mend what the server reports, or make the change in the target yourself");
  }
}

void DdlRunner::run_once(const DdlPlan& plan) {
  if (std::ranges::all_of(plan.steps, [](const DdlStep& step) { return step.witness.table.empty(); })) {
    for (const DdlStep& step : plan.steps) run(step);
    notes_->keep(plan.notes);
    return;
  }
  resume(plan);
  EntryChanges changes = plan.notes;
  SchemaNotes::put_plan(changes, std::nullopt);
  notes_->keep(changes);
}

void DdlRunner::resume(const DdlPlan& plan) {
  const bool is_new = !notes_->plan() || notes_->plan()->digest != plan.digest;
  const DdlProgress last = is_new ? DdlProgress() : notes_->progress();
  for (size_t i = last.step; i < plan.steps.size(); ++i) {
    const DdlStep& step = plan.steps[i];
    server_->forget();
    const std::string fingerprint = step.witness.table.empty() ? "" : server_->fingerprint(step.witness);
    if (i == last.step && last.witnessed && *last.witnessed != fingerprint) continue;
    EntryChanges begun;
    if (is_new && i == 0) SchemaNotes::put_plan(begun, plan);
    SchemaNotes::put_progress(begun, {i, fingerprint});
    notes_->save(begun);
    try {
      run(step);
    } catch (const Failure& failure) {
      if (failure.fault() == Fault::transient) throw;
      // Whatever a person now does to the witness must not pass for this step.
      EntryChanges changes;
      if (i == 0) SchemaNotes::put_plan(changes, std::nullopt);
      if (i > 0) SchemaNotes::put_progress(changes, {i});
      notes_->save(changes);
      throw;
    }
  }
  server_->forget();
}

void DdlRunner::run_custom(const std::string& sql, const std::string& own_database) {
  const std::string runs = quoted({own_database, "custom_sql_runs"});
  run({"CREATE TABLE IF NOT EXISTS " + runs + " (lane CHAR(32) CHARACTER SET ascii PRIMARY KEY) ENGINE=InnoDB"});
  if (!server_->query(fmt::format("SELECT 1 FROM {} WHERE lane = '{}'", runs, lane_id_)).empty()) return;
  server_->query("SET SESSION foreign_key_checks = 1, sql_mode = DEFAULT");
  const WaitNote wait("the target is running custom_sql");
  server_->query("BEGIN");
  try {
    server_->query(fmt::format("/* millrace:{} */ {}", lane_id_, sql));
  } catch (const MysqlFailure& failure) {
    if (failure.fault() == Fault::transient) throw;
    server_->query("ROLLBACK");
    throw Failure(Fault::blocked, "the target refused custom_sql: " + failure.cause(),
                  "make it one statement, with a database in each table's name");
  }
  server_->query(fmt::format("INSERT INTO {} VALUES ('{}')", runs, lane_id_));
  server_->query("COMMIT");
  server_->query(settings(false));
  server_->forget();
}

}  // namespace millrace
