#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "connectors/mysql/schema/server_tables.h"
#include "connectors/mysql/server_charsets.h"

namespace millrace {

/// What is asked of a target about its tables. Writes nothing; calls throw Failure.
class TargetServer {
 public:
  /// What a change of a table's rows sets off in others.
  struct Cascade {
    bool on_delete = false;
    std::vector<std::string> updated_columns;
  };

  explicit TargetServer(MysqlSession& session);
  TargetServer(const TargetServer&) = delete;
  TargetServer& operator=(const TargetServer&) = delete;

  /// Never a new connection, which the lane's next writer would not know to end.
  std::vector<MysqlConnection::Row> query(std::string_view sql) { return connection_->query(sql); }
  const Dialect& dialect() { return tables_.dialect(); }
  /// As the server keeps it.
  [[nodiscard]] TableName folded(const TableName& name) const;
  bool has_database(const std::string& name);
  bool has_collation(const std::string& name);

  /// Reads many definitions at once, for `find`.
  void load(std::vector<TableName> names);
  /// The same, also for those that have been read before.
  void read_anew(std::span<const TableName> names);
  /// Null if there is no such table.
  DefinitionPtr find(const TableName& name) { return known(name).definition; }
  /// Changes with the definition that `find` gives; empty if there is no such table.
  std::string fingerprint(const TableName& name) { return known(name).fingerprint; }
  /// To be called after DDL.
  void forget();

  std::vector<TableName> with_rows(std::span<const TableName> names);
  /// The other tables that have a foreign key to `parent`.
  std::vector<TableName> children_of(const TableName& parent);
  Cascade cascade_from(const TableName& parent);
  /// Adds the tables that a change of `parent` can change, at any remove.
  void add_reached(const TableName& parent, std::map<TableName, DefinitionPtr>& reached);

 private:
  struct Reference {
    TableName child;
    bool acts;
  };

  struct Known {
    DefinitionPtr definition;
    std::string fingerprint;
  };

  const Known& known(const TableName& name);
  const std::multimap<TableName, Reference>& references();

  MysqlConnection* connection_;
  bool lower_case_names_;
  ServerCharsets charsets_;
  ServerTables tables_;
  std::map<TableName, Known> known_;
  /// By parent.
  std::optional<std::multimap<TableName, Reference>> references_;
};

}  // namespace millrace
