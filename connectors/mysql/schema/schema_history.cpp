#include "connectors/mysql/schema/schema_history.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "codecs/ddl/follower.h"
#include "codecs/ddl/lost_knowledge.h"
#include "codecs/ddl/names.h"
#include "codecs/ddl/parser.h"
#include "codecs/ddl/shadow_tables.h"
#include "codecs/ddl/stored_catalog.h"
#include "codecs/ddl/tokens.h"
#include "model/log.h"

namespace millrace {
namespace {

constexpr const char* selection_key = "selection";

Scope scope_of(const TableSelection& selection) {
  return {.selects = [&](const TableName& name) { return selection.contains(name); },
          .names = [&](const TableName& name) { return selection.tables.contains(name); },
          .covers = [&](const std::string& database) { return selection.may_contain(database); }};
}

bool is_trusted(const DefinitionPtr& table) {
  return table && table->trusted;
}

/// MariaDB logs each refill of a sequence as a row of a table with these columns.
bool has_shape_of_sequence(const TableMap& map) {
  using enum ColumnType;
  constexpr std::array types{bigint, bigint, bigint, bigint, bigint, bigint, tinyint, bigint};
  return std::ranges::equal(map.columns, types, {}, &LoggedColumn::type) &&
         std::ranges::none_of(map.columns, &LoggedColumn::nullable) &&
         (!map.full_metadata || map.columns[0].name == "next_not_cached_value");
}

Failure without_definition(const TableName& name, bool captured) {
  return {Fault::blocked,
          fmt::format("no definition of table {} is known for this place in the binlog: the log holds neither its "
                      "CREATE TABLE nor its column names, and it has since been changed or the user cannot see it{}",
                      name.dotted(), captured ? "" : "; a foreign key cascades from it to a captured table"),
          "grant SELECT on the table if that is missing; else copy the tables with `millrace resnapshot`, or start "
          "after its last DDL (`millrace state set`, or startup.mode), and set binlog_row_metadata = FULL so that "
          "future rows describe themselves"};
}

}  // namespace

SchemaHistory::SchemaHistory(Options options, const Entries& entries, MysqlSession& session, CharsetCatalog& charsets)
    : options_(std::move(options)),
      charsets_(&charsets),
      server_(session, charsets, options_.lower_case_names),
      catalog_(scope_of(options_.selection)) {
  restore_catalog(entries, catalog_);
  if (const auto found = entries.find(selection_key); found != entries.end()) adopted_selection_ = found->second;
  refresh_cascades();
}

bool SchemaHistory::adopt_missing_tables() {
  const std::string selection = options_.selection.fingerprint();
  selection_is_new_ = selection != adopted_selection_;
  if (!selection_is_new_ && missing_parents().empty()) return false;

  Adoption& adoption = adoption_.emplace(catalog_, selection_is_new_);
  if (selection_is_new_) {
    ServerTables::Listing today = server_.list(options_.selection);
    for (const auto& [database, collation] : today.databases) {
      if (!catalog_.database(database)) adoption.offer_database(database, collation);
    }
    std::erase_if(today.tables, [&](const TableName& name) { return is_trusted(catalog_.find(name)); });
    offer(adoption, today.tables);
    changes_[selection_key] = adopted_selection_ = selection;
    cascades_version_ = UINT64_MAX;
  }
  offer_parents(adoption);
  return true;
}

void SchemaHistory::offer(Adoption& adoption, const std::vector<TableName>& names) {
  std::map<TableName, TableDefinition> today = server_.definitions(names);
  const auto exists = [&](const TableName& name) { return today.contains(name) || catalog_.find(name); };
  for (const TableName& name : names) {
    // One that cannot be read is kept as unknown, so that no later start asks again.
    if (!exists(name)) today[name] = {};
    const auto found = today.find(name);
    if (found != today.end()) {
      found->second.shadow_of = shadowed_table(name, exists);
      adoption.offer(name, std::move(found->second));
    }
    asked_.insert(name);
  }
}

void SchemaHistory::offer_parents(Adoption& adoption) {
  refresh_cascades();
  for (auto parents = missing_parents(); !parents.empty(); parents = missing_parents()) {
    offer(adoption, parents);
    refresh_cascades();
  }
}

void SchemaHistory::adopt_now(const std::vector<TableName>& names) {
  if (!scan_) return;
  catalog_.atomically([&] {
    Adoption& adoption = adoption_.emplace(catalog_, false);
    offer(adoption, names);
    offer_parents(adoption);
    scan_();
  });
  adoption_.reset();
  refresh_cascades();
  for (const TableName& name : names) {
    if (catalog_.captures(name) && is_trusted(catalog_.find(name))) adopted_.push_back(catalog_.table(name));
  }
}

std::vector<TablePtr> SchemaHistory::captured_tables() const {
  std::vector<TablePtr> tables;
  for (const auto& [name, table] : catalog_.tables()) {
    if (table->trusted && catalog_.captures(name)) tables.push_back(catalog_.table(name));
  }
  return tables;
}

std::vector<TableName> SchemaHistory::missing_parents() const {
  std::vector<TableName> missing;
  for (const auto& [name, triggers] : cascades_.on_update) {
    if (!catalog_.find(name) && !options_.selection.contains(name) && !asked_.contains(name)) missing.push_back(name);
  }
  return missing;
}

/// A scan costs the same for any number of tables.
std::vector<TableName> SchemaHistory::unknown_tables_with(const TableName& wanted) const {
  std::vector<TableName> names{wanted};
  for (const auto& [name, table] : catalog_.tables()) {
    if (!table->trusted && name != wanted && !asked_.contains(name) && catalog_.captures(name)) names.push_back(name);
  }
  return names;
}

void SchemaHistory::note_later_statement(const LoggedStatement& statement) {
  if (!adoption_) return;
  try {
    adoption_->note(parse_sql(statement, server_.dialect()), statement.committed_as_ddl);
  } catch (const DdlError&) {
    adoption_->withdraw_all();
  }
}

void SchemaHistory::refresh_cascades() {
  if (cascades_version_ == catalog_.cascades_version() || options_.accept_unlogged_cascades) return;
  const bool none = catalog_.cascading_tables().empty() || logs_cascades();
  cascades_ = none ? Cascades{} : find_cascades(catalog_, options_.sinks_cascade);
  cascades_version_ = catalog_.cascades_version();
}

std::vector<SchemaChange> SchemaHistory::apply(const LoggedStatement& statement) {
  adoption_.reset();
  refresh_cascades();
  const size_t delete_cascades = cascades_.on_delete.size();
  std::vector<SchemaChange> changes;
  catalog_.atomically([&] {
    changes = follow_statement(statement, server_.dialect(), catalog_);
    refresh_cascades();
    if (const auto parents = missing_parents(); !parents.empty()) adopt_now(parents);
    for (const TableName& name : tables_defined_by(parse_sql(statement, server_.dialect()))) asked_.erase(name);
    complete(changes);
    if (cascades_.on_delete.size() > delete_cascades) throw unlogged_cascade(cascades_.on_delete);
  });
  return changes;
}

/// A sink that keeps tables needs a definition even of one that never gets a row.
void SchemaHistory::complete(std::vector<SchemaChange>& changes) {
  for (SchemaChange& change : changes) {
    const bool lost = change.effect == TableEffect::altered && is_trusted(change.before->definition);
    const DefinitionPtr& followed = change.table->definition;
    const bool in_doubt = change.effect == TableEffect::created && followed->has_labels_in_doubt();
    if ((!lost && change.effect != TableEffect::created) || (is_trusted(followed) && !in_doubt)) continue;
    if (in_doubt) adopt_now({change.table->name});
    const bool found = is_trusted(best_definition(change.table->name));
    std::erase_if(adopted_, [&](const TablePtr& table) { return table->name == change.table->name; });
    if (found) change.table = catalog_.table(change.table->name);
  }
}

void SchemaHistory::pass_over(const LoggedStatement& statement) {
  for (const TableName& name : pass_over_statement(statement, server_.dialect(), catalog_)) {
    asked_.erase(name);
    passed_over_.insert(name);
  }
}

void SchemaHistory::note_unlogged_rows() {
  forget_emptiness(catalog_);
}

std::string SchemaHistory::sql_of(const LoggedStatement& statement) {
  return text_of(statement, server_.dialect());
}

bool SchemaHistory::needs(const TableName& name) const {
  if (options_.selection.contains(name) || cascades_.on_update.contains(name) || catalog_.is_retired(name)) return true;
  const DefinitionPtr table = catalog_.find(name);
  return table && table->known_empty;
}

SchemaHistory::Resolved SchemaHistory::resolve(const TableMap& map) {
  adoption_.reset();
  if (has_shape_of_sequence(map) && server_.dialect().mariadb && !catalog_.find(map.name)) return {};
  if (!options_.accept_unlogged_cascades && catalog_.is_retired(map.name)) require_no_cascade_from(map.name);
  catalog_.update(map.name, [](TableDefinition& table) { table.known_empty = false; });
  refresh_cascades();
  if (!catalog_.captures(map.name) && !cascades_.on_update.contains(map.name)) {
    if (options_.selection.contains(map.name) && reported_shadows_.insert(map.name).second) {
      log_warning(
          fmt::format("{} is left out as a working table of an online schema change; to capture it, list it "
                      "in table-names",
                      map.name.dotted()));
    }
    return {};
  }
  const TablePtr table = table_for(map);
  return {table, catalog_.captures(map.name), traps_of(*table)};
}

/// Children point to a retired table until the tool mends them, which is harmless as long as nobody writes to it.
void SchemaHistory::require_no_cascade_from(const TableName& retired) {
  for (const TableName& child : catalog_.children_of(retired)) {
    for (const ForeignKey& key : catalog_.find(child)->foreign_keys) {
      if (key.parent != retired || !key.acts() || !catalog_.captures(child) || server_.logs_cascades()) continue;
      throw unlogged_cascade(
          {fmt::format("foreign key {} of {}, from {}", key.name, child.dotted(), retired.dotted())});
    }
  }
}

DefinitionPtr SchemaHistory::best_definition(const TableName& name) {
  const DefinitionPtr known = catalog_.find(name);
  if (known && !known->trusted && !asked_.contains(name)) adopt_now(unknown_tables_with(name));
  return catalog_.find(name);
}

TablePtr SchemaHistory::table_for(const TableMap& map) {
  DefinitionPtr known = catalog_.find(map.name);
  if (is_trusted(known) && !known->has_labels_in_doubt()) return make_table(map.name, *known);
  if (is_trusted(known) && map.full_metadata) return with_logged_labels(map);

  // A table first met in its rows may have cascades, which only the server can tell of.
  const bool first_met = !known || (known->columns.empty() && known->foreign_keys.empty());
  if ((first_met || !map.full_metadata) && !asked_.contains(map.name)) {
    const size_t delete_cascades = cascades_.on_delete.size();
    adopt_now(unknown_tables_with(map.name));
    if (cascades_.on_delete.size() > delete_cascades) throw unlogged_cascade(cascades_.on_delete);
    known = catalog_.find(map.name);
  }
  if (is_trusted(known)) return make_table(map.name, *known);

  if (map.unreadable) throw Failure(*map.unreadable);
  TablePtr logged = table_from_full_metadata(map, *charsets_);
  if (!logged) throw without_definition(map.name, catalog_.captures(map.name));
  TableDefinition sketch = known ? *known : TableDefinition{};
  sketch.columns = sketch_of(*logged).columns;
  catalog_.put(map.name, std::move(sketch));
  return logged;
}

TablePtr SchemaHistory::with_logged_labels(const TableMap& map) {
  check_table_fits(*make_table(map.name, *catalog_.find(map.name)), map, *charsets_);
  const TablePtr logged = table_from_full_metadata(map, *charsets_);
  catalog_.update(map.name, [&](TableDefinition& table) {
    for (size_t i = 0; i < table.columns.size(); ++i) {
      if (std::exchange(table.columns[i].labels_in_doubt, false)) table.columns[i].labels = logged->columns[i].labels;
    }
  });
  return make_table(map.name, *catalog_.find(map.name));
}

std::vector<CascadeTrap> SchemaHistory::traps_of(const Table& table) const {
  std::vector<CascadeTrap> traps;
  const auto found = cascades_.on_update.find(table.name);
  if (found == cascades_.on_update.end()) return traps;
  for (const Cascades::Trigger& trigger : found->second) {
    CascadeTrap& trap =
        traps.emplace_back(CascadeTrap{.description = trigger.description, .shows_values = !options_.hides_columns});
    for (uint32_t i = 0; i < table.columns.size(); ++i) {
      if (contains_name(trigger.columns, table.columns[i].name)) trap.columns.push_back(i);
    }
    if (trap.columns.empty()) trap.columns = table.key;
  }
  return traps;
}

EntryChanges SchemaHistory::take_changes() {
  refresh_cascades();
  EntryChanges changes = take_catalog_changes(catalog_);
  changes.merge(std::exchange(changes_, {}));
  return changes;
}

}  // namespace millrace
