#include "connectors/server_block.h"

#include <fmt/core.h>

#include <algorithm>

#include "codecs/ddl/definition.h"
#include "connectors/browsers.h"
#include "connectors/kafka/kafka_sink.h"
#include "connectors/mysql/jdbc_sink.h"
#include "connectors/mysql/mysql_source.h"
#include "connectors/vitess/vitess_source.h"

namespace millrace {
namespace {

std::unique_ptr<Browser> browser_for(const BlockDeclaration& declaration, const Settings& settings) {
  const std::string_view kind = server_kind_of(declaration);
  if (kind == "kafka") return kafka_browser(settings);
  if (kind == "vitess") return vitess_browser(settings);
  return mysql_browser(declaration, settings);
}

}  // namespace

std::string_view server_kind_of(const BlockDeclaration& block) {
  const auto is = [&](const auto& plugin) { return block.name == plugin.declaration.name; };
  // The Kafka source has the sink's name.
  if (is(kafka_sink_plugin())) return "kafka";
  if (is(vitess_cdc_plugin())) return "vitess";
  return is(mysql_cdc_plugin()) || is(redpanda_cdc_plugin()) || is(jdbc_sink_plugin()) ? "mysql" : "";
}

void ServerBlock::check_options() const {
  browser_for(*declaration_, settings_);
}

std::string ServerBlock::test() const {
  return browser_for(*declaration_, settings_)->test();
}

std::vector<ListedObject> ServerBlock::list(const ObjectQuery& query) const {
  const bool lists_columns = query.kind == ObjectKind::columns;
  if (((lists_columns || query.kind == ObjectKind::tables) && query.database.empty()) ||
      (lists_columns && query.table.empty())) {
    throw Failure(Fault::usage, "tables are listed for a database, and columns for one of its tables", "name it");
  }
  std::vector<ListedObject> objects = browser_for(*declaration_, settings_)->list(query);
  if (!lists_columns) std::ranges::sort(objects, {}, &ListedObject::name);
  return objects;
}

std::vector<ListedObject> columns_of(const TableDefinition& table) {
  const Index* key = table.key();
  std::vector<ListedObject> columns;
  columns.reserve(table.columns.size());
  for (const ColumnDefinition& column : table.columns) {
    columns.push_back({.name = column.name,
                       .type = declared_type(column),
                       .nullable = column.nullable,
                       .key = key != nullptr && std::ranges::count(key->parts, column.name, &IndexPart::column) > 0});
  }
  return columns;
}

void reject_query(const ObjectQuery& query) {
  if (query.kind == ObjectKind::columns) {
    throw Failure(Fault::usage, fmt::format("the user sees no table {}.{}", query.database, query.table),
                  "check its name, and the user's grants");
  }
  throw Failure(Fault::usage, "Kafka has only topics, and the other servers have none", "ask for another list");
}

}  // namespace millrace
