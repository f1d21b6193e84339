#pragma once

#include <memory>
#include <string>

#include "model/sink.h"

// A statement in one partition does not hold the others up. So each part notes when the source committed the newest row
// that it has delivered of each table, and the whole lane can tell that a statement comes too late.

namespace millrace {

std::unique_ptr<Mapper> noting_newest_rows(std::unique_ptr<Mapper> next, std::string part);

/// Whether an update changes its key within one record of a queue, so that it concerns the partitions of two keys.
/// `read_as` is the ordinal that its reader gave it.
bool changes_key_in_one_record(const Batch& batch, const Change& change, uint64_t read_as);

/// Throws a blocked Failure if the batch has a statement, or such an update, that would undo rows which followed it.
/// `noted` has the parts' entries. `keeps_tables` says that the sink runs statements, rather than passing them on.
void require_not_overtaken(const Batch& batch, const Entries& noted, bool keeps_tables);

}  // namespace millrace
