#pragma once

#include <string>
#include <vector>

#include "connectors/source_sample.h"

namespace millrace {

/// A change as one sink would get it.
struct MappedChange {
  std::string sink;
  /// The target's `database.table`, or the topic.
  std::string table;
  std::string operation;
  /// A JSON object; empty for a statement.
  std::string row;
};

/// One change of the source, or a record that cannot be read. Parts that it lacks, or that would show what a transform
/// hides, are empty.
struct PreviewedChange {
  TableName table;
  std::string operation;
  /// A JSON object.
  std::string row;
  /// Of a queue: where the record is, and its text.
  std::string position;
  std::string record;
  std::vector<MappedChange> mapped;
  /// What would stop the job, or become a dead letter.
  std::string error;
};

/// Takes real records through the job's transforms and its sinks' naming. It writes nothing, and asks no sink.
std::vector<PreviewedChange> preview(const Job& job, const SampleRequest& request);

}  // namespace millrace
