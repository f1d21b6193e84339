#pragma once

#include <map>
#include <stop_token>
#include <string>

#include "state/mark_store.h"

namespace millrace {

class Job;

/// Where a source ended at one moment: a place for each partition or shard, or for the binlog. The piece without a name
/// stands for the job's start and its copies.
using SourceEnd = std::map<std::string, std::string>;

/// Asks the source. `stored` tells which of several MySQL servers the job reads.
SourceEnd source_end(const Job& job, const Marks& stored, const std::stop_token& stop = {});

/// The pieces of `end` that a lane with this mark has yet to deliver. Does no I/O.
SourceEnd left_after(const Job& job, const Mark& mark, SourceEnd end);

/// The pieces of `end` that some lane has yet to deliver, or to build indexes for. `stored` must not be stale.
SourceEnd left_for_job(const Job& job, const Marks& stored, const SourceEnd& end);

}  // namespace millrace
