#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "node/operations/comparison_request.h"

namespace millrace {

/// Cuts a job of the service over, which leaves it paused. Appends to `told` what `cutover` would print beside the
/// comparison.
void cut_over_on_node(const NodeParts& node, const ComparisonRequest& request,
                      const std::function<Agreement()>& compare, const std::stop_token& stop, std::string& told);

}  // namespace millrace
