#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "connectors/mysql/connection.h"
#include "model/table.h"
#include "transforms/name_filter.h"

namespace millrace {

enum class SchemaSaveMode : uint8_t { create_missing, recreate, require, ignore };
enum class DataSaveMode : uint8_t { refuse, append, clear, custom };
enum class ColumnCase : uint8_t { original, upper, lower };

/// What the target calls the tables and columns that reach the sink.
struct TargetNames {
  /// With `${database_name}` and `${table_name}` for the parts of the incoming name.
  std::string database = "${database_name}";
  std::string table = "${table_name}";
  ColumnCase columns = ColumnCase::original;

  [[nodiscard]] TableName of(const TableName& incoming) const;
  [[nodiscard]] std::string of_column(const std::string& incoming) const;
};

/// What a `Jdbc` sink is told.
struct TargetConfig {
  struct Key {
    /// Over the incoming table's name, alone or as "database.table".
    NameFilter tables;
    std::vector<std::string> columns;
  };

  MysqlEndpoint endpoint;
  TargetNames names;
  /// Holds the marks, and whatever else Millrace keeps in the target.
  std::string own_database = "_millrace";

  SchemaSaveMode schema_save_mode = SchemaSaveMode::create_missing;
  DataSaveMode data_save_mode = DataSaveMode::refuse;
  std::string custom_sql;
  /// Whether created tables get their secondary indexes.
  bool create_index = true;
  /// `engine`, `charset` and `collate` of created tables, where they differ from the source's.
  std::map<std::string, std::string> table_options;
  /// `schema-changes.behavior` is `evolve`.
  bool evolves = true;
  std::vector<Key> keys;
  /// `on_error` is `dead_letter`.
  bool keeps_letters = false;

  /// An insert may overwrite a row, an update may add one, and a delete may find none.
  bool upserts = true;
  /// The same in a table that takes the rows of several.
  bool merges_upsert = false;
  /// Each of the source's tables is spread over shards, whose changes come in any order.
  bool sharded_source = false;
  /// A row's changes keep no order with those of the rows that refer to it.
  bool unordered_tables = false;
  size_t connections = 2;
  /// Most rows of a statement.
  size_t statement_rows = 0;

  /// The columns that the job file names as the key of an incoming table; else empty.
  [[nodiscard]] std::vector<std::string> key_of(const TableName& incoming) const;
};

}  // namespace millrace
