#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "codecs/ddl/definition.h"
#include "codecs/ddl/dialect.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/schema/table_selection.h"
#include "connectors/mysql/server.h"

namespace millrace {

/// Asks a server about its tables as they are now. Needs only SELECT. Making one does no I/O.
class ServerTables {
 public:
  struct Listing {
    std::vector<TableName> tables;
    std::vector<TableName> views;
    /// With their default collations.
    std::map<std::string, std::string> databases;
  };

  ServerTables(MysqlSession& session, CharsetCatalog& charsets, bool lower_case_names)
      : session_(&session), charsets_(&charsets), lower_case_names_(lower_case_names) {}
  explicit ServerTables(MysqlServer& server)
      : ServerTables(server.session(), server.charsets(), server.folds_names()) {}

  /// What the user can see of the selection.
  Listing list(const TableSelection& given);
  /// Leaves out a table that is gone, or that the user may not read. Throws a blocked Failure for a definition that
  /// it cannot understand.
  std::map<TableName, TableDefinition> definitions(std::span<const TableName> names);
  /// What a text of `show_create` defines.
  std::optional<TableDefinition> definition_in(const TableName& name, std::string shown);

  const Dialect& dialect();
  /// Whether rows that a foreign key's action changes are in the binlog.
  bool logs_cascades();

 private:
  MysqlSession* session_;
  CharsetCatalog* charsets_;
  bool lower_case_names_;
  std::optional<Dialect> dialect_;
  std::optional<bool> logs_cascades_;
};

}  // namespace millrace
