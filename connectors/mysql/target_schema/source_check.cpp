#include "connectors/mysql/target_schema/source_check.h"

#include <fmt/format.h>

#include <array>
#include <optional>
#include <set>

#include "connectors/mysql/schema/some_of.h"
#include "model/random_id.h"

namespace millrace {
namespace {

/// Neither addresses nor identities tell: one server may have several, and a clone may share one.
bool is_same_server(MysqlConnection& source, TargetServer& target) {
  const std::string lock = fmt::format("'millrace probe {}'", random_id(8));
  target.query(fmt::format("DO GET_LOCK({}, 0)", lock));
  const bool same = !source.query(fmt::format("SELECT IS_USED_LOCK({})", lock)).at(0).at(0).empty();
  target.query(fmt::format("DO RELEASE_LOCK({})", lock));
  return same;
}

bool check_apart(const TableSelection& given, const SchemaParts& target, std::span<const TablePtr> tables,
                 Report& report) {
  const TableSelection selection = target.server->dialect().lower_case_names ? given.in_lower_case() : given;
  std::vector<std::string> own;
  std::vector<std::string> captured;
  const auto judge = [&](const TableName& source, const TableName& name) {
    if (selection.contains(name)) (name == source ? own : captured).push_back(name.dotted());
  };
  for (const TablePtr& table : tables)
    judge((table->origin ? table->origin : table)->name, target.designer->name_of(table->name));
  if (tables.empty()) {
    for (const std::string& database : selection.databases) {
      judge({database, "*"}, target.designer->name_of({database, "*"}));
    }
  }
  judge({}, target.server->folded({target.config->own_database, "marks"}));

  const std::string remedy = "name another server in url, or a database that the source does not select";
  if (!own.empty()) {
    report.fail("target", "the target is the source's own tables: " + some_of(own), remedy);
  } else if (!captured.empty()) {
    report.fail("target", "the job would capture what it writes to " + some_of(captured), remedy);
  }
  return own.empty() && captured.empty();
}

void check_packets(MysqlConnection& source, TargetServer& target, Report& report) {
  constexpr std::string_view ask = "SELECT @@max_allowed_packet";
  const uint64_t ours = std::stoull(target.query(ask).at(0).at(0));
  const uint64_t theirs = std::stoull(source.query(ask).at(0).at(0));
  if (ours >= theirs) {
    report.pass("target packets", fmt::format("max_allowed_packet is {}", ours));
  } else {
    report.warn(
        "target packets",
        fmt::format("max_allowed_packet is {}, and {} at the source, so a large row may be refused", ours, theirs),
        fmt::format("on the target, SET GLOBAL max_allowed_packet = {}", theirs));
  }
}

void list_uncopied(MysqlConnection& source, const TableSelection& selection, std::span<const TablePtr> tables,
                   Report& report) {
  struct Kind {
    std::string_view label;
    std::string_view columns;
    std::string_view table;
  };
  // Without SHOW VIEW, an account sees views only among the tables.
  constexpr std::array kinds{
      Kind{"views", "TABLE_SCHEMA, TABLE_NAME", "TABLES WHERE TABLE_TYPE = 'VIEW' AND TABLE_SCHEMA"},
      Kind{"routines", "ROUTINE_SCHEMA, ROUTINE_NAME", "ROUTINES WHERE ROUTINE_SCHEMA"},
      Kind{"triggers", "TRIGGER_SCHEMA, TRIGGER_NAME", "TRIGGERS WHERE TRIGGER_SCHEMA"},
      Kind{"events", "EVENT_SCHEMA, EVENT_NAME", "EVENTS WHERE EVENT_SCHEMA"}};
  std::set<std::string> databases;
  for (const std::string& database : selection.databases) databases.insert(quote_text(database));
  for (const TablePtr& table : tables) databases.insert(quote_text(source_name_of(*table).database));
  if (databases.empty()) return;

  std::vector<std::string> lists;
  for (const Kind& kind : kinds) {
    std::vector<std::string> names;
    for (const auto& row : source.query(fmt::format("SELECT {} FROM information_schema.{} IN ({}) ORDER BY 1, 2",
                                                    kind.columns, kind.table, fmt::join(databases, ",")))) {
      names.push_back(row[0] + '.' + row[1]);
    }
    if (!names.empty()) lists.push_back(fmt::format("{} {}", kind.label, fmt::join(names, ", ")));
  }
  if (lists.empty()) {
    report.pass("not copied", "the source's user sees no view, routine, trigger or event");
  } else {
    report.warn(
        "not copied", fmt::to_string(fmt::join(lists, "; ")),
        "create them in the target yourself, triggers and events only after the cutover; the source's user sees "
        "all only with TRIGGER, EVENT and EXECUTE");
  }
}

}  // namespace

bool check_against_source(const MysqlSourceConfig& source, const SchemaParts& target, std::span<const TablePtr> tables,
                          Report& report) {
  bool first = true;
  for (const MysqlEndpoint& endpoint : source.endpoints) {
    std::optional<MysqlConnection> connection;
    try {
      connection.emplace(endpoint);
    } catch (const MysqlFailure&) {
      // The source's own check tells of that.
      continue;
    }
    if (is_same_server(*connection, *target.server) && !check_apart(source.selection, target, tables, report))
      return false;
    if (!std::exchange(first, false)) continue;
    check_packets(*connection, *target.server, report);
    list_uncopied(*connection, source.selection, tables, report);
  }
  return true;
}

}  // namespace millrace
