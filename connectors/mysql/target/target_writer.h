#pragma once

#include <atomic>
#include <memory>

#include "connectors/mysql/target/target_config.h"
#include "model/sink.h"

namespace millrace {

/// `timeouts` counts how often the lane's writers have given up waiting since one committed rows. Each doubles the next
/// writer's wait, so that a statement that needs longer gets through. It and `config` must outlive the writer.
std::unique_ptr<SinkWriter> open_target_writer(const TargetConfig& config, const SinkRequest& request,
                                               std::atomic<unsigned>& timeouts);

}  // namespace millrace
