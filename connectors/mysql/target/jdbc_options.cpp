#include "connectors/mysql/target/jdbc_options.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "connectors/mysql/options/endpoint_options.h"
#include "connectors/mysql/target/target_marks.h"
#include "connectors/sink_options.h"
#include "model/text.h"

namespace millrace {
namespace {

std::vector<Option> naming_options() {
  return {
      {.name = "database",
       .help = "The target's database. It may have `${database_name}` and `${table_name}`. The default is the one in "
               "`url`, or else the source's name."},
      {.name = "table", .fallback = "${table_name}", .help = "The target's table, with the same placeholders."},
      {.name = "tablePrefix", .help = "Goes before `table`."},
      {.name = "tableSuffix", .help = "Goes after `table`."},
      {.name = "field_ide",
       .type = OptionType::choice,
       .fallback = "ORIGINAL",
       .help = "The case of column names in created tables.",
       .choices = {"ORIGINAL", "UPPERCASE", "LOWERCASE"}},
      {.name = "marks_database",
       .fallback = "_millrace",
       .help = "The database in the target that holds the job's position."},
  };
}

std::vector<Option> table_options() {
  return {
      {.name = "schema_save_mode",
       .type = OptionType::choice,
       .fallback = "CREATE_SCHEMA_WHEN_NOT_EXIST",
       .help = "What a first start does about the target's tables: see [Target tables](target-tables.md).",
       .choices = {"CREATE_SCHEMA_WHEN_NOT_EXIST", "RECREATE_SCHEMA", "ERROR_WHEN_SCHEMA_NOT_EXIST", "IGNORE"}},
      {.name = "data_save_mode",
       .type = OptionType::choice,
       .fallback = "ERROR_WHEN_DATA_EXISTS",
       .help = "What a first start does about rows that are there: stop, keep them, remove them, or run `custom_sql`.",
       .choices = {"ERROR_WHEN_DATA_EXISTS", "APPEND_DATA", "DROP_DATA", "CUSTOM_PROCESSING"}},
      {.name = "custom_sql", .help = "The statement for `CUSTOM_PROCESSING`."},
      {.name = "create_index",
       .type = OptionType::boolean,
       .fallback = "true",
       .help = "Whether created tables get their secondary indexes."},
      {.name = "table_options",
       .type = OptionType::map,
       .help = "`engine`, `charset` and `collate` of created tables, in place of the source's."},
      {.name = "primary_keys",
       .type = OptionType::list,
       .help = "The columns that identify a row. The default is the source's key, or else the target's."},
      {.name = "multi_table_config.primary_keys",
       .type = OptionType::map,
       .help = "The same by table: each key is a regular expression over `table` or `database.table`, and the first "
               "that matches counts."},
  };
}

std::vector<Option> writing_options() {
  return {
      {.name = "enable_upsert",
       .type = OptionType::boolean,
       .help = "With `true`, an insert overwrites a row with its key, an update adds a missing row, and a delete may "
               "find none. With `false`, each of those stops the job. Unset, it is `true` but for a table that "
               "several tables are merged into, or whose `primary_keys` the source does not keep unique."},
      {.name = "connections",
       .type = OptionType::integer,
       .fallback = "4",
       .help = "Most connections that write a backlog at once. One more is for DDL.",
       .least = 1,
       .most = TargetMarks::slots - 2},
      {.name = "batch_size",
       .type = OptionType::integer,
       .fallback = "500",
       .help = "Most rows of a statement.",
       .least = 1},
      {.name = "generate_sink_sql",
       .type = OptionType::boolean,
       .fallback = "true",
       .help = "Statements are always generated. `false` is refused."},
      {.name = "query",
       .help = "One statement cannot apply inserts, updates and deletes. Name the table with `database` and `table`, "
               "and choose columns with a `Route` transform.",
       .support = Support::refused},
      {.name = "is_primary_key_updated", .help = "A changed key is always applied.", .support = Support::foreign},
  };
}

std::vector<Option> other_engines_options() {
  std::vector<Option> options;
  const auto add = [&](std::initializer_list<std::string_view> names, std::string_view help, Support support) {
    for (const std::string_view name : names) options.push_back({.name = name, .help = help, .support = support});
  };
  add({"is_exactly_once", "xa_data_source_class_name", "max_commit_attempts", "transaction_timeout_sec", "auto_commit"},
      "The position commits with the rows, which is exactly once without XA.", Support::foreign);
  add({"batch_interval_ms"}, "Rows are written as soon as they come.", Support::foreign);
  add({"max_retries", "connection_check_timeout_sec"}, "Lost connections and deadlocks are retried without end.",
      Support::foreign);
  add({"support_upsert_by_insert_only", "compatible_mode", "dialect"}, "The server's own dialect is used.",
      Support::foreign);
  add({"use_copy_statement", "oracle_insert_mode", "use_kerberos", "kerberos_principal", "kerberos_keytab_path",
       "krb5_path", "access_key_id", "secret_access_key", "region"},
      "It is for databases other than MySQL.", Support::refused);
  return options;
}

std::string read_name(const Settings& settings, std::string_view option) {
  std::string name = settings.text(option);
  // MySQL has no schema between database and table, and the other two always have a value.
  RE2::GlobalReplace(&name, R"(\$\{schema_name:\s*([^}]*?)\s*\})", R"(\1)");
  RE2::GlobalReplace(&name, R"(\$\{(database_name|table_name):[^}]*\})", R"(${\1})");
  name = absl::StrReplaceAll(name, {{"${schema_full_name}", "${database_name}"}});
  const std::string rest = absl::StrReplaceAll(name, {{"${database_name}", ""}, {"${table_name}", ""}});
  if (name.empty() || rest.find("${") != std::string::npos) {
    settings.reject(option, fmt::format("{} is empty, or has a placeholder that has no value here", option),
                    "use only ${database_name} and ${table_name}, or set the variable with -i");
  }
  return name;
}

TargetNames read_names(const Settings& settings, const std::string& url_database) {
  TargetNames names{.table = read_name(settings, "table")};
  if (!url_database.empty()) names.database = url_database;
  if (settings.has("database")) names.database = read_name(settings, "database");
  if (const size_t dot = names.table.find('.'); dot != std::string::npos) {
    const std::string database = names.table.substr(0, dot);
    if (settings.has("database") && database != names.database) {
      settings.reject("table", "table names another database than database does", "give the table's name alone");
    }
    names.database = database;
    names.table.erase(0, dot + 1);
  }
  names.table = settings.text("tablePrefix") + names.table + settings.text("tableSuffix");
  const std::string letter_case = settings.text("field_ide");
  if (letter_case != "ORIGINAL") names.columns = letter_case == "UPPERCASE" ? ColumnCase::upper : ColumnCase::lower;
  return names;
}

/// No columns stand for the source's key.
std::vector<std::string> key_columns(std::vector<std::string> columns) {
  std::erase_if(columns, [](const std::string& name) { return name == "${primary_key}" || name == "${unique_key}"; });
  return columns;
}

std::vector<TargetConfig::Key> read_keys(const Settings& settings) {
  constexpr std::string_view by_table = "multi_table_config.primary_keys";
  std::vector<TargetConfig::Key> keys;
  for (const MapEntry& entry : settings.map(by_table)) {
    const auto pattern = std::make_shared<const RE2>(entry.key, RE2::Quiet);
    if (!pattern->ok()) {
      settings.reject(by_table, fmt::format("'{}' is not a regular expression: {}", entry.key, pattern->error()));
    }
    std::vector<std::string> columns;
    for (const std::string_view name : split(entry.value, ',')) columns.emplace_back(trimmed(name));
    keys.push_back({{pattern}, key_columns(std::move(columns))});
  }
  if (settings.has("primary_keys")) keys.push_back({{}, key_columns(settings.list("primary_keys"))});
  return keys;
}

/// The enumerator at the place of the option's choice.
template <typename Mode>
Mode read_mode(const Settings& settings, std::string_view name) {
  const std::vector<Option> options = table_options();
  const auto& choices = std::ranges::find(options, name, &Option::name)->choices;
  return static_cast<Mode>(std::ranges::find(choices, settings.text(name)) - choices.begin());
}

void read_table_options(const Settings& settings, TargetConfig& config) {
  config.schema_save_mode = read_mode<SchemaSaveMode>(settings, "schema_save_mode");
  config.data_save_mode = read_mode<DataSaveMode>(settings, "data_save_mode");
  config.custom_sql = settings.text("custom_sql");
  if (config.custom_sql.empty() == (config.data_save_mode == DataSaveMode::custom)) {
    settings.reject("custom_sql", "custom_sql and data_save_mode = CUSTOM_PROCESSING need each other", "set both");
  }
  config.create_index = settings.boolean("create_index");
  for (const MapEntry& entry : settings.map("table_options")) {
    if (!RE2::FullMatch(entry.key, "engine|charset|collate") || !RE2::FullMatch(entry.value, R"(\w+)")) {
      settings.reject("table_options", fmt::format("table_options cannot set {} to that", entry.key),
                      "give engine, charset or collate one name each");
    }
    config.table_options[entry.key] = entry.value;
  }
}

}  // namespace

std::vector<Option> jdbc_options() {
  return joined({target_endpoint_options(), naming_options(), table_options(), writing_options(), common_sink_options(),
                 other_engines_options()});
}

TargetConfig read_jdbc_options(const Settings& settings) {
  if (!settings.boolean("generate_sink_sql")) {
    settings.reject("generate_sink_sql", "generate_sink_sql = false is not supported, since query is not", "remove it");
  }
  const ServerAccess access = read_target_endpoint(settings);
  TargetConfig config{.endpoint = access.endpoints.front(),
                      .names = read_names(settings, access.database),
                      .own_database = settings.text("marks_database"),
                      .evolves = settings.text("schema-changes.behavior") == "evolve",
                      .keys = read_keys(settings),
                      .upserts = !settings.has("enable_upsert") || settings.boolean("enable_upsert"),
                      .merges_upsert = settings.has("enable_upsert"),
                      .connections = static_cast<size_t>(settings.integer("connections")),
                      .statement_rows = static_cast<size_t>(settings.integer("batch_size"))};
  config.keeps_letters = settings.has("on_error") && settings.text("on_error") == "dead_letter";
  read_table_options(settings, config);
  return config;
}

}  // namespace millrace
