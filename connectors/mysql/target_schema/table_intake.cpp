#include "connectors/mysql/target_schema/table_intake.h"

#include <fmt/core.h>

#include <algorithm>

#include "codecs/ddl/key_editor.h"
#include "codecs/ddl/printer.h"
#include "connectors/mysql/mysql_source.h"
#include "connectors/mysql/schema/some_of.h"
#include "connectors/replayable.h"
#include "model/log.h"

namespace millrace {

const TableNote* SchemaParts::note_of(const Table& incoming) const {
  const TableNote* note = notes->table(source_name_of(incoming));
  return note != nullptr && note->target == designer->name_of(incoming.name) ? note : nullptr;
}

bool SchemaParts::keeps_existing_rows() const {
  return config->schema_save_mode != SchemaSaveMode::recreate &&
         (config->data_save_mode == DataSaveMode::append || config->data_save_mode == DataSaveMode::custom);
}

void SchemaParts::require_fit(const Table& incoming, const TableDefinition& found) const {
  TableDesign design = designer->design(incoming);
  const TableNote* note = note_of(incoming);
  if (note != nullptr) {
    for (const OwedAlteration& owed : note->owed) {
      for (ColumnDefinition& column : design.definition.columns) follow_renaming(column.name, owed.renamed_columns);
      for (std::string& column : design.key) follow_renaming(column, owed.renamed_columns);
    }
  }
  std::vector<Misfit> found_misfits = misfits_of(design, found, typed);
  // Shards are altered one after another, so that their table is for a time between two definitions.
  const bool shared = note != nullptr && notes->sources_of(note->target).size() > 1;
  if (shared || config->schema_save_mode == SchemaSaveMode::ignore) {
    std::erase_if(found_misfits, [](const Misfit& misfit) { return misfit.partial; });
  }
  if (!found_misfits.empty()) throw drift_failure(design.name, found_misfits);
}

void TableIntake::plan(std::span<const TablePtr> tables, DdlPlan& plan) {
  std::vector<TableDesign> designs;
  std::vector<TableName> names;
  for (const TablePtr& table : tables) {
    const TableDesign& design = designs.emplace_back(parts_.designer->design(*table));
    names.push_back(design.name);
    for (const ForeignKey& key : design.definition.foreign_keys) {
      if (!key.parent_columns.empty()) referenced_[key.parent].push_back(key.parent_columns.front());
    }
  }
  parts_.server->load(names);

  const std::set<TableName> appended = tables_with_kept_rows(names);
  std::set<TableName> prepared;
  for (size_t i = 0; i < tables.size(); ++i) {
    const TableName& name = names[i];
    const bool in_use =
        !occasion_.vacated.contains(name) && !parts_.notes->sources_of(name).empty() && parts_.server->find(name);
    const bool created = !in_use && prepared.insert(name).second && prepare(*tables[i], designs[i], plan);
    // Rows that no save mode has judged are the job's own, from before its position was set.
    const bool untouched = occasion_.copying && (created || in_use || occasion_.save_modes);
    SchemaNotes::put_table(
        plan.notes, source_name_of(*tables[i]),
        TableNote{name, created ? shape_of(*tables[i]) : "", untouched, {}, !created && appended.contains(name)});
  }
  if (const auto filled = parts_.server->with_rows(must_be_empty_); !filled.empty()) throw existing_rows(filled);
}

std::set<TableName> TableIntake::tables_with_kept_rows(std::vector<TableName> names) const {
  if (!occasion_.save_modes || !parts_.keeps_existing_rows()) return {};
  std::erase_if(names, [&](const TableName& name) { return !parts_.server->find(name); });
  const std::vector<TableName> filled = parts_.server->with_rows(names);
  return {filled.begin(), filled.end()};
}

bool TableIntake::prepare(const Table& table, const TableDesign& design, DdlPlan& plan) {
  const TargetConfig& config = *parts_.config;
  const DefinitionPtr found = occasion_.vacated.contains(design.name) ? nullptr : parts_.server->find(design.name);
  if (!found) {
    if (!occasion_.by_ddl && config.schema_save_mode >= SchemaSaveMode::require) throw missing_table(design.name);
    create(design, plan);
    return true;
  }
  const bool recreates = occasion_.save_modes && config.schema_save_mode == SchemaSaveMode::recreate;
  if (recreates && !table.columns.empty() && std::ranges::none_of(table.columns, &Column::untyped)) {
    // First, since a database allows each constraint's name once.
    plan.steps.insert(plan.steps.begin(), {"DROP TABLE IF EXISTS " + quoted(design.name)});
    create(design, plan);
    return true;
  }
  // Nothing is cleared for a job that could not go on.
  parts_.require_fit(table, *found);
  if (!occasion_.save_modes) return false;
  if (recreates || config.data_save_mode == DataSaveMode::clear) {
    plan.steps.push_back({"TRUNCATE TABLE " + quoted(design.name)});
  } else if (config.data_save_mode == DataSaveMode::refuse) {
    must_be_empty_.push_back(design.name);
  }
  return false;
}

void TableIntake::create(const TableDesign& design, DdlPlan& plan) {
  parts_.designer->require_creatable(design);
  const std::string& database = design.name.database;
  // Even IF NOT EXISTS needs a privilege on the whole database.
  if (databases_.insert(database).second && !parts_.server->has_database(database)) {
    plan.steps.push_back({parts_.designer->database_statement(design)});
  }
  for (const std::string& omission : design.omissions) {
    log_warning(fmt::format("{} is created without {}, which the target lacks", design.name.dotted(), omission));
  }
  TableDefinition table = parts_.designer->to_create(design);
  if (occasion_.copying && !occasion_.by_ddl) {
    SchemaNotes::LateIndexes late;
    for (const Index& index : take_late_indexes(table, referenced_[design.name])) {
      late.emplace_back(index.name, index_text(index));
    }
    if (!late.empty() || parts_.notes->late_indexes().contains(design.name)) {
      SchemaNotes::put_late_indexes(late_indexes_, design.name, late);
    }
  }
  plan.steps.push_back({create_text(design.name, table), design.name});
}

bool declares_tables(const SinkRequest& request) {
  return dynamic_cast<const Replayable*>(request.source) != nullptr ||
         (request.source != nullptr && mysql_config_of(*request.source) != nullptr);
}

Failure missing_table(const TableName& name) {
  return {Fault::blocked, "the target has no table " + name.dotted() + ", or its user may not see it",
          "create the table, or set schema_save_mode = CREATE_SCHEMA_WHEN_NOT_EXIST"};
}

Failure existing_rows(const std::vector<TableName>& names) {
  return {Fault::blocked, "the target already has rows in " + some_tables(names),
          "keep them if this job is a migration's way back, which `millrace cutover` starts; else "
          "empty it, or set data_save_mode = APPEND_DATA to keep the rows or DROP_DATA to remove them"};
}

}  // namespace millrace
