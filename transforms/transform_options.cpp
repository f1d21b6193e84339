#include "transforms/transform_options.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "codecs/ddl/names.h"
#include "codecs/messages/shapes.h"
#include "config/declaring.h"
#include "config/wiring.h"
#include "model/failure.h"
#include "model/text.h"
#include "transforms/columns/columns_step.h"
#include "transforms/route/route_step.h"
#include "transforms/where.h"

namespace millrace {
namespace {

/// What `read` returns. Its Failure gets `place` in front.
auto placed(const std::string& place, const auto& read) {
  try {
    return read();
  } catch (const Failure& failure) {
    throw failure.at(place);
  }
}

TablePatterns read_tables(const Settings& settings) {
  TablePatterns patterns;
  std::string pattern;
  for (const std::string& item : settings.list("tables")) {
    // A text is split at its commas, also at the one in {1,2}.
    pattern += (pattern.empty() ? "" : ",") + item;
    if (RE2::PartialMatch(pattern, R"(\{\d+$)")) continue;
    placed(settings.place("tables"), [&] { patterns.add(std::exchange(pattern, {})); });
  }
  if (!pattern.empty()) placed(settings.place("tables"), [&] { patterns.add(pattern); });
  if (settings.has("tables") && patterns.empty())
    settings.reject("tables", "'tables' is empty", "name one, or remove it");
  return patterns;
}

JsonPath read_path(const std::string& text, const std::string& place) {
  return placed(fmt::format("{}: in the path {}", place, text), [&] { return JsonPath(text); });
}

TableName read_target(const Settings& settings) {
  constexpr size_t most_bytes = 1024;
  const std::string text = settings.text("table");
  if (text.size() > most_bytes) {
    settings.reject("table", fmt::format("'table' is past the limit of {} bytes", most_bytes), "shorten it");
  }
  const std::vector<std::string_view> parts = split(text, '.');
  std::string rest = text;
  RE2::GlobalReplace(&rest, R"(\$\{(database|table)_name\})", "");
  if (parts.size() > 2 || std::ranges::any_of(parts, &std::string_view::empty) ||
      rest.find("${") != std::string::npos) {
    settings.reject("table", "'table' is not a table's name",
                    "write database.table, in which ${database_name} and ${table_name} may stand");
  }
  return {parts.size() == 1 ? "${database_name}" : std::string(parts.front()), std::string(parts.back())};
}

RouteRule read_rule(const Settings& settings, const StepContext& context) {
  RouteRule rule{.place = settings.place(settings.has("from") ? "from" : "when"),
                 .key = settings.list("key"),
                 .source_column = settings.text("source_column")};
  if (settings.has("from")) placed(rule.place, [&] { rule.from.add(settings.text("from")); });
  for (const MapEntry& entry : settings.map("when")) {
    JsonPath path = read_path(entry.key, entry.place);
    // A bare record may have such a member of its own.
    const bool is_name = path.legs().size() == 1 && (path.key_at(0) == "database" || path.key_at(0) == "table");
    (is_name && !context.bare_records ? rule.names : rule.values).emplace_back(std::move(path), entry.items);
  }
  if (settings.has("table")) rule.target = read_target(settings);
  std::vector<std::string> names;
  for (const MapEntry& entry : settings.map("columns")) {
    if (names.size() == most_columns)
      settings.reject("columns", fmt::format("a rule has a limit of {} columns", most_columns), "map fewer");
    if (contains_name(names, entry.key) || same_name(entry.key, rule.source_column)) {
      throw Failure(Fault::usage, "two columns have the name " + entry.key, "rename one").at(entry.place);
    }
    names.push_back(entry.key);
    rule.columns.push_back({entry.key, read_path(entry.value, entry.place)});
  }
  for (const std::string& name : rule.key) {
    if (names.empty() || contains_name(names, name) || same_name(name, rule.source_column)) continue;
    settings.reject("key", fmt::format("'key' names {}, which 'columns' lacks", name), "name the rule's own columns");
  }
  return rule;
}

RouteRules read_route(const Settings& settings, const StepContext& context) {
  RouteRules rules{.ignores_removals = settings.text("shard_removals") == "ignore"};
  for (const Settings& rule : settings.blocks("rules")) rules.rules.push_back(read_rule(rule, context));
  const std::string unmatched = settings.text("unmatched");
  if (unmatched == "stop" || (unmatched.empty() && context.from_queue && !rules.rules.empty())) {
    rules.unmatched = Unmatched::stop;
  }
  if (unmatched == "ignore") rules.unmatched = Unmatched::ignore;
  return rules;
}

ColumnRules read_columns(const Settings& settings) {
  ColumnRules rules{.place = settings.place("tables"),
                    .tables = read_tables(settings),
                    .drop = settings.list("drop"),
                    .mask = settings.list("mask"),
                    .hash = settings.list("hash"),
                    .optional = settings.list("optional"),
                    .salt = settings.text("salt")};
  std::vector<std::string> named;
  for (const std::string_view option : {"drop", "mask", "hash"}) {
    for (const std::string& name : settings.list(option)) {
      if (contains_name(named, name)) {
        settings.reject(option, fmt::format("the column {} is hidden twice", name),
                        "name it once, in drop, mask or hash");
      }
      named.push_back(name);
    }
  }
  for (const MapEntry& entry : settings.map("rename")) {
    if (entry.value.empty() || contains_name(rules.drop, entry.key)) {
      throw Failure(Fault::usage, fmt::format("the column {} is dropped, or its new name is empty", entry.key),
                    "correct it, or remove it from rename")
          .at(entry.place);
    }
    rules.rename.push_back({entry.key, entry.value});
    named.push_back(entry.key);
  }
  if (named.empty()) settings.reject("drop", "Columns names no column", "add drop, mask, hash or rename");
  for (const std::string& name : rules.optional) {
    if (contains_name(named, name)) continue;
    settings.reject("optional", fmt::format("'optional' names {}, which no other option does", name), "remove it");
  }
  if (settings.has("salt") && rules.hash.empty())
    settings.reject("salt", "'salt' needs 'hash'", "add that, or remove it");
  return rules;
}

WhereRules read_where(const Settings& settings) {
  const std::string place = settings.place("check");
  return {place, read_tables(settings),
          placed(place + ": in 'check'", [&] { return Expression(settings.text("check")); })};
}

template <typename Rules>
void add_step(TransformRules& all, Rules rules, const StepContext& context,
              std::unique_ptr<Step> (*make)(std::shared_ptr<const Rules>, const StepContext&)) {
  all.steps.emplace_back(
      [shared = std::make_shared<const Rules>(std::move(rules)), context, make] { return make(shared, context); });
}

bool sets(const PluginBlock& block, std::string_view name) {
  return declares(*block.declaration, name) && block.settings.has(name);
}

bool has_option(const PluginBlock& block, std::string_view name, std::string_view value) {
  return sets(block, name) && block.settings.text(name) == value;
}

bool reads_plain_json(const PluginBlock& queue) {
  if (sets(queue, "format")) return has_option(queue, "format", "json");
  return sets(queue, "schema.fields") || sets(queue, "schema.columns");
}

}  // namespace

bool breaks_foreign_keys(const JobFile& job) {
  return std::ranges::any_of(job.transforms, [](const PluginBlock& block) {
    if (block.declaration->name == "Where") return !block.settings.has("tables");
    return block.declaration->name == "Route" &&
           std::ranges::any_of(block.settings.blocks("rules"),
                               [](const Settings& rule) { return rule.has("source_column") && !rule.has("from"); });
  });
}

TransformRules read_transforms(const JobFile& job, const PluginBlock& sink, const ShapeRules& shapes) {
  const bool from_queue = job.source.declaration->name == "Kafka";
  const StepContext context{
      .from_queue = from_queue,
      .bare_records = from_queue && reads_plain_json(job.source),
      .needs_cascades = !from_queue && job.sinks_cascade && !has_option(job.source, "unlogged_cascades", "accept"),
      .sink_follows_shards = sink.declaration->name == "Jdbc"};
  TransformRules rules{.from_queue = from_queue};
  if (!shapes.empty()) add_step(rules, ColumnRules{.shapes = shapes}, context, make_columns_step);
  for (const size_t index : transforms_before(sink, job)) {
    const auto& [declaration, settings] = job.transforms[index];
    if (declaration->name == "Route") add_step(rules, read_route(settings, context), context, make_route_step);
    if (declaration->name == "Columns") add_step(rules, read_columns(settings), context, make_columns_step);
    if (declaration->name == "Where") add_step(rules, read_where(settings), context, make_where_step);
  }
  return rules;
}

}  // namespace millrace
