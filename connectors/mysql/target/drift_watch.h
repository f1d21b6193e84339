#pragma once

#include <chrono>
#include <map>
#include <string>

#include "connectors/mysql/connection.h"
#include "connectors/mysql/target/target_table.h"

namespace millrace {

/// Notices that someone has altered a table under the job, after which the server may round or relabel values without a
/// warning. Used by one thread at a time.
class DriftWatch {
 public:
  void note_write(const TargetTable& table);
  /// Throws a transient Failure, so that the lane starts again and checks the table. Call it before each commit, when
  /// the transaction keeps the tables that it has written from being altered.
  void check(MysqlConnection& connection);
  /// All that was noted has been committed.
  void note_commit() { written_.clear(); }
  /// For when the job itself alters tables.
  void clear();

 private:
  struct Watched {
    std::string fingerprint;
    std::chrono::steady_clock::time_point due;
  };

  std::map<TableName, Watched> watched_;
  std::map<TableName, Watched*> written_;
};

}  // namespace millrace
