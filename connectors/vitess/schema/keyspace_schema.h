#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "codecs/vstream/shard_rows.h"
#include "connectors/vitess/schema/shard_catalog.h"
#include "model/mark.h"

namespace millrace::vitess {

/// The tables as the sink has been told of them, and as each shard has them. The two differ while a statement makes
/// its way over the shards.
class KeyspaceSchema {
 public:
  /// Resumes from the entries of a mark. Without any, the declared tables are those of the job file.
  KeyspaceSchema(Keyspace& keyspace, const Entries& entries, const Vgtid& vgtid);
  KeyspaceSchema(const KeyspaceSchema&) = delete;
  KeyspaceSchema& operator=(const KeyspaceSchema&) = delete;

  [[nodiscard]] const Selection& selection() const { return selection_; }
  /// Whether the job selects other tables than the entries were made for.
  [[nodiscard]] bool selection_is_new() const { return selection_.fingerprint() != adopted_selection_; }
  /// Reads the definitions of the selected tables that have none, and returns their names.
  std::vector<std::string> adopt_missing(const Vgtid& vgtid);

  /// The captured tables that the sink knows, and one of them.
  std::vector<TablePtr> tables();
  TablePtr table(const std::string& name);
  [[nodiscard]] DefinitionPtr definition(const std::string& shard, const std::string& table) const;
  /// Throws a blocked Failure if a foreign key may change captured rows without the binlog showing it.
  void require_no_cascades(const Catalog& catalog) const;
  [[nodiscard]] const Catalog& announced() const { return announced_; }

  std::shared_ptr<const ShardRows> plan(const std::string& shard, const TableName& name, const FieldList& fields,
                                        Origin origin, const std::string& position);

  Alteration follow(const std::string& shard, const std::string& sql, const std::string& position);
  /// Whether the sink has had it from another shard, or need not hear of it.
  [[nodiscard]] bool is_old_news(const Alteration& alteration) const;
  /// Whether the shard's tables are already what another shard's statement makes them.
  [[nodiscard]] bool has_outcome(const std::string& shard, const Alteration& alteration) const;
  /// Moves the shard past its statement.
  void accept(const Alteration& alteration);
  /// Takes an accepted statement as the sink's view, and returns its records. The `lagging` shards have yet to run it.
  std::vector<SchemaChange> announce(const Alteration& alteration, const std::vector<std::string>& lagging);
  void reshard(const Journal& journal);

  /// The entries that have changed since the last call.
  EntryChanges take_changes();

 private:
  struct Shard {
    ShardCatalog tables;
    /// Statements that the sink has had from other shards.
    std::vector<std::string> owed;
    /// Where its tables are not the announced ones.
    std::set<TableName> differences;
  };

  Shard& add_shard(const std::string& name, const Catalog& catalog);
  void restore(Shard& shard, const std::string& entry);
  [[nodiscard]] std::string entry_of(const Shard& shard) const;
  void note_differences(const std::set<TableName>& names);
  TableView view_of(const TableName& name, const DefinitionPtr& definition);
  [[nodiscard]] TablePtr shown(const TablePtr& whole) const;

  Keyspace* keyspace_;
  Selection selection_;
  std::string adopted_selection_;
  Catalog announced_;
  std::map<std::string, Shard> shards_;
  /// The newest view of each table, which all shards that have that version share.
  std::map<std::string, TableView> views_;
  EntryChanges changes_;
};

/// The key of the entry that says how a shard's tables differ.
std::string shard_entry(const std::string& shard);

/// Whether a statement may reach the sink while other shards still send rows from before it.
bool can_go_ahead(const Alteration& alteration, bool feeds_mysql);

/// Whether two shards' statements do the same to the captured tables.
bool have_same_effect(const Alteration& left, const Alteration& right);

}  // namespace millrace::vitess
