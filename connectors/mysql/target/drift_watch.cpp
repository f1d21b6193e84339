#include "connectors/mysql/target/drift_watch.h"

#include <mysql/mysqld_error.h>

#include "codecs/text/short_digest.h"

namespace millrace {

std::string fingerprint_of(MysqlConnection& connection, const TableName& name) try {
  std::string text = connection.query("SHOW CREATE TABLE " + quoted(name)).at(0).at(1);
  // The counter moves without DDL.
  constexpr std::string_view counter = " AUTO_INCREMENT=";
  if (const size_t at = text.find(counter, text.find("\n) ")); at != std::string::npos) {
    text.erase(at, text.find_first_not_of("0123456789", at + counter.size()) - at);
  }
  return short_digest(text);
} catch (const MysqlFailure& failure) {
  if (failure.code() != ER_NO_SUCH_TABLE && failure.code() != ER_BAD_DB_ERROR) throw;
  return "";
}

void DriftWatch::note_write(const TargetTable& table) {
  written_.try_emplace(table.name, &watched_.try_emplace(table.name, Watched{table.fingerprint}).first->second);
}

void DriftWatch::check(MysqlConnection& connection) {
  // No server rebuilds a table faster.
  constexpr std::chrono::milliseconds rest{3};
  for (const auto& [name, watched] : written_) {
    if (std::chrono::steady_clock::now() < watched->due) continue;
    if (fingerprint_of(connection, name) != watched->fingerprint) {
      throw Failure(Fault::transient, "the target's table " + name.dotted() + " was altered, and not by the job");
    }
    watched->due = std::chrono::steady_clock::now() + rest;
  }
}

void DriftWatch::clear() {
  watched_.clear();
  written_.clear();
}

}  // namespace millrace
