#include "node/jobs/job_changes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

namespace millrace {
namespace {

constexpr size_t most_listed = 100;
constexpr size_t most_value_bytes = 500;

/// The options of sources that say what is replicated.
constexpr std::array<std::string_view, 6> object_options = {"table-names",      "table-pattern", "database-names",
                                                            "database-pattern", "tables",        "topic"};

struct FlatJob {
  std::set<std::string> objects;
  /// By names such as "sink Kafka: topic".
  std::map<std::string, Json> options;
};

std::string shown(const Json& value) {
  const std::string text = value.is_string() ? value.get<std::string>() : json_text(value);
  return text.size() <= most_value_bytes ? text : text.substr(0, most_value_bytes) + "...";
}

void add_objects(FlatJob& job, const Json& names) {
  for (const Json& name : names) job.objects.insert(shown(name));
}

void add_block(FlatJob& job, std::string_view section, const Json& block, std::map<std::string, int>& uses) {
  std::string name = fmt::format("{} {}", section, block.value("plugin", ""));
  if (const int use = ++uses[name]; use > 1) name += fmt::format(" #{}", use);
  job.options[name] = "present";
  const Json options = block.value("options", Json::object());
  for (const auto& [option, value] : options.items()) {
    if (section == "source" && std::ranges::find(object_options, option) != object_options.end()) {
      add_objects(job, value.is_array() ? value : Json::array({value}));
      continue;
    }
    job.options[fmt::format("{}: {}", name, option)] = value;
    if (option != "rules") continue;
    for (const Json& rule : value) {
      if (rule.contains("table")) job.objects.insert(shown(rule["table"]));
    }
  }
}

FlatJob flattened(const Json& document) {
  FlatJob job;
  if (document.is_null()) return job;
  std::map<std::string, int> uses;
  add_block(job, "source", document.at("source"), uses);
  for (const Json& block : document.value("transforms", Json::array())) add_block(job, "transform", block, uses);
  for (const Json& block : document.value("sinks", Json::array())) add_block(job, "sink", block, uses);
  const Json env = document.value("env", Json::object());
  for (const auto& [option, value] : env.items()) job.options["env: " + option] = value;
  return job;
}

Json only_in(const std::set<std::string>& these, const std::set<std::string>& those) {
  std::vector<std::string> names;
  std::ranges::set_difference(these, those, std::back_inserter(names));
  if (const size_t count = names.size(); count > most_listed) {
    names.resize(most_listed);
    names.push_back(fmt::format("and {} more", count - most_listed));
  }
  return names;
}

}  // namespace

Json changes_between_documents(const Json& before, const Json& after) {
  FlatJob from = flattened(before);
  FlatJob to = flattened(after);
  Json changes = Json::array();
  if (!before.is_null()) {
    for (const auto& [name, value] : from.options) to.options.try_emplace(name);
    const auto shown_or_null = [](const Json& value) { return value.is_null() ? value : Json(shown(value)); };
    for (const auto& [name, value] : to.options) {
      if (from.options[name] != value && changes.size() < most_listed)
        changes.push_back(
            {{"option", name}, {"from", shown_or_null(from.options[name])}, {"to", shown_or_null(value)}});
    }
  }
  return {{"added", only_in(to.objects, from.objects)},
          {"removed", only_in(from.objects, to.objects)},
          {"changes", changes}};
}

}  // namespace millrace
