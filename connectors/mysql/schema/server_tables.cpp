#include "connectors/mysql/schema/server_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "codecs/ddl/names.h"
#include "codecs/ddl/shown_table.h"
#include "connectors/mysql/schema/shown_tables.h"
#include "connectors/mysql/schema/table_listing.h"

namespace millrace {
namespace {

std::string in_utc(MysqlSession& session, const std::string& time, const std::string& zone) {
  const std::string moved =
      session.query(fmt::format("SELECT CONVERT_TZ({}, {}, '+00:00')", quote_text(time), quote_text(zone))).at(0).at(0);
  return moved.empty() ? time : moved;
}

Query query_on(MysqlSession& session) {
  return [&session](const std::string& sql) { return session.query(sql); };
}

}  // namespace

const Dialect& ServerTables::dialect() {
  if (dialect_) return *dialect_;
  const bool mariadb = session_->connection().is_mariadb();
  // MariaDB before 11 puts "5.5.5-" in front of its version.
  constexpr unsigned long oldest_mariadb = 101100;
  return dialect_.emplace(Dialect{
      .charsets = charsets_,
      .mariadb = mariadb,
      .version = std::max(session_->connection().version(), mariadb ? oldest_mariadb : 0),
      .lower_case_names = lower_case_names_,
      .stored_as = [session = session_](const auto& texts,
                                        const auto& charset) { return stored_as(query_on(*session), texts, charset); },
      .in_utc = [session = session_](const auto& literal,
                                     const auto& zone) { return in_utc(*session, literal, zone); }});
}

bool ServerTables::logs_cascades() {
  if (!logs_cascades_) {
    logs_cascades_ = !dialect().mariadb && dialect().version >= 90600 &&
                     session_->query("SELECT @@innodb_native_foreign_keys").at(0).at(0) == "0";
  }
  return *logs_cascades_;
}

ServerTables::Listing ServerTables::list(const TableSelection& given) {
  const TableSelection selection = lower_case_names_ ? given.in_lower_case() : given;
  const auto fold = [&](const std::string& name) { return lower_case_names_ ? folded_name(name) : name; };
  std::set<std::string> databases = selection.databases;
  std::set<std::string> tables;
  for (const TableName& name : selection.tables) {
    databases.insert(name.database);
    tables.insert(name.table);
  }

  Listing listing;
  const auto schemata =
      session_->query("SELECT SCHEMA_NAME, DEFAULT_COLLATION_NAME FROM information_schema.SCHEMATA WHERE TRUE" +
                      and_one_of("SCHEMA_NAME", databases));
  databases.clear();
  for (const auto& row : schemata) {
    if (!selection.may_contain(fold(row[0]))) continue;
    databases.insert(row[0]);
    listing.databases[fold(row[0])] = charsets_->collation(row[1]).name;
  }
  if (databases.empty()) return listing;

  for (const auto& row : session_->query(listing_query("TABLE_TYPE", databases, tables))) {
    const TableName name{fold(row[0]), fold(row[1])};
    if (row[2] == "SEQUENCE") continue;
    if (selection.contains(name)) (row[2].ends_with("VIEW") ? listing.views : listing.tables).push_back(name);
  }
  std::ranges::sort(listing.tables);
  return listing;
}

std::optional<TableDefinition> ServerTables::definition_in(const TableName& name, std::string shown) {
  if (!shown.starts_with("CREATE TABLE")) return std::nullopt;
  return shown_definition(name, std::move(shown), dialect(), query_on(*session_));
}

std::map<TableName, TableDefinition> ServerTables::definitions(std::span<const TableName> names) {
  std::map<TableName, TableDefinition> found;
  if (names.empty()) return found;
  std::vector<std::string> texts = session_->read([&](MysqlConnection& open) { return show_create(open, names); });
  for (size_t i = 0; i < names.size(); ++i) {
    if (auto definition = definition_in(names[i], std::move(texts[i]))) found[names[i]] = std::move(*definition);
  }
  return found;
}

}  // namespace millrace
