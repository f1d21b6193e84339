#include "connectors/mysql/target/emptied_target.h"

#include <mysql/mysqld_error.h>

#include <algorithm>

#include "codecs/text/sql_text.h"
#include "connectors/mysql/target/target_config.h"
#include "connectors/mysql/target/target_marks.h"
#include "connectors/mysql/target_schema/schema_notes.h"

namespace millrace {
namespace {

bool has_rows(MysqlConnection& connection, const TableName& table) try {
  return !connection.query("SELECT 1 FROM " + quoted(table) + " LIMIT 1").empty();
} catch (const MysqlFailure& failure) {
  if (failure.code() != ER_NO_SUCH_TABLE && failure.code() != ER_BAD_DB_ERROR) throw;
  return false;
}

}  // namespace

bool is_emptied_behind_mark(const TargetConfig& config, const std::string& job, const std::string& lane) {
  MysqlConnection connection(config.endpoint);
  const auto found = TargetMarks(config.own_database, job, lane).read(connection);
  if (!found || found->mark.head.position.empty() || found->mark.head.next_ordinal == MarkHead().next_ordinal)
    return false;
  const SchemaNotes notes(found->notes, {});
  return !notes.tables().empty() && std::ranges::none_of(notes.tables(), [&](const auto& table) {
    return has_rows(connection, table.second.target);
  });
}

}  // namespace millrace
