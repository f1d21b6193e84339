#pragma once

#include <memory>

#include "connectors/kafka/sink_config.h"
#include "connectors/kafka/size_limits.h"
#include "model/sink.h"

namespace millrace {

/// Fences the lane's earlier writers and reads its mark. `config` and `learned` must outlive the writer.
std::unique_ptr<SinkWriter> open_kafka_writer(const KafkaSinkConfig& config, LearnedLimits& learned,
                                              const SinkRequest& request);

}  // namespace millrace
