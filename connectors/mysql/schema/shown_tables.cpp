#include "connectors/mysql/schema/shown_tables.h"

#include <fmt/format.h>
#include <mysql/mysql.h>
#include <mysql/mysqld_error.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <set>
#include <utility>

#include "codecs/ddl/names.h"
#include "codecs/text/short_digest.h"
#include "connectors/mysql/schema/table_listing.h"

namespace millrace {
namespace {

bool is_out_of_sight(unsigned code) {
  return code == ER_NO_SUCH_TABLE || code == ER_BAD_DB_ERROR || code == ER_TABLEACCESS_DENIED_ERROR ||
         code == ER_DBACCESS_DENIED_ERROR;
}

/// The second value of each statement's answer. The list ends at a table that is out of sight, with an empty one.
std::vector<std::string> ask_together(MysqlConnection& connection, const std::string& statements) {
  std::vector<std::string> answers;
  MYSQL* handle = connection.handle();
  int status = mysql_real_query(handle, statements.data(), statements.size());
  for (; status == 0; status = mysql_next_result(handle)) {
    const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> result(mysql_store_result(handle), mysql_free_result);
    MYSQL_ROW row = result ? mysql_fetch_row(result.get()) : nullptr;
    if (row != nullptr) answers.emplace_back(row[1], mysql_fetch_lengths(result.get())[1]);
    if (mysql_errno(handle) != 0) break;
  }
  if (mysql_errno(handle) == 0) return answers;
  if (!is_out_of_sight(mysql_errno(handle))) throw connection.last_failure();
  answers.emplace_back();
  return answers;
}

/// Takes out the places of tables that the server lists under no spelling.
void drop_unlisted(MysqlConnection& connection, std::span<const TableName> names, std::deque<size_t>& places) {
  const auto folded = [](const TableName& name) {
    return TableName{folded_name(name.database), folded_name(name.table)};
  };
  std::set<std::string> databases;
  for (const size_t place : places) databases.insert(names[place].database);
  std::set<TableName> listed;
  for (const auto& row : connection.query(listing_query("1", databases))) listed.insert(folded({row[0], row[1]}));
  std::erase_if(places, [&](size_t place) { return !listed.contains(folded(names[place])); });
}

}  // namespace

std::vector<std::string> show_create(MysqlConnection& connection, std::span<const TableName> names) {
  constexpr size_t statements_at_once = 200;
  // A missing table ends its packet, so a few of them cost as much as a list of those that are there.
  constexpr size_t misses_before_listing = 4;
  const bool switches = names.size() > 1 && (connection.handle()->client_flag & CLIENT_MULTI_STATEMENTS) == 0;
  const auto set_option = [&](enum_mysql_set_option option) {
    if (switches && mysql_set_server_option(connection.handle(), option) != 0) throw connection.last_failure();
  };
  std::vector<std::string> shown(names.size());
  std::deque<size_t> unasked(names.size());
  std::iota(unasked.begin(), unasked.end(), 0);
  set_option(MYSQL_OPTION_MULTI_STATEMENTS_ON);
  for (size_t misses = 0; !unasked.empty();) {
    std::string statements;
    for (size_t i = 0; i < std::min(unasked.size(), statements_at_once); ++i) {
      statements += fmt::format("{}SHOW CREATE TABLE {}", i == 0 ? "" : ";", quoted(names[unasked[i]]));
    }
    std::vector<std::string> answers = ask_together(connection, statements);
    const bool lists = answers.back().empty() && ++misses == misses_before_listing;
    for (std::string& answer : answers) {
      shown[unasked.front()] = std::move(answer);
      unasked.pop_front();
    }
    if (lists && !unasked.empty()) drop_unlisted(connection, names, unasked);
  }
  set_option(MYSQL_OPTION_MULTI_STATEMENTS_OFF);
  return shown;
}

std::string fingerprint_of(std::string shown) {
  if (shown.empty()) return "";
  // The counter moves without DDL.
  constexpr std::string_view counter = " AUTO_INCREMENT=";
  if (const size_t at = shown.find(counter, shown.find("\n) ")); at != std::string::npos) {
    shown.erase(at, shown.find_first_not_of("0123456789", at + counter.size()) - at);
  }
  return short_digest(shown);
}

}  // namespace millrace
