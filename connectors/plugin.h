#pragma once

#include <memory>

#include "config/job_file.h"
#include "config/option.h"
#include "config/settings.h"
#include "connectors/lane_rules.h"
#include "model/sink.h"
#include "model/source.h"

// The blocks that job files may name. Their functions reject options that do not fit together, and do no I/O.

namespace millrace {

struct SourcePlugin {
  BlockDeclaration declaration;
  std::unique_ptr<Source> (*make)(const Settings& settings, const JobFile& job);
  /// Reads the options that concern more than the source. May amend `job`, before the sinks are made from it.
  LaneRules (*read_rules)(const Settings& settings, JobFile& job);
};

struct SinkPlugin {
  BlockDeclaration declaration;
  std::unique_ptr<Sink> (*make)(const Settings& settings, const JobFile& job);
  /// Null for a sink that takes no records, and so no `batching`.
  std::unique_ptr<RecordPacker> (*make_packer)(Archive archive);
  /// Its mark is only in the state folder, so no other node could go on with its job.
  bool is_local = false;
  /// Whether what it has sent stays sent when the commit never comes.
  bool (*is_at_least_once)(const Settings& settings) = [](const Settings&) { return false; };
};

}  // namespace millrace
