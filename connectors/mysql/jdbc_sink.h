#pragma once

#include "connectors/plugin.h"
#include "model/sink.h"

namespace millrace {

/// The sink's mapper. SQL depends on the target's definitions at that point of the stream, which only the writer knows.
class LeaveDecoded final : public Mapper {
  void map(Batch& /*batch*/) override {}
};

struct TargetConfig;

const SinkPlugin& jdbc_sink_plugin();

/// Null for a sink of another kind.
const TargetConfig* target_config_of(const Sink& sink);

}  // namespace millrace
