#include "connectors/mysql/target_schema/schema_notes.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "codecs/text/stored_json.h"
#include "model/failure.h"
#include "model/json_text.h"

namespace millrace {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Renaming, from, to)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableName, database, table)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OwedAlteration, digest, renamed_columns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableNote, target, shape, untouched, owed, had_rows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DdlStep, sql, witness, strict)

namespace {

using Json = nlohmann::json;

constexpr int format_version = 1;
constexpr std::string_view table_prefix = "table:";
constexpr std::string_view indexes_prefix = "indexes:";
constexpr const char* start_key = "first start";
constexpr const char* plan_key = "ddl";
constexpr const char* progress_key = "ddl step";

std::string stored(Json value) {
  value["v"] = format_version;
  return json_text(value);
}

Json json_of(const std::optional<std::string>& text) {
  return text ? Json(*text) : Json();
}

std::optional<std::string> text_in(const Json& value) {
  return value.is_null() ? std::nullopt : std::optional(value.get<std::string>());
}

DdlPlan plan_in(const Json& value) {
  DdlPlan plan{value.at("digest"), value.at("steps")};
  for (const auto& [key, note] : value.at("notes").items()) plan.notes[key] = text_in(note);
  return plan;
}

}  // namespace

SchemaNotes::SchemaNotes(const Entries& stored, std::function<void(const EntryChanges&)> save)
    : save_(std::move(save)) {
  for (const auto& [key, text] : stored) {
    try {
      read(key, text);
    } catch (const Json::exception&) {
      throw Failure(Fault::blocked, "the job's note " + key + " in the target is damaged",
                    "restore the target's table mark_entries, or remove that row");
    }
  }
}

void SchemaNotes::read(const std::string& key, const std::optional<std::string>& text) {
  const bool ours = key.starts_with(table_prefix) || key.starts_with(indexes_prefix) || key == start_key ||
                    key == plan_key || key == progress_key;
  if (!ours) return;
  const Json value = text ? parse_stored(*text) : Json();
  if (text && value.at("v") != format_version) {
    throw Failure(Fault::blocked, "the job's notes in the target were stored by another version of Millrace",
                  "run the version that wrote them, or a newer one");
  }
  if (key.starts_with(table_prefix)) {
    const TableName source = table_of_entry(table_prefix, key);
    if (const auto old = tables_.extract(source)) sources_[old.mapped().target].erase(source);
    untouched_.erase(source);
    if (!text) return;
    const TableNote& note = tables_[source] = value.get<TableNote>();
    sources_[note.target].insert(source);
    if (note.untouched) untouched_.insert(source);
  } else if (key.starts_with(indexes_prefix)) {
    late_indexes_.erase(table_of_entry(indexes_prefix, key));
    if (text) value.at("indexes").get_to(late_indexes_[table_of_entry(indexes_prefix, key)]);
  } else if (key == plan_key) {
    plan_ = text ? std::optional(plan_in(value)) : std::nullopt;
  } else if (key == progress_key) {
    progress_ = text ? DdlProgress{value.at("step"), text_in(value.at("witnessed"))} : DdlProgress{};
  } else if (!text) {
    start_ = FirstStart::none;
  } else {
    start_ = value.at("done") ? FirstStart::done : FirstStart::begun;
  }
}

const TableNote* SchemaNotes::table(const TableName& source) const {
  const auto found = tables_.find(source);
  return found == tables_.end() ? nullptr : &found->second;
}

const std::set<TableName>& SchemaNotes::sources_of(const TableName& target) const {
  static const std::set<TableName> none;
  const auto found = sources_.find(target);
  return found == sources_.end() ? none : found->second;
}

void SchemaNotes::put_table(EntryChanges& changes, const TableName& source, const std::optional<TableNote>& note) {
  changes[table_entry_key(table_prefix, source)] = note ? std::optional(stored(*note)) : std::nullopt;
}

void SchemaNotes::put_late_indexes(EntryChanges& changes, const TableName& target, const LateIndexes& indexes) {
  Json value;
  for (const auto& [name, text] : indexes) value["indexes"].push_back(Json::array({name, text}));
  changes[table_entry_key(indexes_prefix, target)] = indexes.empty() ? std::nullopt : std::optional(stored(value));
}

void SchemaNotes::put_start(EntryChanges& changes, FirstStart start) {
  changes[start_key] = std::nullopt;
  if (start != FirstStart::none) changes[start_key] = stored({{"done", start == FirstStart::done}});
}

void SchemaNotes::put_plan(EntryChanges& changes, const std::optional<DdlPlan>& plan) {
  changes[plan_key] = changes[progress_key] = std::nullopt;
  if (!plan) return;
  Json notes = Json::object();
  for (const auto& [key, text] : plan->notes) notes[key] = json_of(text);
  changes[plan_key] = stored({{"digest", plan->digest}, {"steps", plan->steps}, {"notes", notes}});
}

void SchemaNotes::put_progress(EntryChanges& changes, const DdlProgress& progress) {
  changes[progress_key] = stored({{"step", progress.step}, {"witnessed", json_of(progress.witnessed)}});
}

void SchemaNotes::save(const EntryChanges& changes) {
  if (changes.empty()) return;
  save_(changes);
  for (const auto& [key, text] : changes) {
    kept_.erase(key);
    read(key, text);
  }
}

void SchemaNotes::keep(const EntryChanges& changes) {
  add_changes(kept_, changes);
  for (const auto& [key, text] : changes) read(key, text);
}

EntryChanges SchemaNotes::take() {
  return std::exchange(kept_, {});
}

}  // namespace millrace
