#pragma once

#include <functional>

#include "connectors/mysql/server.h"
#include "connectors/mysql/source_config.h"

namespace millrace {

/// The changes that a job has yet to deliver, read as the job will read them, and without disturbing it.
class PendingChanges {
 public:
  /// `server` must outlive it. Copies that `mark` has yet to make are left out.
  PendingChanges(MysqlSourceConfig config, MysqlServer& server, Mark mark);

  /// Hands over batches, not yet decoded, up to the log's present end. Returns false as soon as `take` does.
  bool read_on(const std::function<bool(Batch&)>& take);

 private:
  MysqlSourceConfig config_;
  MysqlServer* server_;
  Mark mark_;
};

/// Where the transaction starts that holds one of the batch's changes.
BinlogOffset place_of(const Batch& batch, uint64_t ordinal);

/// A position on `server` that may have been stored for another one.
BinlogPosition position_on(MysqlServer& server, const std::string& stored);

}  // namespace millrace
