#include "connectors/kafka/source/format_options.h"

#include <algorithm>
#include <initializer_list>
#include <map>

#include "codecs/messages/mysql_types.h"
#include "codecs/messages/readers.h"
#include "config/time_zone.h"
#include "model/text.h"

namespace millrace {
namespace {

std::vector<Option> schema_options() {
  return {
      {.name = "schema.table",
       .help = "The table of records that name none, as `database.table`. Unset, it is the last two dotted parts of "
               "the topic's name."},
      {.name = "schema.fields",
       .type = OptionType::map,
       .help = "The columns to read, with SeaTunnel's types; other members of a row are left out. The types serve "
               "where a record tells none."},
      {.name = "schema.columns",
       .type = OptionType::blocks,
       .help = "The same as `schema.fields`, as a list.",
       .members = {{.name = "name", .help = "The column's name.", .required = true},
                   {.name = "type", .help = "Its SeaTunnel type.", .required = true},
                   {.name = "nullable", .type = OptionType::boolean, .fallback = "true", .help = "It may be NULL."},
                   {.name = "columnLength",
                    .type = OptionType::integer,
                    .help = "Most characters of a `string` in a table that the job creates.",
                    .most = 16383},
                   {.name = "comment", .help = "It describes the column.", .support = Support::foreign},
                   {.name = "defaultValue",
                    .help = "A missing member takes the default of the target's column.",
                    .support = Support::refused}}},
      {.name = "schema.primaryKey.columnNames",
       .type = OptionType::list,
       .help = "The columns that tell rows apart, in place of those that a record names."},
      {.name = "schema.primaryKey.name", .help = "MySQL calls every primary key PRIMARY.", .support = Support::foreign},
  };
}

std::vector<Option> spelling_options() {
  return {
      {.name = "values.binary",
       .type = OptionType::choice,
       .help = "How the producer spells bytes. Unset: `latin1` (a character a byte) for Canal, else `base64`.",
       .choices = {"latin1", "base64", "hex"}},
      {.name = "values.enum",
       .type = OptionType::choice,
       .help = "How it spells ENUM and SET. Unset: `number` (index and bit mask) for Canal, else `label`.",
       .choices = {"number", "label"}},
      {.name = "values.bit",
       .type = OptionType::choice,
       .help = "What a string holds where a BIT is due. Unset: `number` for Canal.",
       .choices = {"number", "base64"}},
      {.name = "values.json",
       .type = OptionType::choice,
       .help = "Whether a JSON column is text in a `string`, as for Canal and Debezium, or `embedded` as it is.",
       .choices = {"string", "embedded"}},
      {.name = "values.timestamp",
       .type = OptionType::choice,
       .help = "With `seconds`, a TIMESTAMP may be seconds since 1970, as OceanBase writes it.",
       .choices = {"text", "seconds"}},
      {.name = "values.time_zone",
       .fallback = "UTC",
       .help = "The zone of a TIMESTAMP that names none: that of Canal's JVM, say.",
       .aliases = {"server-time-zone"}},
      {.name = "same_scales",
       .type = OptionType::boolean,
       .fallback = "false",
       .help = "The target's DECIMAL and DATETIME columns have the source's scales, which Debezium's records without "
               "schemas do not tell."},
      {.name = "debezium.decimal.handling.mode",
       .type = OptionType::choice,
       .fallback = "precise",
       .help = "As the Debezium connector is set. Records with schemas need no setting.",
       .choices = {"precise", "double", "string"}},
      {.name = "debezium.bigint.unsigned.handling.mode",
       .type = OptionType::choice,
       .fallback = "long",
       .help = "As the Debezium connector is set. Records with schemas need no setting.",
       .choices = {"long", "precise", "string"}},
      {.name = "debezium.time.precision.mode",
       .type = OptionType::choice,
       .fallback = "adaptive_time_microseconds",
       .help = "As the Debezium connector is set. Records with schemas need no setting.",
       .choices = {"adaptive_time_microseconds", "connect", "microseconds", "nanoseconds", "isostring"}},
      {.name = "debezium.binary.handling.mode",
       .type = OptionType::choice,
       .fallback = "bytes",
       .help = "As the Debezium connector is set.",
       .choices = {"bytes", "base64", "base64-url-safe", "hex"}},
  };
}

std::vector<Option> record_options() {
  constexpr std::string_view only_json = "It serves a format that is not JSON.";
  return {
      {.name = "format",
       .type = OptionType::choice,
       .help = "What the records are: see [reading formats](reading-formats.md). Unset: `change_json`, or `json` if "
               "there is a `schema`. `text`, `ogg_json`, `avro`, `protobuf` and `native` are refused.",
       .choices = {"change_json", "json", "canal_json", "debezium_json", "compatible_debezium_json", "maxwell_json",
                   "text", "ogg_json", "avro", "protobuf", "native"}},
      {.name = "debezium_record_table_filter.database_name", .help = "Records of other databases are left out."},
      {.name = "debezium_record_table_filter.table_name", .help = "Records of other tables are left out."},
      {.name = "debezium_record_table_filter.schema_name",
       .help = "MySQL has no schemas inside a database.",
       .support = Support::refused},
      {.name = "debezium_record_include_schema",
       .help = "Each record shows whether it has a schema.",
       .support = Support::foreign},
      {.name = "field_delimiter", .help = only_json, .support = Support::refused},
      {.name = "protobuf_message_name", .help = only_json, .support = Support::refused},
      {.name = "protobuf_schema", .help = only_json, .support = Support::refused},
      {.name = "strip_schema_registry_header", .help = only_json, .support = Support::refused},
  };
}

/// The MySQL type that holds any value of a SeaTunnel type; empty if there is no such type.
std::string mysql_type_of(std::string_view declared) {
  static const std::map<std::string_view, std::string_view> types{
      {"string", "longtext"}, {"boolean", "tinyint(1)"}, {"tinyint", "tinyint"}, {"smallint", "smallint"},
      {"int", "int"},         {"bigint", "bigint"},      {"float", "float"},     {"double", "double"},
      {"bytes", "longblob"},  {"date", "date"},          {"time", "time(6)"},    {"timestamp", "datetime(6)"},
      {"null", "longtext"},   {"array", "json"},         {"map", "json"},        {"row", "json"}};
  std::string type = lower_case(trimmed(declared));
  if (type.starts_with("decimal(")) return type;
  const auto found = types.find(std::string_view(type).substr(0, type.find('<')));
  return found == types.end() ? "" : std::string(found->second);
}

Column& declare(const Settings& settings, std::string_view option, const std::string& name, const std::string& type,
                Declaration& declaration) {
  if (declaration.find(name) != nullptr || declaration.columns.size() == most_columns) {
    settings.reject(option, "the column " + name + " is declared twice, or is one too many", "remove it");
  }
  declare_mysql_column(name, type, nullptr, declaration);
  if (!declaration.whole) {
    settings.reject(option, "the type of the column " + name + " is not one of SeaTunnel's",
                    "write string, boolean, int, bigint, double, \"decimal(10, 2)\", bytes, date or timestamp, say");
  }
  return declaration.columns.back().column;
}

Declaration read_columns(const Settings& settings) {
  Declaration declaration{.whole = true};
  for (const MapEntry& field : settings.map("schema.fields")) {
    // A row within the row arrives as dotted keys.
    const std::string name = field.key.substr(0, field.key.find('.'));
    const bool nested = name != field.key;
    if (nested && !declaration.columns.empty() && declaration.columns.back().column.name == name) continue;
    declare(settings, "schema.fields", name, nested ? "json" : mysql_type_of(field.value), declaration);
  }
  for (const Settings& column : settings.blocks("schema.columns")) {
    std::string type = mysql_type_of(column.text("type"));
    if (const int64_t length = column.integer("columnLength"); length > 0 && type == "longtext") {
      type = "varchar(" + std::to_string(length) + ')';
    }
    declare(column, "type", column.text("name"), type, declaration).nullable = column.boolean("nullable");
  }
  return declaration;
}

RowSettings read_rows(const Settings& settings) {
  RowSettings rows{.columns = read_columns(settings),
                   .key = settings.list("schema.primaryKey.columnNames"),
                   .only = {settings.text("debezium_record_table_filter.database_name"),
                            settings.text("debezium_record_table_filter.table_name")}};
  const std::string table = settings.text("schema.table");
  const std::vector<std::string_view> parts = split(table, '.');
  rows.table = {std::string(parts.size() > 1 ? parts.front() : ""), std::string(parts.back())};
  for (const std::string& name : rows.key) {
    if (!rows.columns.columns.empty() && rows.columns.find(name) == nullptr) {
      settings.reject("schema.primaryKey.columnNames", "the key's column " + name + " is not declared", "declare it");
    }
  }
  return rows;
}

/// Sets `value` to what the option's choice stands for, if the job file makes one that is listed.
template <typename Value>
void choose(const Settings& settings, std::string_view option, std::optional<Value>& value,
            std::initializer_list<std::pair<std::string_view, std::type_identity_t<Value>>> meanings) {
  for (const auto& [choice, meaning] : meanings) {
    if (settings.has(option) && settings.text(option) == choice) value = meaning;
  }
}

SpellingSettings read_spelling(const Settings& settings) {
  using enum BytesSpelling;
  using enum TimeUnit;
  SpellingSettings set{.zone = read_time_zone(settings, "values.time_zone"),
                       .same_scales = settings.boolean("same_scales")};
  choose(settings, "debezium.binary.handling.mode", set.bytes,
         {{"base64", base64}, {"base64-url-safe", base64_url}, {"hex", hex}});
  choose(settings, "values.binary", set.bytes, {{"latin1", code_points}, {"base64", base64}, {"hex", hex}});
  choose(settings, "values.enum", set.numbered_labels, {{"number", true}, {"label", false}});
  choose(settings, "values.bit", set.bits,
         {{"number", BitsSpelling::number}, {"base64", BitsSpelling::big_endian_base64}});
  choose(settings, "values.json", set.quoted_json, {{"string", true}, {"embedded", false}});
  choose(settings, "values.timestamp", set.timestamp_seconds, {{"text", false}, {"seconds", true}});
  choose(settings, "debezium.decimal.handling.mode", set.packed_decimals,
         {{"precise", true}, {"double", false}, {"string", false}});
  choose(settings, "debezium.bigint.unsigned.handling.mode", set.packed_unsigned, {{"precise", true}});
  choose(settings, "debezium.time.precision.mode", set.time_unit,
         {{"connect", milliseconds}, {"microseconds", microseconds}, {"nanoseconds", nanoseconds}});
  return set;
}

void reject_unfit_spellings(const Settings& settings, const std::string& format) {
  const bool debezium = format.ends_with("debezium_json");
  for (const Option& option : spelling_options()) {
    const bool fits = option.name == "values.time_zone" || option.name.starts_with("values.") != debezium;
    if (!fits && settings.has(option.name)) {
      settings.reject(option.name, std::string(option.name) + " does not apply to format = " + format,
                      debezium ? "use the `debezium` options" : "use the `values` options");
    }
  }
}

}  // namespace

std::vector<Option> message_format_options() {
  return joined({record_options(), schema_options(), spelling_options()});
}

std::shared_ptr<const MessageDecoder> make_message_decoder(const Settings& settings) {
  RowSettings rows = read_rows(settings);
  std::string format = settings.text("format");
  if (format.empty()) format = rows.columns.columns.empty() ? "change_json" : "json";
  reject_unfit_spellings(settings, format);
  const SpellingSettings spelling = read_spelling(settings);
  if (format == "change_json") return make_change_json_reader(std::move(rows), spelling);
  if (format == "json") return make_json_reader(std::move(rows), spelling);
  if (format == "canal_json") return make_canal_reader(std::move(rows), spelling);
  if (format == "maxwell_json") return make_maxwell_reader(std::move(rows), spelling);
  if (format.ends_with("debezium_json")) return make_debezium_reader(std::move(rows), spelling);
  settings.reject("format", "format = " + format + " is not supported",
                  "have the producer write canal_json, debezium_json, maxwell_json or json");
}

}  // namespace millrace
