#include "connectors/vitess/schema/selection.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "codecs/text/short_digest.h"
#include "codecs/vstream/requests.h"

namespace millrace::vitess {
namespace {

/// The first form is that of Vitess 20 and later.
constexpr const char* working_tables = R"(^(_vt_[a-zA-Z]{3,5}_[0-9a-f]{32}_\d{14}_?|_[0-9a-f_]{36}_\d{14}_vrepl)$)";

std::string text_of(const std::shared_ptr<const RE2>& expression) {
  return expression ? expression->pattern() : "";
}

/// What a pattern for "keyspace.table" says of the table alone, where that is plain to see.
std::string table_part(const std::string& pattern, const std::string& keyspace) {
  for (const std::string& start : {keyspace + "\\.", keyspace + '.'}) {
    if (!pattern.starts_with(start) || pattern.find('|') != std::string::npos) continue;
    const std::string rest = pattern.substr(start.size());
    if (rest.find_first_of("*+?{") != 0) return '^' + rest + '$';
  }
  return ".*";
}

}  // namespace

bool Selection::contains(const TableName& name) const {
  return name.database == keyspace && !is_working_table(name.table) &&
         (declared.empty() || declared.contains(name.table)) && (tables.empty() || tables.contains(name.table)) &&
         pattern.admits(name.dotted()) && filter.admits(name.dotted());
}

std::vector<std::string> Selection::expressions() const {
  std::vector<std::string> expressions{working_tables};
  std::set<std::string> named = tables;
  for (const auto& [table, schema] : declared) named.insert(table);
  for (const std::string& table : named) {
    if (contains({keyspace, table})) expressions.push_back(only_table(table));
  }
  if (named.empty()) expressions.push_back(table_part(text_of(pattern.include), keyspace));
  return expressions;
}

std::string Selection::fingerprint() const {
  const std::string text = fmt::format("{}\n{}\n{}\n{}", fmt::join(expressions(), "\n"), text_of(pattern.include),
                                       text_of(filter.include), text_of(filter.exclude));
  return short_digest(text);
}

bool is_working_table(const std::string& table) {
  static const RE2 expression(working_tables);
  return RE2::FullMatch(table, expression);
}

}  // namespace millrace::vitess
