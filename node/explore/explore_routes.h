#pragma once

#include "node/http/router.h"
#include "node/node_parts.h"

namespace millrace {

/// What a job is put together with: the options, data sources, the servers' objects, and a draft's text and preview.
void add_explore_routes(Router& router, const NodeParts& node);

}  // namespace millrace
