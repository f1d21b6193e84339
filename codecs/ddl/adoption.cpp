#include "codecs/ddl/adoption.h"

#include <algorithm>

#include "codecs/ddl/lost_knowledge.h"
#include "codecs/ddl/shadow_tables.h"

namespace millrace {
namespace {

/// Whether today's definition reads earlier rows as the earlier one did, and the edit can be made to it once more.
bool is_harmless(const TableEdit& edit) {
  const auto is_named_and_plain = [](const Index& index) {
    return index.kind > IndexKind::unique && (index.implicit || !index.name.empty());
  };
  const auto has_no_action = [](const ForeignKey& key) { return !key.acts() && !key.name.empty(); };
  return edit.unreadable.empty() && edit.columns.empty() && edit.dropped_columns.empty() &&
         edit.renamed_columns.empty() && edit.dropped_indexes.empty() && edit.renamed_indexes.empty() &&
         edit.dropped_foreign_keys.empty() && edit.dropped_constraints.empty() && edit.conversion.empty() &&
         edit.default_charset.empty() && std::ranges::all_of(edit.indexes, is_named_and_plain) &&
         std::ranges::all_of(edit.foreign_keys, has_no_action);
}

}  // namespace

void Adoption::offer(const TableName& name, TableDefinition today) {
  const DefinitionPtr known = catalog_->find(name);
  if (known) {
    today.known_empty = known->known_empty;
    today.shadow_of = known->shadow_of;
  }
  offered_.try_emplace(name, known);
  catalog_->put(name, std::move(today));
}

void Adoption::offer_database(const std::string& name, const std::string& collation) {
  offered_databases_.insert(name);
  catalog_->put_database(name, collation);
}

void Adoption::note(const Statement& later, bool committed_as_ddl) {
  if (const auto* create = std::get_if<CreateTable>(&later)) {
    note_create(*create, committed_as_ddl);
  } else if (const auto* alter = std::get_if<AlterTable>(&later)) {
    note_alter(*alter);
  } else if (const auto* rename = std::get_if<RenameTables>(&later)) {
    for (const auto& [from, to] : rename->steps) {
      settle(from, Earlier::unknown);
      settle(to, Earlier::absent);
    }
  } else if (const auto* drop = std::get_if<DropTables>(&later); drop != nullptr && !drop->temporary) {
    for (const TableName& name : drop->names) settle(name, Earlier::unknown);
  } else if (const auto* database = std::get_if<CreateDatabase>(&later)) {
    if (database->replaces) note_drop(database->name);
    if (!database->if_not_exists || committed_as_ddl) {
      settle_database(database->name, Earlier::absent);
    } else if (whole_scope_ && !catalog_->database(database->name)) {
      settle_database(database->name, Earlier::unknown);
    }
  } else if (const auto* altered = std::get_if<AlterDatabase>(&later);
             altered != nullptr && !altered->charset.empty()) {
    settle_database(altered->name, Earlier::unknown);
  } else if (const auto* dropped = std::get_if<DropDatabase>(&later)) {
    note_drop(dropped->name);
  }
}

void Adoption::note_create(const CreateTable& create, bool committed_as_ddl) {
  if (create.temporary) return;
  if (!create.if_not_exists || committed_as_ddl) {
    settle(create.name, create.replaces ? Earlier::unknown : Earlier::absent);
  } else if (is_unseen(create.name)) {
    // Had it existed until today, its definition would serve whether or not this statement made it.
    settle(create.name, Earlier::unknown);
  }
}

void Adoption::note_alter(const AlterTable& alter) {
  if (alter.new_name || !is_harmless(alter.edit)) settle(alter.name, Earlier::unknown);
  if (alter.new_name) settle(*alter.new_name, Earlier::absent);
}

void Adoption::note_drop(const std::string& database) {
  for (const TableName& name : catalog_->tables_in(database)) settle(name, Earlier::unknown);
  settle_database(database, Earlier::unknown);
  emptied_databases_.insert(database);
}

void Adoption::withdraw_all() {
  while (!offered_.empty()) settle(TableName(offered_.begin()->first), Earlier::unknown);
  while (!offered_databases_.empty()) settle_database(std::string(*offered_databases_.begin()), Earlier::unknown);
}

bool Adoption::is_unseen(const TableName& name) const {
  return whole_scope_ && !catalog_->find(name) && !settled_.contains(name) &&
         !emptied_databases_.contains(name.database) && catalog_->scope().selects(name);
}

void Adoption::settle(const TableName& name, Earlier state) {
  if (const auto offer = offered_.extract(name)) {
    const DefinitionPtr today = catalog_->find(name);
    if (offer.mapped() || state == Earlier::absent) {
      catalog_->put(name, offer.mapped());
    } else {
      catalog_->put(name, distrusted(*today));
    }
  } else if (state == Earlier::unknown && is_unseen(name)) {
    const auto exists = [&](const TableName& other) { return catalog_->find(other) != nullptr; };
    catalog_->put(name, TableDefinition{.shadow_of = shadowed_table(name, exists)});
  }
  if (catalog_->scope().selects(name)) settled_.insert(name);
}

void Adoption::settle_database(const std::string& name, Earlier state) {
  const bool offered = offered_databases_.erase(name) != 0;
  if (!catalog_->scope().covers(name) || !settled_databases_.insert(name).second) return;
  if (offered || (whole_scope_ && !catalog_->database(name))) {
    catalog_->put_database(name, state == Earlier::absent ? std::nullopt : std::optional<std::string>(""));
  }
}

}  // namespace millrace
