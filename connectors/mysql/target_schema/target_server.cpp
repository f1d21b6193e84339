#include "connectors/mysql/target_schema/target_server.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "codecs/ddl/names.h"
#include "connectors/mysql/schema/shown_tables.h"

namespace millrace {

TargetServer::TargetServer(MysqlSession& session)
    : connection_(&session.connection()),
      lower_case_names_(query("SELECT @@lower_case_table_names").at(0).at(0) != "0"),
      charsets_(session),
      tables_(session, charsets_, lower_case_names_) {}

TableName TargetServer::folded(const TableName& name) const {
  return lower_case_names_ ? TableName{folded_name(name.database), folded_name(name.table)} : name;
}

bool TargetServer::has_database(const std::string& name) {
  return !query(fmt::format("SELECT 1 FROM information_schema.SCHEMATA WHERE HEX(SCHEMA_NAME) = HEX({})",
                            quote_text(name)))
              .empty();
}

bool TargetServer::has_collation(const std::string& name) {
  try {
    charsets_.collation(name);
    return true;
  } catch (const Failure& failure) {
    if (failure.fault() == Fault::transient) throw;
    return false;
  }
}

void TargetServer::load(std::vector<TableName> names) {
  std::erase_if(names, [&](const TableName& name) { return known_.contains(name); });
  read_anew(names);
}

void TargetServer::read_anew(std::span<const TableName> names) {
  std::vector<std::string> shown = show_create(*connection_, names);
  for (size_t i = 0; i < names.size(); ++i) {
    Known now{.fingerprint = fingerprint_of(shown[i])};
    const auto earlier = known_.find(names[i]);
    if (earlier != known_.end() && earlier->second.fingerprint == now.fingerprint) continue;
    if (auto definition = tables_.definition_in(names[i], std::move(shown[i]))) {
      now.definition = std::make_shared<const TableDefinition>(std::move(*definition));
    }
    known_[names[i]] = std::move(now);
  }
}

const TargetServer::Known& TargetServer::known(const TableName& name) {
  load({name});
  return known_.at(name);
}

void TargetServer::forget() {
  known_.clear();
  references_.reset();
}

std::vector<TableName> TargetServer::with_rows(std::span<const TableName> names) {
  constexpr size_t tables_at_once = 50;
  std::vector<TableName> filled;
  for (size_t first = 0; first < names.size(); first += tables_at_once) {
    std::vector<std::string> probes;
    for (size_t i = first; i < std::min(names.size(), first + tables_at_once); ++i) {
      probes.push_back(fmt::format("(SELECT {} FROM {} LIMIT 1)", i, quoted(names[i])));
    }
    for (const auto& row : query(fmt::to_string(fmt::join(probes, " UNION ALL ")))) {
      filled.push_back(names[std::stoul(row[0])]);
    }
  }
  return filled;
}

const std::multimap<TableName, TargetServer::Reference>& TargetServer::references() {
  if (references_) return *references_;
  const auto rows = query(
      "SELECT UNIQUE_CONSTRAINT_SCHEMA, REFERENCED_TABLE_NAME, CONSTRAINT_SCHEMA, TABLE_NAME, "
      "DELETE_RULE IN ('CASCADE', 'SET NULL') OR UPDATE_RULE IN ('CASCADE', 'SET NULL') "
      "FROM information_schema.REFERENTIAL_CONSTRAINTS");
  references_.emplace();
  for (const auto& row : rows) {
    references_->emplace(folded({row[0], row[1]}), Reference{folded({row[2], row[3]}), row[4] == "1"});
  }
  return *references_;
}

std::vector<TableName> TargetServer::children_of(const TableName& parent) {
  std::set<TableName> children;
  for (auto [at, end] = references().equal_range(parent); at != end; ++at) children.insert(at->second.child);
  children.erase(parent);
  return {children.begin(), children.end()};
}

TargetServer::Cascade TargetServer::cascade_from(const TableName& parent) {
  Cascade cascade;
  for (auto [at, end] = references().equal_range(parent); at != end; ++at) {
    const DefinitionPtr child = at->second.acts ? find(at->second.child) : nullptr;
    if (!child) continue;
    for (const ForeignKey& key : child->foreign_keys) {
      if (key.parent != parent) continue;
      cascade.on_delete = cascade.on_delete || key.on_delete != ReferenceAction::none;
      if (key.on_update == ReferenceAction::none) continue;
      cascade.updated_columns.insert(cascade.updated_columns.end(), key.parent_columns.begin(),
                                     key.parent_columns.end());
    }
  }
  return cascade;
}

void TargetServer::add_reached(const TableName& parent, std::map<TableName, DefinitionPtr>& reached) {
  for (auto [at, end] = references().equal_range(parent); at != end; ++at) {
    const DefinitionPtr child = at->second.acts ? find(at->second.child) : nullptr;
    if (child && reached.emplace(at->second.child, child).second) add_reached(at->second.child, reached);
  }
}

}  // namespace millrace
