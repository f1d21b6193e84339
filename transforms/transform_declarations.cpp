#include "transforms/transform_options.h"

namespace millrace {
namespace {

Option tables_option() {
  return {.name = "tables",
          .type = OptionType::list,
          .help = "RE2 patterns over whole `database.table` names, as the transform before gives them. Unset, all."};
}

std::vector<Option> rule_options() {
  return {
      {.name = "from", .help = "An RE2 pattern over the whole incoming `database.table`."},
      {.name = "when",
       .type = OptionType::conditions,
       .help = "Paths, each with the value that one of its matches must have, a list of such values, or `null`."},
      {.name = "table",
       .help = "Where the rows go: `database.table`, or a table of the same database. `${database_name}` and "
               "`${table_name}` stand for the incoming names. Unset, the name stays."},
      {.name = "columns",
       .type = OptionType::map,
       .help = "The table's columns, each with the path that fills it. Unset, they are the incoming ones."},
      {.name = "key",
       .type = OptionType::list,
       .help = "The columns of the table's key. Unset, it is the incoming key, if all of its columns are kept."},
      {.name = "source_column",
       .help = "Adds a column of this name, which holds the incoming `database.table` and joins the key."},
  };
}

const BlockDeclaration& route() {
  static const BlockDeclaration declaration{
      "Route",
      "Sends rows to other tables, and fills their columns by paths. See [Transforms](transforms.md#route).",
      {{.name = "rules",
        .type = OptionType::blocks,
        .help = "A row takes the first that it matches.",
        .required = true,
        .members = rule_options()},
       {.name = "unmatched",
        .type = OptionType::choice,
        .help = "A row that matches no rule keeps its table, stops the job, or is left out. The default is `stop` for "
                "a Kafka source, and else `keep`.",
        .choices = {"keep", "stop", "ignore"}},
       {.name = "shard_removals",
        .type = OptionType::choice,
        .fallback = "stop",
        .help = "What happens when one of several tables that merge is truncated, dropped, renamed or copied again, "
                "or loses a column; or when a Kafka record drops a database whose tables go to another. With `ignore`, "
                "the sinks keep what they have.",
        .choices = {"stop", "ignore"}}}};
  return declaration;
}

const BlockDeclaration& columns() {
  static const BlockDeclaration declaration{
      "Columns",
      "Drops, masks, hashes and renames columns. See [Transforms](transforms.md#columns).",
      {tables_option(),
       {.name = "drop", .type = OptionType::list, .help = "Columns to leave out. A key column cannot be."},
       {.name = "mask", .type = OptionType::list, .help = "Columns whose values become `****`. A key column's cannot."},
       {.name = "hash", .type = OptionType::list, .help = "Columns whose values become their SHA-256, in hex."},
       {.name = "salt", .type = OptionType::secret, .help = "Goes before each value that is hashed."},
       {.name = "rename", .type = OptionType::map, .help = "New names, by the incoming ones."},
       {.name = "optional",
        .type = OptionType::list,
        .help = "Columns among the above that may be missing. Any other that is missing counts as misspelt."}}};
  return declaration;
}

const BlockDeclaration& where() {
  static const BlockDeclaration declaration{
      "Where",
      "Keeps the rows that pass a test. See [Transforms](transforms.md#where).",
      {tables_option(),
       {.name = "check",
        .help = "An expression in which `this` is the row. An error stops the job.",
        .required = true}}};
  return declaration;
}

}  // namespace

std::vector<const BlockDeclaration*> transform_declarations() {
  return {&route(), &columns(), &where()};
}

}  // namespace millrace
