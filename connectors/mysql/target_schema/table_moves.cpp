#include "connectors/mysql/target_schema/table_moves.h"

#include <fmt/format.h>

#include <algorithm>

#include "codecs/ddl/key_editor.h"
#include "codecs/ddl/printer.h"
#include "codecs/text/unicode.h"
#include "model/log.h"

namespace millrace {
namespace {

void add_alter(std::vector<DdlStep>& steps, const TableName& name, const std::vector<std::string>& clauses) {
  if (!clauses.empty())
    steps.push_back({fmt::format("ALTER TABLE {} {}", quoted(name), fmt::join(clauses, ", ")), name});
}

std::string renaming(const TableName& from, const TableName& to) {
  return quoted(from) + " TO " + quoted(to);
}

}  // namespace

void TableMoves::move(const TableName& from, const TableName& to, std::string make_database) {
  moves_[from] = to;
  if (from.database != to.database) make_databases_.insert(std::move(make_database));
}

void TableMoves::set_aside(const TableName& name, const TableName& successor) {
  if (!server_->find(name)) return;
  aside_.insert(name);
  hand_over_children(name, successor);
}

std::set<TableName> TableMoves::vacated() const {
  std::set<TableName> names = aside_;
  for (const auto& [from, to] : moves_) names.insert(from);
  for (const auto& [from, to] : moves_) names.erase(to);
  return names;
}

void TableMoves::surround(std::vector<DdlStep>& steps) const {
  std::vector<DdlStep> before;
  before.reserve(make_databases_.size());
  for (const std::string& statement : make_databases_) before.push_back({statement});
  release_constraints(before, steps);
  if (!moves_.empty() || !aside_.empty()) rename(before);
  steps.insert(steps.begin(), before.begin(), before.end());
}

/// A foreign key would follow its parent aside, and a constraint's name could be taken there.
void TableMoves::release_constraints(std::vector<DdlStep>& before, std::vector<DdlStep>& after) const {
  std::set<TableName> children;
  for (const TableName& name : aside_) {
    const DefinitionPtr table = server_->find(name);
    std::vector<std::string> drops;
    for (const ForeignKey& key : table->foreign_keys) drops.push_back("DROP FOREIGN KEY " + quote_name(key.name));
    for (const Check& check : table->checks) drops.push_back("DROP CONSTRAINT " + quote_name(check.name));
    add_alter(before, name, drops);
  }
  for (const auto& [name, successor] : successors_) {
    for (const TableName& child : server_->children_of(name)) {
      if (!aside_.contains(child) && server_->find(child)) children.insert(child);
    }
  }
  for (const TableName& child : children) {
    TableDefinition table = *server_->find(child);
    std::erase_if(table.foreign_keys,
                  [&](const ForeignKey& key) { return key.parent == child || !successors_.contains(key.parent); });
    std::vector<std::string> clauses;
    clauses.reserve(table.foreign_keys.size());
    for (const ForeignKey& key : table.foreign_keys) clauses.push_back("DROP FOREIGN KEY " + quote_name(key.name));
    add_alter(before, child, clauses);

    const TableName& moved = moves_.contains(child) ? moves_.at(child) : child;
    rename_constraints(table, child.table, moved.table);
    clauses.clear();
    for (ForeignKey& key : table.foreign_keys) {
      key.parent = successors_.at(key.parent);
      clauses.push_back("ADD " + foreign_key_text(key));
    }
    add_alter(after, moved, clauses);
  }
}

void TableMoves::rename(std::vector<DdlStep>& steps) const {
  constexpr size_t longest_stem = 28;
  std::vector<std::string> pairs;
  for (const TableName& name : aside_) {
    const TableName place{own_database_,
                          fmt::format("{}_{}_{}", utf8_prefix(name.table, longest_stem), tag_, pairs.size())};
    pairs.push_back(renaming(name, place));
    log_info(fmt::format("the target's table {} is set aside as {}", name.dotted(), place.dotted()));
  }
  const bool reuses_name = std::ranges::any_of(
      moves_, [&](const auto& move) { return moves_.contains(move.second) || aside_.contains(move.second); });
  if (!reuses_name) {
    for (const auto& [from, to] : moves_) pairs.push_back(renaming(from, to));
    steps.push_back({fmt::format("RENAME TABLE {}", fmt::join(pairs, ", ")),
                     aside_.empty() ? moves_.begin()->first : *aside_.begin()});
    return;
  }
  // Tables that trade names may look the same afterwards, so a marker moves with them.
  const TableName marker{own_database_, "renaming_" + tag_};
  const TableName moved_marker{own_database_, "renamed_" + tag_};
  std::vector<std::string> arrivals;
  for (const auto& [from, to] : moves_) {
    const TableName between{from.database, fmt::format("_millrace_{}_{}", tag_, arrivals.size())};
    pairs.push_back(renaming(from, between));
    arrivals.push_back(renaming(between, to));
  }
  steps.push_back({"CREATE TABLE IF NOT EXISTS " + quoted(marker) + " (id INT PRIMARY KEY) ENGINE=InnoDB"});
  steps.push_back({fmt::format("RENAME TABLE {}, {}, {}", fmt::join(pairs, ", "), fmt::join(arrivals, ", "),
                               renaming(marker, moved_marker)),
                   marker});
  steps.push_back({"DROP TABLE IF EXISTS " + quoted(moved_marker)});
}

Failure vanished_table(const TableName& name) {
  return {Fault::blocked, "the target's table " + name.dotted() + ", which the job has been filling, is gone",
          "restore it, or have it created and copied again with `millrace resnapshot --tables`"};
}

}  // namespace millrace
