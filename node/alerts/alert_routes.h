#pragma once

#include "node/alerts/alerter.h"
#include "node/http/router.h"

namespace millrace {

/// `alerter` must outlive the router's calls.
void add_alert_routes(Router& router, const NodeParts& node, const Alerter& alerter);

}  // namespace millrace
