#pragma once

#include "node/http/router.h"
#include "node/node_parts.h"

namespace millrace {

/// Listing, creating, changing and deleting jobs, and listing nodes.
void add_job_routes(Router& router, const NodeParts& node);

}  // namespace millrace
