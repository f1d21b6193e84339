#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "model/batch.h"

namespace millrace {

class Job;
class ResultPlan;

struct SampleRequest {
  /// Only this `database.table`, or bare table or topic; empty for any.
  std::string table;
  size_t records = 0;

  [[nodiscard]] bool wants(const TableName& name) const {
    return table.empty() || table == name.dotted() || table == name.table;
  }
};

/// Real records, not yet decoded. The pointer also keeps their decoders alive.
using SourceSample = std::shared_ptr<Batch>;

/// Some rows of the selected tables, or records of the topics, among which are those asked for if it finds any. It
/// takes only seconds, and writes nothing.
SourceSample sample_source(const Job& job, const SampleRequest& request);

/// Appends up to `rows` rows of a table as its plan reads them, and returns how many. The plan may be left null.
using RowFetcher =
    std::function<uint32_t(const TableName& name, size_t rows, std::shared_ptr<const ResultPlan>& plan, Buffer& raw)>;

/// A few rows each from the first of the tables that are wanted and have any.
SourceSample sample_tables(std::vector<TableName> tables, const SampleRequest& request, const RowFetcher& fetch);

/// A sample takes no further row once it has this much.
constexpr size_t most_sampled_bytes = size_t{4} << 20;

}  // namespace millrace
