#pragma once

#include <memory>
#include <vector>

#include "config/option.h"
#include "node/http/router.h"
#include "node/node_parts.h"

namespace millrace {

/// Those of a node's file for its log and its alerts.
std::vector<Option> watch_options();

/// Throws a usage Failure for a mistake in them, and else sets the log's format. Call it before any job starts.
void accept_watch_options(const NodeFile& node);

/// Adds the metrics, the probes and the routes that watch jobs, and starts the threads behind them. Those end with
/// what it returns, which must outlive the router's calls.
std::shared_ptr<void> start_watching(Router& router, const NodeParts& node);

}  // namespace millrace
