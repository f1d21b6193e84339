#include "connectors/mysql/target_schema/statement_planner.h"

#include <fmt/format.h>

#include <algorithm>

#include "codecs/ddl/key_editor.h"
#include "codecs/ddl/names.h"
#include "codecs/ddl/printer.h"
#include "codecs/text/short_digest.h"

namespace millrace {
namespace {

bool loses_rows(const SchemaChange& change) {
  return change.operation == Operation::truncate || change.effect == TableEffect::removed ||
         change.effect == TableEffect::created || !change.rows_changed.empty();
}

std::vector<Renaming> renamed_columns(const Alteration& alteration) {
  std::vector<Renaming> renamed;
  for (size_t i = 0; i < alteration.origins.size(); ++i) {
    const std::string& name = alteration.after.columns[i].name;
    if (!alteration.origins[i].empty() && alteration.origins[i] != name)
      renamed.push_back({alteration.origins[i], name});
  }
  return renamed;
}

}  // namespace

DdlPlan StatementPlanner::plan(std::span<const SchemaChange> changes) {
  std::set<TableName> created;
  for (const SchemaChange& change : changes) {
    if (loses_rows(change)) emptied_.insert(source_name_of(*change.table));
    if (change.operation != Operation::ddl) continue;
    if (change.effect == TableEffect::altered) renamed_.insert(source_name_of(*change.before));
    if (change.effect == TableEffect::created) created.insert(source_name_of(*change.table));
  }
  // A name's old table goes first, so that the note of its new one stands.
  for (const SchemaChange& change : changes) {
    if (change.operation == Operation::truncate) {
      if (!parts_.config->evolves || !created.contains(source_name_of(*change.table))) empty(change);
    } else if (change.effect != TableEffect::none) {
      remove(change);
    }
  }
  for (const SchemaChange& change : changes) {
    if (change.operation != Operation::ddl) continue;
    if (change.effect == TableEffect::altered) alter(change);
    if (change.effect == TableEffect::created) create(change);
  }
  TableIntake(parts_, {.by_ddl = true, .copying = copy_follows_, .vacated = moves_.vacated()}).plan(created_, plan_);
  moves_.surround(plan_.steps);
  return std::move(plan_);
}

bool StatementPlanner::is_shared(const Table& table) const {
  return parts_.notes->sources_of(parts_.designer->name_of(table.name)).size() > 1;
}

void StatementPlanner::require_sole_use(const Table& table, std::string_view deed) const {
  const TableName target = parts_.designer->name_of(table.name);
  for (const TableName& source : parts_.notes->sources_of(target)) {
    if (emptied_.contains(source) || source == source_name_of(table)) continue;
    throw Failure(Fault::blocked,
                  fmt::format("{} is {}, but the target's table {} also has the rows of {}",
                              source_name_of(table).dotted(), deed, target.dotted(), source.dotted()),
                  "remove its rows from the target yourself if they should go");
  }
}

void StatementPlanner::require_no_kept_rows(const TableNote& note) const {
  if (!note.had_rows || !parts_.keeps_existing_rows()) return;
  throw Failure(
      Fault::blocked,
      fmt::format("{} must be emptied and copied again, but has rows that data_save_mode keeps", note.target.dotted()),
      "save those that you need, then run the job with data_save_mode = DROP_DATA");
}

void StatementPlanner::empty(const SchemaChange& change) {
  const Table& table = *change.table;
  const TableNote* note = parts_.note_of(table);
  if (note == nullptr) return;
  const bool exists = parts_.server->find(note->target) != nullptr;
  // A record without a statement starts a copy, whose rows have the table's present definition.
  const bool may_rebuild = change.sql.empty() && parts_.typed && is_declared(table);
  const bool outdated =
      parts_.config->evolves && !note->shape.empty() && !is_shared(table) && note->shape != shape_of(table);
  if (may_rebuild && (exists ? outdated : parts_.config->schema_save_mode < SchemaSaveMode::require)) {
    moves_.set_aside(note->target, note->target);
    SchemaNotes::put_late_indexes(plan_.notes, note->target, {});
    created_.push_back(change.table);
  } else if (!change.sql.empty() || !note->untouched) {
    if (change.sql.empty()) require_no_kept_rows(*note);
    require_sole_use(table, "emptied");
    plan_.steps.push_back({"TRUNCATE TABLE " + quoted(note->target)});
  }
}

/// Deals with the table that had the name before.
void StatementPlanner::remove(const SchemaChange& change) {
  const Table& table = *change.table;
  const TableNote* note = parts_.note_of(table);
  const bool stays = change.effect == TableEffect::altered && source_name_of(*change.before) == source_name_of(table);
  if (note == nullptr || stays) return;
  const bool lives_on = renamed_.contains(source_name_of(table));
  if (!lives_on && !parts_.config->evolves) return;
  SchemaNotes::put_table(plan_.notes, source_name_of(table), std::nullopt);
  if (lives_on) return;
  require_sole_use(table, "dropped or replaced");
  const bool renamed = !change.successor.table.empty();
  moves_.set_aside(note->target, renamed ? parts_.designer->name_of(change.successor) : note->target);
  SchemaNotes::put_late_indexes(plan_.notes, note->target, {});
}

void StatementPlanner::create(const SchemaChange& change) {
  if (!parts_.config->evolves || !is_declared(*change.table)) return;
  created_.push_back(change.table);
  copy_follows_ = copy_follows_ || !change.rows_changed.empty();
}

void StatementPlanner::alter(const SchemaChange& change) {
  const Table& table = *change.table;
  const TableNote* old_note = parts_.note_of(*change.before);
  if (old_note == nullptr) {
    create(change);
    return;
  }
  if (!change.rows_changed.empty()) require_no_kept_rows(*old_note);
  TableNote note = *old_note;
  note.target = parts_.designer->name_of(table.name);
  if (parts_.config->evolves) {
    const DefinitionPtr present = parts_.server->find(old_note->target);
    if (!present) throw vanished_table(old_note->target);
    if (note.target != old_note->target) {
      require_sole_use(*change.before, "renamed");
      moves_.move(old_note->target, note.target, parts_.designer->database_statement(parts_.designer->design(table)));
    }
    if (change.before->name == table.name && !change.successor.table.empty() && !is_shared(table)) {
      moves_.hand_over_children(note.target, parts_.designer->name_of(change.successor));
    }
    if (!change.origins.empty()) parts_.require_fit(*change.before, *present);
    if (!change.origins.empty() && is_shared(*change.before)) {
      alter_shared(change, alteration_of(change), *present, note);
    } else if (!change.origins.empty()) {
      add_alteration(change, alteration_of(change), *present);
    }
    // After an alteration that was skipped, the shapes differ until the table is rebuilt.
    if (note.shape == shape_of(*change.before)) note.shape = shape_of(table);
  }
  SchemaNotes::put_table(plan_.notes, source_name_of(table), note);
}

Alteration StatementPlanner::alteration_of(const SchemaChange& change) const {
  const TableDesign before = parts_.designer->design(*change.before);
  const TableDesign after = parts_.designer->design(*change.table);
  Alteration alteration{parts_.designer->to_create(before), parts_.designer->to_create(after), change.origins};
  for (std::string& origin : alteration.origins) origin = parts_.config->names.of_column(origin);
  rename_constraints(alteration.before, before.name.table, after.name.table);
  for (ForeignKey& key : alteration.before.foreign_keys) {
    if (key.parent == before.name) key.parent = after.name;
  }
  // Each shard has a counter of its own.
  if (is_shared(*change.before)) alteration.after.options.erase("auto_increment");
  return alteration;
}

void StatementPlanner::alter_shared(const SchemaChange& change, const Alteration& alteration, TableDefinition present,
                                    TableNote& note) {
  constexpr size_t most_owed = 100;
  if (!change.rows_changed.empty()) require_sole_use(*change.before, "altered in a way that changes rows");
  std::set<TableName> others = parts_.notes->sources_of(parts_.designer->name_of(change.before->name));
  others.erase(source_name_of(*change.before));

  // A column is dropped when the last table that has it drops it. Until then the rows of the first lack it.
  std::vector<std::string> clauses;
  for (const ColumnDefinition& column : alteration.before.columns) {
    const ColumnDefinition* there = present.column(column.name);
    if (there == nullptr || contains_name(alteration.origins, column.name) || alteration.after.column(column.name))
      continue;
    ColumnDefinition optional = *there;
    optional.nullable = true;
    if (!is_sent_by(others, column.name)) {
      clauses.push_back("DROP COLUMN " + quote_name(column.name));
    } else if (!there->nullable && there->wording.default_value.empty() && !there->auto_increment) {
      clauses.push_back("MODIFY " + column_text(optional, present.collation));
    }
    present.columns.erase(present.columns.begin() + (there - present.columns.data()));
  }

  const std::string digest = short_digest(fmt::to_string(fmt::join(alter_clauses(alteration, alteration.before), ";")));
  if (const auto owed = std::ranges::find(note.owed, digest, &OwedAlteration::digest); owed != note.owed.end()) {
    note.owed.erase(owed);
  } else {
    add_alteration(change, alteration, present);
    for (const TableName& other : others) {
      TableNote behind = *parts_.notes->table(other);
      if (behind.owed.size() == most_owed) behind.owed.erase(behind.owed.begin());
      behind.owed.push_back({digest, renamed_columns(alteration)});
      SchemaNotes::put_table(plan_.notes, other, behind);
    }
  }
  if (clauses.empty()) return;
  plan_.steps.push_back(
      {fmt::format("ALTER TABLE {} {}", quoted(note.target), fmt::join(clauses, ", ")), note.target, true});
}

bool StatementPlanner::is_sent_by(const std::set<TableName>& sources, std::string_view column) const {
  return std::ranges::any_of(sources, [&](const TableName& source) {
    const auto found = known_.find(source);
    return found != known_.end() && std::ranges::any_of(found->second->columns, [&](const Column& sent) {
             return same_name(sent.name, column);
           });
  });
}

void StatementPlanner::add_alteration(const SchemaChange& change, const Alteration& alteration,
                                      const TableDefinition& present) {
  const TableName old_name = parts_.designer->name_of(change.before->name);
  const TableName name = parts_.designer->name_of(change.table->name);
  TableDefinition moved = present;
  rename_constraints(moved, old_name.table, name.table);
  std::vector<std::string> statements = alter_clauses(alteration, moved);
  if (statements.empty()) return;

  // The rows are about to be copied again, and may not fit the new definition as they are.
  if (!change.rows_changed.empty()) plan_.steps.push_back({"TRUNCATE TABLE " + quoted(name)});
  // Columns that trade names and places may leave the definition as it was, and a crash then no sign of the deed.
  if (std::ranges::any_of(renamed_columns(alteration),
                          [&](const Renaming& step) { return alteration.before.column(step.to) != nullptr; })) {
    const auto main = std::ranges::find_if(
        statements, [](const std::string& clauses) { return clauses.find("CHANGE COLUMN") != std::string::npos; });
    const bool sets_comment = alteration.after.options != alteration.before.options;
    const auto comment = present.options.find("comment");
    if (main != statements.end() && !sets_comment) {
      main->insert(0, "COMMENT='millrace: being altered', ");
      statements.push_back("COMMENT=" + (comment == present.options.end() ? "''" : comment->second));
    }
  }
  // A lax session cut no value at the source, else its rows would be copied again; here it could cut those of others.
  const bool strict = has_mode(change.session.sql_mode, SqlMode::strict) || !parts_.typed || is_shared(*change.before);
  for (const std::string& clauses : statements) {
    plan_.steps.push_back({fmt::format("ALTER TABLE {} {}", quoted(name), clauses), name, strict});
  }
}

}  // namespace millrace
