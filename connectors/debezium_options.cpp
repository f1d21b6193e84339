#include "connectors/debezium_options.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "config/declaring.h"
#include "config/pattern.h"
#include "connectors/sink_formats.h"
#include "model/text.h"

namespace millrace {
namespace {

constexpr std::string_view keys_option = "debezium.message.key.columns";
constexpr std::string_view prefix_option = "debezium.topic.prefix";

Option name_list(std::string_view name, std::string_view old_name, std::string_view help) {
  return {.name = name, .type = OptionType::list, .help = help, .aliases = {old_name}};
}

std::vector<Option> working_options() {
  return {
      {.name = "debezium.snapshot.mode",
       .type = OptionType::choice,
       .help = "Instead of `startup.mode`. `initial_only` is `snapshot-only`, `never` is `earliest`, and `schema_only` "
               "and `no_data` are `latest`.",
       .choices = {"initial", "initial_only", "never", "schema_only", "no_data"}},
      name_list("debezium.database.include.list", "debezium.database.whitelist",
                "Only databases whose whole name matches one of these RE2 expressions, in any letter case."),
      name_list("debezium.database.exclude.list", "debezium.database.blacklist", "Leaves such databases out."),
      name_list("debezium.table.include.list", "debezium.table.whitelist", "The same for `database.table`."),
      name_list("debezium.table.exclude.list", "debezium.table.blacklist", "Leaves such tables out."),
      name_list("debezium.column.include.list", "debezium.column.whitelist", "The same for `database.table.column`."),
      name_list("debezium.column.exclude.list", "debezium.column.blacklist",
                "Leaves such columns out. A column of the records' key cannot be left out."),
      {.name = keys_option,
       .help = "The records' keys, as `TABLE:COLUMN,COLUMN;TABLE:COLUMN`. `TABLE` is an expression for "
               "`database.table`, and each `COLUMN` a name."},
      {.name = "debezium.tombstones.on.delete",
       .type = OptionType::boolean,
       .fallback = "true",
       .help = "The default of `tombstones` in Kafka sinks."},
      {.name = prefix_option,
       .help = "Kafka sinks without a `topic` write to `PREFIX.database.table`. It is also the connector's name in "
               "`debezium_json`.",
       .aliases = {"debezium.database.server.name"}},
      {.name = "debezium.include.schema.changes",
       .type = OptionType::boolean,
       .fallback = "true",
       .help = "With `false`, there are no `ddl` records."},
  };
}

std::vector<Option> other_options() {
  constexpr std::string_view copies_all = "A copy takes every row of every selected table.";
  return {
      foreign_option("debezium.heartbeat",
                     "The position advances on an idle source too, and Millrace writes nothing there."),
      foreign_option("debezium.snapshot.locking.mode", "The copy takes no global lock."),
      refused_option("debezium.snapshot.include.collection.list", copies_all),
      refused_option("debezium.snapshot.select.statement.overrides", copies_all),
      refused_option("debezium.provide.transaction.metadata", "Millrace writes no BEGIN and END records."),
      refused_option("debezium.include.query", "Millrace passes on no statement that changes rows."),
      refused_option("debezium.skip.messages.without.change", "A sink gets every change to a selected table."),
      refused_option("debezium.transforms", "Millrace runs no Java."),
      refused_option("debezium.converters", "Millrace runs no Java."),
  };
}

std::shared_ptr<const RE2> read_expressions(const Settings& settings, const std::string& option) {
  std::string any;
  std::ptrdiff_t open_brackets = 0;
  for (const std::string& piece : settings.list(option)) {
    // The list was also cut at the commas within an expression, as in a{1,3}.
    if (!any.empty()) any += open_brackets > 0 || any.ends_with('\\') ? ',' : '|';
    any += piece;
    open_brackets += std::ranges::count_if(piece, [](char letter) { return letter == '{' || letter == '['; }) -
                     std::ranges::count_if(piece, [](char letter) { return letter == '}' || letter == ']'; });
  }
  return any.empty() ? nullptr : compile_pattern(settings, option, any, LetterCase::any);
}

ShapeRules::Key read_key(const Settings& settings, std::string_view text) {
  const size_t colon = text.rfind(':');
  ShapeRules::Key key{
      .tables = {compile_pattern(settings, keys_option, trimmed(text.substr(0, colon)), LetterCase::any)}};
  for (const std::string_view column : split(text.substr(colon + 1), ',')) key.columns.emplace_back(trimmed(column));
  if (colon == std::string_view::npos || colon == 0 || std::ranges::count(key.columns, "") > 0) {
    settings.reject(keys_option, fmt::format("{} is malformed", keys_option),
                    "write database.table:column,column, with a semicolon between tables");
  }
  return key;
}

}  // namespace

std::vector<Option> debezium_options() {
  return joined({working_options(), debezium_format_options(), other_options()});
}

NameFilter read_debezium_filter(const Settings& settings, const std::string& level) {
  return {read_expressions(settings, "debezium." + level + ".include.list"),
          read_expressions(settings, "debezium." + level + ".exclude.list")};
}

void add_debezium_rules(const Settings& settings, JobFile& job, LaneRules& rules) {
  rules.shapes.columns = read_debezium_filter(settings, "column");
  const std::string keys = settings.text(keys_option);
  for (const std::string_view key : split(keys, ';')) {
    if (!trimmed(key).empty()) rules.shapes.keys.push_back(read_key(settings, trimmed(key)));
  }
  if (!settings.boolean("debezium.include.schema.changes")) rules.ddl.unwanted = every_ddl_kind();

  job.tombstones = settings.boolean("debezium.tombstones.on.delete");
  job.topic_prefix = settings.text(prefix_option);
  if (writes_format(job, Format::debezium_json)) return;
  const bool names_topics = std::ranges::any_of(job.sinks, [](const PluginBlock& sink) {
    return sink.declaration->name == "Kafka" && !sink.settings.has("topic");
  });
  if (!names_topics)
    job.note_no_effect(settings, prefix_option, "It serves only `debezium_json`, and Kafka sinks without a topic.");
  for (const Option& option : debezium_format_options()) {
    job.note_no_effect(settings, option.name, "No sink writes `debezium_json`.");
  }
}

}  // namespace millrace
