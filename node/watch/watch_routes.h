#pragma once

#include "node/http/router.h"
#include "node/node_parts.h"

namespace millrace {

class Throughput;

/// A job's tables, throughput and log. `throughput` must outlive the router's calls.
void add_watch_routes(Router& router, const NodeParts& node, const Throughput& throughput);

}  // namespace millrace
