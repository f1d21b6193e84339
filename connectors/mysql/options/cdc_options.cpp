#include "connectors/mysql/options/cdc_options.h"

#include <fmt/core.h>

#include "codecs/binlog/gtid_set.h"
#include "config/pattern.h"
#include "connectors/capture_options.h"
#include "connectors/debezium_options.h"
#include "connectors/mysql/jdbc_sink.h"
#include "connectors/mysql/options/copy_options.h"
#include "connectors/mysql/options/endpoint_options.h"
#include "model/text.h"

namespace millrace {
namespace {

std::vector<Option> selection_options() {
  return {
      {.name = "table-names",
       .type = OptionType::list,
       .help = "Tables to capture, as `database.table`. The database may be left out when the job names just one.",
       .aliases = {"table-name"}},
      {.name = "table-pattern", .help = "Instead of `table-names`: an RE2 expression for a whole `database.table`."},
      {.name = "database-names",
       .type = OptionType::list,
       .help = "Only tables of these databases; alone, all of their tables.",
       .aliases = {"database-name"}},
      {.name = "database-pattern", .help = "Only tables of databases whose whole name matches this RE2 expression."},
      {.name = "table-names-config",
       .type = OptionType::blocks,
       .help = "Settings of single tables.",
       .members = {{.name = "table", .help = "The table, as `database.table`.", .required = true},
                   {.name = "primaryKeys",
                    .type = OptionType::list,
                    .help =
                        "The columns of the records' key, in place of the table's own. They must tell its rows apart."},
                   {.name = "snapshotSplitColumn",
                    .help =
                        "The column to cut the copy by, in place of the key. It must be unique and not nullable."}}},
  };
}

std::vector<Option> start_options() {
  return {
      {.name = "startup.mode",
       .type = OptionType::choice,
       .fallback = "initial",
       .help = "Where the job's first run starts. `initial` copies the existing rows and streams; `snapshot-only` ends "
               "after the copy.",
       .choices = {"initial", "earliest", "latest", "specific", "timestamp", "snapshot-only"}},
      {.name = "startup.specific-offset.file", .help = "For `specific`: the binlog file."},
      {.name = "startup.specific-offset.pos",
       .type = OptionType::integer,
       .help = "For `specific`: an offset between two transactions of that file."},
      {.name = "startup.specific-offset.gtid-set",
       .help = "For `specific`: the transactions to start after. It takes the place of file and offset."},
      {.name = "startup.specific-offset.skip-events",
       .type = OptionType::integer,
       .help =
           "For `specific`: leaves out this many binlog events of the first transaction, counted from its `BEGIN`."},
      {.name = "startup.specific-offset.skip-rows",
       .type = OptionType::integer,
       .help = "Then leaves out this many rows of the next event that has any."},
      {.name = "startup.timestamp", .type = OptionType::integer, .help = "For `timestamp`: milliseconds since 1970."},
  };
}

TableSelection read_selection(const Settings& settings, const std::string& url_database) {
  TableSelection selection{.table_pattern = read_pattern(settings, "table-pattern"),
                           .database_pattern = read_pattern(settings, "database-pattern"),
                           .table_filter = read_debezium_filter(settings, "table"),
                           .database_filter = read_debezium_filter(settings, "database")};
  for (const std::string& database : settings.list("database-names")) selection.databases.insert(database);
  std::set<std::string> known = selection.databases;
  if (known.empty() && !url_database.empty()) known.insert(url_database);
  for (const std::string& name : settings.list("table-names")) {
    const TableName table = read_table_name(settings, "table-names", name, known);
    selection.tables.insert(table);
    if (!selection.databases.empty() && !selection.databases.contains(table.database)) {
      settings.reject("table-names", fmt::format("{} is in none of database-names", name), "add its database there");
    }
  }
  if (settings.has("table-names") && selection.tables.empty()) settings.reject("table-names", "table-names is empty");
  if (!selection.tables.empty() && selection.table_pattern) {
    settings.reject("table-pattern", "table-names and table-pattern are both set", "keep one");
  }
  if (!selection.tables.empty() || selection.table_pattern || selection.database_pattern ||
      selection.table_filter.include || selection.database_filter.include) {
    return selection;
  }
  selection.databases = known;
  if (known.empty()) {
    settings.reject("table-names", "no table is selected", "set table-names, table-pattern or database-names");
  }
  return selection;
}

/// Reads the options that go with `startup.mode` or `stop.mode`; `side` is "startup" or "stop".
PositionChoice read_choice(const Settings& settings, const std::string& side) {
  const std::string mode = settings.text(side + ".mode");
  const auto given = [&](const std::string& option, std::string_view for_mode, bool required) {
    const std::string name = side + '.' + option;
    if (settings.has(name) && mode != for_mode) {
      settings.reject(name, fmt::format("{} has no meaning when {}.mode is {}", name, side, mode),
                      fmt::format("remove it, or set {}.mode = {}", side, for_mode));
    }
    if (!settings.has(name) && mode == for_mode && required) {
      settings.reject(side + ".mode", fmt::format("{}.mode = {} needs {}", side, mode, name), "add it");
    }
    return settings.has(name);
  };
  PositionChoice choice;
  if (side == "startup" && given("specific-offset.gtid-set", "specific", false)) {
    choice.gtids = settings.text("startup.specific-offset.gtid-set");
    if (!GtidSet::parse(*choice.gtids)) {
      settings.reject("startup.specific-offset.gtid-set", "this is not a GTID set", "write UUID:1-5,UUID:1-9");
    }
  }
  if (given("specific-offset.file", "specific", !choice.gtids))
    choice.file = settings.text(side + ".specific-offset.file");
  if (given("specific-offset.pos", "specific", !choice.gtids))
    choice.offset = settings.integer(side + ".specific-offset.pos");
  if (given("timestamp", "timestamp", true)) choice.timestamp = settings.integer(side + ".timestamp");
  return choice;
}

StartMode start_named(std::string_view mode) {
  if (mode == "initial") return StartMode::initial;
  if (mode == "snapshot-only") return StartMode::snapshot_only;
  if (mode == "latest") return StartMode::latest;
  return mode == "earliest" ? StartMode::earliest : StartMode::chosen;
}

std::optional<StartMode> read_debezium_start(const Settings& settings) {
  const std::string mode = settings.text("debezium.snapshot.mode");
  if (mode.empty()) return std::nullopt;
  if (mode == "initial") return StartMode::initial;
  if (mode == "initial_only") return StartMode::snapshot_only;
  return mode == "never" ? StartMode::earliest : StartMode::latest;
}

StartMode read_start(const Settings& settings) {
  const StartMode own = start_named(settings.text("startup.mode"));
  const std::optional<StartMode> debezium = read_debezium_start(settings);
  if (!debezium || !settings.has("startup.mode")) return debezium.value_or(own);
  const auto copies = [](StartMode mode) { return mode == StartMode::initial || mode == StartMode::snapshot_only; };
  if (own != *debezium && (copies(own) || copies(*debezium))) {
    settings.reject("debezium.snapshot.mode", "debezium.snapshot.mode contradicts startup.mode", "keep one");
  }
  return own;
}

uint64_t read_skip(const Settings& settings, std::string_view name) {
  if (settings.integer(name) > 0 && settings.text("startup.mode") != "specific") {
    settings.reject(name, fmt::format("{} has a meaning only when startup.mode is specific", name), "remove it");
  }
  return settings.integer(name);
}

StopMode read_stop(const Settings& settings, const JobFile& job) {
  const std::string mode = settings.text("stop.mode");
  if (mode == "never") return job.bounded ? StopMode::latest : StopMode::never;
  return mode == "latest" ? StopMode::latest : StopMode::chosen;
}

std::optional<uint32_t> read_server_id(const Settings& settings, size_t lanes) {
  if (!settings.has("server-id")) return std::nullopt;
  const std::string text = settings.text("server-id");
  const std::vector<std::string_view> bounds = split(text, '-');
  const uint32_t first = parse_number<uint32_t>(trimmed(bounds.front())).value_or(0);
  const uint32_t last = parse_number<uint32_t>(trimmed(bounds.back())).value_or(0);
  if (bounds.size() > 2 || first == 0 || last < first) {
    settings.reject("server-id", fmt::format("server-id '{}' is not an id or a range of ids", text),
                    "write 5400 or 5400-5408, within 1 to 4294967295");
  }
  if (last - first + 1 < lanes) {
    settings.reject("server-id", fmt::format("each of the {} sinks reads the binlog under an id of its own", lanes),
                    fmt::format("remove server-id, or write {}-{}", first, first + lanes - 1));
  }
  return first;
}

/// Tables that are merged lose the keys between them, and under IGNORE nothing makes sure that the target has any.
bool keeps_foreign_keys(const PluginBlock& jdbc) {
  return jdbc.settings.text("table").find("${table_name}") != std::string::npos &&
         jdbc.settings.text("schema_save_mode") != "IGNORE";
}

}  // namespace

std::vector<Option> run_options() {
  return {
      {.name = "stop.mode",
       .type = OptionType::choice,
       .fallback = "never",
       .help = "Where each run ends. `latest` is the end of the binlog when the run starts.",
       .choices = {"never", "latest", "specific", "timestamp"}},
      {.name = "stop.specific-offset.file", .help = "For `specific`: the binlog file."},
      {.name = "stop.specific-offset.pos",
       .type = OptionType::integer,
       .help = "For `specific`: transactions that end after this offset are left out."},
      {.name = "stop.timestamp",
       .type = OptionType::integer,
       .help = "For `timestamp`: the run ends before the first later commit. Milliseconds since 1970."},
      {.name = "server-id",
       .help =
           "The id to read the binlog under, or a range `a-b` with one for each sink. Unset, the job takes ids that "
           "cannot clash."},
      {.name = "unlogged_cascades",
       .type = OptionType::choice,
       .fallback = "stop",
       .help =
           "The server does not log rows that a foreign key's `CASCADE` or `SET NULL` changes. `accept` runs the job "
           "without those changes.",
       .choices = {"stop", "accept"}},
  };
}

std::vector<Option> cdc_options() {
  return joined({endpoint_options(), selection_options(), start_options(), run_options(), copy_options(),
                 capture_options(), debezium_options()});
}

TableName read_table_name(const Settings& settings, std::string_view option, const std::string& name,
                          const std::set<std::string>& databases) {
  // A known database decides where a name with several dots splits.
  for (const std::string& database : databases) {
    if (name.starts_with(database + '.')) return {database, name.substr(database.size() + 1)};
  }
  const size_t dot = name.find('.');
  if (dot == std::string::npos && databases.size() == 1 && !name.empty()) return {*databases.begin(), name};
  if (dot == std::string::npos || dot == 0 || dot + 1 == name.size()) {
    settings.reject(option, fmt::format("'{}' does not name a database and a table", name), "write database.table");
  }
  return {name.substr(0, dot), name.substr(dot + 1)};
}

std::map<TableName, Settings> read_table_settings(const Settings& settings) {
  const std::vector<std::string> databases = settings.list("database-names");
  std::map<TableName, Settings> tables;
  for (const Settings& table : settings.blocks("table-names-config")) {
    const TableName name = read_table_name(table, "table", table.text("table"), {databases.begin(), databases.end()});
    if (!tables.emplace(name, table).second) {
      table.reject("table", name.dotted() + " is in table-names-config twice", "keep one entry");
    }
  }
  return tables;
}

void read_run_options(const Settings& settings, const JobFile& job, MysqlSourceConfig& config) {
  config.stop = read_stop(settings, job);
  config.stop_at = read_choice(settings, "stop");
  config.server_id = read_server_id(settings, job.sinks.size());
  config.accept_unlogged_cascades = settings.text("unlogged_cascades") == "accept";
  config.sinks_cascade = job.sinks_cascade && std::ranges::all_of(job.sinks, keeps_foreign_keys);
  config.hides_columns = !job.transforms.empty();
  config.copy.hidden_keys = HiddenKeys(job);
  for (const PluginBlock& sink : job.sinks) {
    config.feeds_mysql.push_back(sink.declaration == &jdbc_sink_plugin().declaration);
  }
}

MysqlSourceConfig read_cdc_options(const Settings& settings, const JobFile& job) {
  ServerAccess access = read_endpoint_options(settings);
  MysqlSourceConfig config{.endpoints = std::move(access.endpoints),
                           .selection = read_selection(settings, access.database),
                           .start = read_start(settings),
                           .start_at = read_choice(settings, "startup"),
                           .start_skip = {read_skip(settings, "startup.specific-offset.skip-events"),
                                          read_skip(settings, "startup.specific-offset.skip-rows")},
                           .copy = read_copy_options(settings, job)};
  read_run_options(settings, job, config);
  for (const auto& [name, table] : read_table_settings(settings)) {
    if (!config.selection.contains(name)) {
      table.reject("table", name.dotted() + " is in table-names-config, but the job does not select it",
                   "correct the name, or remove the entry");
    }
    if (table.has("snapshotSplitColumn")) config.copy.split_columns[name] = table.text("snapshotSplitColumn");
  }
  return config;
}

}  // namespace millrace
