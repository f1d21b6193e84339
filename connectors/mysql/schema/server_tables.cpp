#include "connectors/mysql/schema/server_tables.h"

#include <fmt/format.h>
#include <mysql/mysql.h>
#include <mysql/mysqld_error.h>

#include <algorithm>
#include <set>

#include "codecs/ddl/names.h"
#include "codecs/ddl/shown_table.h"

namespace millrace {
namespace {

/// Empty if there are no values.
std::string and_one_of(std::string_view column, const std::set<std::string>& values) {
  std::vector<std::string> literals(values.size());
  std::ranges::transform(values, literals.begin(), quote_text);
  return values.empty() ? "" : fmt::format(" AND {} IN ({})", column, fmt::join(literals, ","));
}

bool is_out_of_sight(unsigned code) {
  return code == ER_NO_SUCH_TABLE || code == ER_BAD_DB_ERROR || code == ER_TABLEACCESS_DENIED_ERROR ||
         code == ER_DBACCESS_DENIED_ERROR;
}

/// Sends several statements in one packet, and adds the second value of each one's answer to `answers`. A table that
/// is out of sight adds an empty one, and the server then drops the remaining statements.
void ask_together(MysqlConnection& connection, const std::string& statements, std::vector<std::string>& answers) {
  MYSQL* handle = connection.handle();
  int status = mysql_real_query(handle, statements.data(), statements.size());
  for (; status == 0; status = mysql_next_result(handle)) {
    const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> result(mysql_store_result(handle), mysql_free_result);
    MYSQL_ROW row = result ? mysql_fetch_row(result.get()) : nullptr;
    if (row != nullptr) answers.emplace_back(row[1], mysql_fetch_lengths(result.get())[1]);
    if (mysql_errno(handle) != 0) break;
  }
  if (mysql_errno(handle) == 0) return;
  if (!is_out_of_sight(mysql_errno(handle))) throw connection.last_failure();
  answers.emplace_back();
}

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
  const std::string version = session_->connection().version_text();
  const bool mariadb = version.find("MariaDB") != std::string::npos;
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

ServerTables::Listing ServerTables::list(const TableSelection& selection) {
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

  for (const auto& row :
       session_->query("SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE FROM information_schema.TABLES WHERE TRUE" +
                       and_one_of("TABLE_SCHEMA", databases) + and_one_of("TABLE_NAME", tables))) {
    const TableName name{fold(row[0]), fold(row[1])};
    if (row[2] == "SEQUENCE") continue;
    if (selection.contains(name)) (row[2].ends_with("VIEW") ? listing.views : listing.tables).push_back(name);
  }
  std::ranges::sort(listing.tables);
  return listing;
}

std::vector<std::string> ServerTables::show_create(std::span<const TableName> names) {
  constexpr size_t statements_at_once = 200;
  // Replaces a connection that the server has closed.
  session_->query("DO 0");
  MysqlConnection& connection = session_->connection();
  const auto set_option = [&](enum_mysql_set_option option) {
    if (mysql_set_server_option(connection.handle(), option) != 0) throw connection.last_failure();
  };
  set_option(MYSQL_OPTION_MULTI_STATEMENTS_ON);
  std::vector<std::string> answers;
  while (answers.size() < names.size()) {
    std::string statements;
    for (const TableName& name :
         names.subspan(answers.size(), std::min(names.size() - answers.size(), statements_at_once))) {
      statements += fmt::format("SHOW CREATE TABLE {};", quoted(name));
    }
    ask_together(connection, statements, answers);
  }
  set_option(MYSQL_OPTION_MULTI_STATEMENTS_OFF);
  return answers;
}

std::map<TableName, TableDefinition> ServerTables::definitions(std::span<const TableName> names) {
  std::map<TableName, TableDefinition> found;
  if (names.empty()) return found;
  std::vector<std::string> statements = show_create(names);
  for (size_t i = 0; i < names.size(); ++i) {
    if (statements[i].starts_with("CREATE TABLE"))
      found[names[i]] = shown_definition(names[i], std::move(statements[i]), dialect(), query_on(*session_));
  }
  return found;
}

}  // namespace millrace
