#include "connectors/vitess/schema/keyspace_schema.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "codecs/ddl/lost_knowledge.h"
#include "codecs/ddl/stored_catalog.h"
#include "codecs/text/stored_json.h"
#include "connectors/vitess/schema/declared_tables.h"
#include "model/json_text.h"

namespace millrace::vitess {
namespace {

using Json = nlohmann::json;

constexpr const char* selection_key = "selection";
constexpr const char* declared_key = "declared";

Scope scope_of(const Selection& selection) {
  return {.selects = [&](const TableName& name) { return selection.contains(name); },
          .names = [&](const TableName& name) { return selection.tables.contains(name.table); },
          .covers = [&](const std::string& database) { return database == selection.keyspace; }};
}

/// Apart from what each shard has of its own.
bool are_equal(const DefinitionPtr& left, const DefinitionPtr& right) {
  if (!left || !right || left == right) return left == right;
  const auto common = [](TableDefinition table) {
    table.known_empty = false;
    table.options.erase("auto_increment");
    return table;
  };
  return common(*left) == common(*right);
}

/// In what does not depend on whether a definition was read from the server or from the log.
bool are_alike(const DefinitionPtr& left, const DefinitionPtr& right) {
  if (!left || !right) return left == right;
  const auto same_column = [](const Column& one, const Column& other) { return one == other; };
  const auto same_index = [](const Index& one, const Index& other) { return one.name == other.name; };
  return std::ranges::equal(left->columns, right->columns, same_column) &&
         std::ranges::is_permutation(left->indexes, right->indexes, same_index);
}

/// Whether `catalog` has the captured tables as a statement leaves them, which `before` has not.
bool shows(const Catalog& catalog, const Catalog& before, const Alteration& alteration) {
  const auto in = [&](const Catalog& tables) {
    return std::ranges::all_of(alteration.changes, [&](const SchemaChange& change) {
      return are_alike(tables.find(change.table->name), alteration.catalog.find(change.table->name));
    });
  };
  return in(catalog) && !in(before);
}

bool takes_older_rows(const SchemaChange& change) {
  if (!change.before->definition) return false;
  const TableDefinition& before = *change.before->definition;
  const TableDefinition& after = *change.table->definition;
  const auto is_unchanged = [&](const Column& column) {
    const Column* const now = after.column(column.name);
    return now != nullptr && *now == column;
  };
  const auto needs_no_value = [&](const ColumnDefinition& column) {
    return before.column(column.name) != nullptr || column.nullable || !column.wording.default_value.empty();
  };
  const auto constraints = [](TableDefinition table) {
    std::erase_if(table.indexes, [](const Index& index) { return index.kind > IndexKind::unique; });
    return std::tuple(table.indexes, table.foreign_keys, table.checks);
  };
  const auto keeps_name = [](const std::string& origin, const Column& column) {
    return origin.empty() || origin == column.name;
  };
  return std::ranges::all_of(before.columns, is_unchanged) && std::ranges::all_of(after.columns, needs_no_value) &&
         std::ranges::equal(change.origins, after.columns, keeps_name) && constraints(before) == constraints(after);
}

}  // namespace

KeyspaceSchema::KeyspaceSchema(Keyspace& keyspace, const Entries& entries, const Vgtid& vgtid)
    : keyspace_(&keyspace), selection_(keyspace.config().selection), announced_(scope_of(selection_)) {
  if (const auto found = entries.find(selection_key); found != entries.end()) {
    adopted_selection_ = found->second;
    selection_.declared = decode_declared(entries.at(declared_key));
  } else {
    look_up(selection_.declared, keyspace.config().metalake_url);
    changes_[declared_key] = encode(selection_.declared);
    announced_.put_database(keyspace.name(), keyspace.default_collation_name());
  }
  if (!adopted_selection_.empty()) restore_catalog(entries, announced_);
  for (const auto& [name, position] : vgtid) {
    Shard& shard = add_shard(name, announced_);
    if (const auto found = entries.find(shard_entry(name)); found != entries.end()) restore(shard, found->second);
    // Marks do not follow each shard's first row.
    forget_emptiness(shard.tables.catalog);
  }
}

KeyspaceSchema::Shard& KeyspaceSchema::add_shard(const std::string& name, const Catalog& catalog) {
  return shards_.insert_or_assign(name, Shard{{*keyspace_, selection_, name, catalog}}).first->second;
}

void KeyspaceSchema::restore(Shard& shard, const std::string& entry) try {
  const Json stored = parse_stored(entry);
  stored.at("owed").get_to(shard.owed);
  for (const Json& table : stored.at("differences")) {
    shard.tables.catalog.put(*shard.differences.insert({keyspace_->name(), table}).first, nullptr);
  }
  restore_catalog(stored.at("tables").get<Entries>(), shard.tables.catalog);
} catch (const Json::exception&) {
  throw Failure(Fault::blocked, "the stored tables of a shard are damaged",
                "restore the job's state, or start it anew with `millrace state reset`");
}

std::string KeyspaceSchema::entry_of(const Shard& shard) const {
  Json stored{{"owed", shard.owed}, {"differences", Json::array()}, {"tables", Json::object()}};
  Catalog own(announced_.scope());
  for (const TableName& name : shard.differences) {
    stored["differences"].push_back(name.table);
    own.put(name, shard.tables.catalog.find(name));
  }
  for (const auto& [key, table] : take_catalog_changes(own)) {
    if (table) stored["tables"][key] = *table;
  }
  return json_text(stored);
}

void KeyspaceSchema::note_differences(const std::set<TableName>& names) {
  for (auto& [shard_name, shard] : shards_) {
    for (const TableName& name : names) {
      shard.differences.erase(name);
      if (!are_equal(shard.tables.catalog.find(name), announced_.find(name))) shard.differences.insert(name);
    }
    std::optional<std::string>& entry = changes_[shard_entry(shard_name)] = std::nullopt;
    if (!shard.differences.empty() || !shard.owed.empty()) entry = entry_of(shard);
  }
}

std::vector<std::string> KeyspaceSchema::adopt_missing(const Vgtid& vgtid) {
  // The history of a table that was left out for a while has a gap.
  std::set<TableName> touched;
  for (const TableName& name : announced_.tables_in(keyspace_->name())) {
    if (announced_.captures(name)) continue;
    announced_.put(*touched.insert(name).first, nullptr);
  }
  std::vector<std::string> adopted;
  for (auto& [shard_name, shard] : shards_) {
    Catalog& catalog = shard.tables.catalog;
    for (const TableName& name : catalog.tables_in(keyspace_->name())) {
      if (!announced_.find(name) && !is_working_table(name.table)) catalog.put(*touched.insert(name).first, nullptr);
    }
    shard.tables.adopt_missing(vgtid.at(shard_name));
    for (const auto& [name, table] : catalog.tables()) {
      if (!catalog.captures(name) || announced_.find(name)) continue;
      announced_.put(*touched.insert(name).first, table);
      adopted.push_back(name.table);
    }
  }
  note_differences(touched);
  changes_[selection_key] = adopted_selection_ = selection_.fingerprint();
  return adopted;
}

TablePtr KeyspaceSchema::shown(const TablePtr& whole) const {
  const auto declared = selection_.declared.find(whole->name.table);
  if (declared == selection_.declared.end() || whole->columns.empty()) return whole;
  return make_table(whole->name, declared_part(whole->name, *whole->definition, declared->second));
}

TableView KeyspaceSchema::view_of(const TableName& name, const DefinitionPtr& definition) {
  TableView& view = views_[name.table];
  if (!view.whole || !are_equal(view.whole->definition, definition)) {
    const TablePtr whole = make_table(name, *definition);
    view = {whole, shown(whole)};
  }
  return view;
}

TablePtr KeyspaceSchema::table(const std::string& name) {
  const TableName whole_name{keyspace_->name(), name};
  const DefinitionPtr definition = announced_.find(whole_name);
  return definition && definition->trusted ? view_of(whole_name, definition).shown : nullptr;
}

std::vector<TablePtr> KeyspaceSchema::tables() {
  std::vector<TablePtr> tables;
  for (const auto& [name, definition] : announced_.tables()) {
    if (definition->trusted && announced_.captures(name)) tables.push_back(view_of(name, definition).shown);
  }
  return tables;
}

DefinitionPtr KeyspaceSchema::definition(const std::string& shard, const std::string& table) const {
  return shards_.at(shard).tables.catalog.find({keyspace_->name(), table});
}

void KeyspaceSchema::require_no_cascades(const Catalog& catalog) const {
  for (const TableName& name : catalog.cascading_tables()) {
    if (!catalog.captures(name) || keyspace_->config().accept_unlogged_cascades) continue;
    throw Failure(Fault::blocked,
                  fmt::format("a foreign key can change rows of {} without the binlog showing it", name.dotted()),
                  "set unlogged_cascades = accept if the keyspace's foreign_key_mode is managed, so that vtgate makes "
                  "those changes itself; else make the key RESTRICT, or leave the table out");
  }
}

std::shared_ptr<const ShardRows> KeyspaceSchema::plan(const std::string& shard, const TableName& name,
                                                      const FieldList& fields, Origin origin,
                                                      const std::string& position) {
  const DefinitionPtr definition = shards_.at(shard).tables.definition_for(name, fields, position);
  return std::make_shared<const ShardRows>(shard, view_of(name, definition), fields, origin, *keyspace_);
}

Alteration KeyspaceSchema::follow(const std::string& shard, const std::string& sql, const std::string& position) {
  Alteration alteration = shards_.at(shard).tables.follow(sql, position);
  require_no_cascades(alteration.catalog);
  return alteration;
}

bool KeyspaceSchema::is_old_news(const Alteration& alteration) const {
  const Shard& shard = shards_.at(alteration.shard);
  return alteration.changes.empty() || std::ranges::count(shard.owed, alteration.sql) > 0 ||
         shows(announced_, shard.tables.catalog, alteration);
}

bool KeyspaceSchema::has_outcome(const std::string& shard, const Alteration& alteration) const {
  return shows(shards_.at(shard).tables.catalog, shards_.at(alteration.shard).tables.catalog, alteration);
}

void KeyspaceSchema::accept(const Alteration& alteration) {
  Shard& shard = shards_.at(alteration.shard);
  shard.tables.catalog = alteration.catalog;
  if (const auto owed = std::ranges::find(shard.owed, alteration.sql); owed != shard.owed.end()) shard.owed.erase(owed);
  note_differences(alteration.touched);
}

std::vector<SchemaChange> KeyspaceSchema::announce(const Alteration& alteration,
                                                   const std::vector<std::string>& lagging) {
  std::vector<SchemaChange> records = alteration.changes;
  for (SchemaChange& record : records) {
    const TablePtr whole = std::exchange(record.table, shown(record.table));
    if (record.before) record.before = shown(record.before);
    if (record.table == whole || record.origins.empty()) continue;
    record.origins.clear();
    for (const Column& column : record.table->columns) record.origins.push_back(column.name);
  }
  for (const std::string& shard : lagging) shards_.at(shard).owed.push_back(alteration.sql);
  for (const TableName& name : alteration.touched) {
    announced_.put(name, alteration.catalog.captures(name) ? alteration.catalog.find(name) : nullptr);
  }
  note_differences(alteration.touched);
  return records;
}

void KeyspaceSchema::reshard(const Journal& journal) {
  const Shard model = shards_.at(journal.participants.front());
  for (const std::string& name : journal.participants) {
    shards_.erase(name);
    changes_[shard_entry(name)] = std::nullopt;
  }
  for (const auto& [name, position] : journal.successors) {
    Shard& shard = add_shard(name, model.tables.catalog);
    forget_emptiness(shard.tables.catalog);
    shard.owed = model.owed;
  }
  note_differences(model.differences);
}

EntryChanges KeyspaceSchema::take_changes() {
  EntryChanges changes = take_catalog_changes(announced_);
  changes.merge(std::exchange(changes_, {}));
  return changes;
}

std::string shard_entry(const std::string& shard) {
  return "shard/" + shard;
}

bool can_go_ahead(const Alteration& alteration, bool feeds_mysql) {
  return std::ranges::all_of(alteration.changes, [&](const SchemaChange& change) {
    if (change.operation == Operation::truncate || change.effect == TableEffect::removed) return false;
    if (change.effect != TableEffect::altered) return true;
    return change.before->name == change.table->name && (!feeds_mysql || takes_older_rows(change));
  });
}

bool have_same_effect(const Alteration& left, const Alteration& right) {
  return std::ranges::equal(left.changes, right.changes, [](const SchemaChange& one, const SchemaChange& other) {
    return one.operation == other.operation && one.effect == other.effect && one.table->name == other.table->name &&
           are_alike(one.table->definition, other.table->definition);
  });
}

}  // namespace millrace::vitess
