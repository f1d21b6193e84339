#include <fmt/format.h>

#include <algorithm>

#include "connectors/mysql/schema/schema_history.h"
#include "connectors/mysql/schema/some_of.h"

namespace millrace {
namespace {

void check_presence(const TableSelection& selection, const Catalog& catalog, const std::vector<TablePtr>& tables,
                    bool resuming, Report& report) {
  std::set<TableName> wanted = selection.tables;
  for (const auto& [name, table] : catalog.tables()) wanted.insert(name);
  std::vector<std::string> missing;
  for (const TableName& name : wanted) {
    const DefinitionPtr table = catalog.find(name);
    if (catalog.captures(name) && (!table || !table->trusted)) missing.push_back(name.dotted());
  }
  for (const std::string& database : selection.databases) {
    if (selection.may_contain(database) && !catalog.database(database)) missing.push_back("database " + database);
  }

  if (!missing.empty() && resuming) {
    // The job has yet to read the DDL that removed them.
    report.warn("tables", "dropped, renamed or not readable by this user: " + some_of(missing),
                "if they are gone for good, remove them from the job once it has caught up");
  } else if (!missing.empty()) {
    const auto has_wildcard = [](const std::string& name) { return name.find_first_of("*%") != std::string::npos; };
    report.fail("tables", "not found, not readable by this user, or a view: " + some_of(missing),
                std::ranges::any_of(missing, has_wildcard)
                    ? "a name takes no wildcard: use database-names for whole databases, or table-pattern"
                    : "check the spelling and letter case, and GRANT SELECT on it to the job's user");
  } else if (tables.empty()) {
    report.warn("tables", "no table is selected yet; any that is created later will be captured",
                "if some should be, check the selection and GRANT SELECT on them to the job's user");
  } else {
    std::vector<std::string> names;
    names.reserve(tables.size());
    for (const TablePtr& table : tables) names.push_back(table->name.dotted());
    report.pass("tables", some_of(names));
  }
}

void check_oddities(const Catalog& catalog, Report& report) {
  std::vector<std::string> shadows;
  std::vector<std::string> in_doubt;
  for (const auto& [name, table] : catalog.tables()) {
    if (catalog.scope().selects(name) && !catalog.captures(name)) shadows.push_back(name.dotted());
    if (catalog.captures(name) && table->has_labels_in_doubt()) in_doubt.push_back(name.dotted());
  }
  if (!shadows.empty()) {
    report.warn("shadow tables", "left out as working tables of an online schema change: " + some_of(shadows),
                "to capture one, list it in table-names");
  }
  if (!in_doubt.empty()) {
    report.warn("labels", "the server prints a ? that may hide an emoji in ENUM or SET labels of " + some_of(in_doubt),
                "set binlog_row_metadata = FULL, or a row with such a label stops the job");
  }
}

void check_cascades(const Cascades& cascades, Report& report) {
  std::vector<std::string> on_update;
  for (const auto& [parent, triggers] : cascades.on_update) {
    for (const Cascades::Trigger& trigger : triggers) on_update.push_back(trigger.description);
  }
  if (!cascades.on_delete.empty()) {
    const Failure failure = unlogged_cascade(cascades.on_delete);
    report.fail("cascades", failure.cause(), failure.remedy());
  } else if (!on_update.empty()) {
    report.warn(
        "cascades", "the job stops if a referenced key is ever updated: " + some_of(on_update),
        "leave those keys as they are, or set unlogged_cascades = accept to go on without the cascaded changes");
  } else {
    report.pass("cascades", "no foreign key changes captured rows unseen");
  }
}

}  // namespace

Failure unlogged_cascade(const std::vector<std::string>& keys) {
  return {Fault::blocked, "the server does not log the rows that are changed by " + some_of(keys),
          "drop the key's action, leave the table out of the job, or set unlogged_cascades = accept to go on without "
          "those changes; a job with only Jdbc sinks repeats them if it captures the parent too"};
}

std::vector<TablePtr> check_tables(const SchemaHistory::Options& options, const Entries& entries, MysqlSession& session,
                                   CharsetCatalog& charsets, Report& report) {
  std::optional<SchemaHistory> today;
  try {
    today.emplace(options, entries, session, charsets).adopt_missing_tables();
  } catch (const Failure& failure) {
    if (failure.fault() == Fault::transient) throw;
    report.fail("tables", failure.cause(), failure.remedy());
    return {};
  }
  const Catalog& catalog = today->catalog();
  std::vector<TablePtr> tables = today->captured_tables();
  check_presence(options.selection, catalog, tables, !entries.empty() && !today->selection_is_new(), report);
  check_oddities(catalog, report);
  if (options.accept_unlogged_cascades) {
    report.pass("cascades", "unlogged_cascades = accept");
  } else {
    check_cascades(today->cascades(), report);
  }
  return tables;
}

}  // namespace millrace
