#pragma once

#include <memory>

#include "node/http/router.h"
#include "node/node_parts.h"

// What the commands that take JOB do, as routes.

namespace millrace {

/// The pre-check, positions, `resnapshot` and `skip`.
void add_state_routes(Router& router, const NodeParts& node);
void add_letter_routes(Router& router, const NodeParts& node);
void add_wait_routes(Router& router, const NodeParts& node);
/// Also `cutover`. Returns their background work, which must outlive the handlers.
std::shared_ptr<void> add_comparison_routes(Router& router, const NodeParts& node);

/// All of those.
inline std::shared_ptr<void> add_operation_routes(Router& router, const NodeParts& node) {
  add_state_routes(router, node);
  add_letter_routes(router, node);
  add_wait_routes(router, node);
  return add_comparison_routes(router, node);
}

}  // namespace millrace
