#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "config/option.h"
#include "config/settings.h"

namespace millrace {

enum class ObjectKind : uint8_t { databases, tables, columns, topics };

struct ObjectQuery {
  ObjectKind kind = ObjectKind::databases;
  /// A Vitess keyspace counts as a database.
  std::string database;
  std::string table;
};

struct ListedObject {
  std::string name;
  /// The rest is of columns only.
  std::string type;
  bool nullable = false;
  bool key = false;
};

/// "mysql", "kafka" or "vitess". Empty for a block that has no server with objects to list.
std::string_view server_kind_of(const BlockDeclaration& block);

/// The server that a source's or a sink's block names. Calls wait only seconds, write nothing, and throw Failure.
class ServerBlock {
 public:
  /// `declaration` has at least the options that reach a MySQL, Vitess or Kafka server, and must outlive it.
  ServerBlock(const BlockDeclaration& declaration, Settings settings)
      : declaration_(&declaration), settings_(std::move(settings)) {}

  /// Rejects options that do not fit together. Does no I/O.
  void check_options() const;
  /// Logs in, and says what it has reached.
  [[nodiscard]] std::string test() const;
  /// Columns in their order, and anything else by name.
  [[nodiscard]] std::vector<ListedObject> list(const ObjectQuery& query) const;

 private:
  const BlockDeclaration* declaration_;
  Settings settings_;
};

}  // namespace millrace
