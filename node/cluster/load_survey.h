#pragma once

#include <string>
#include <string_view>

#include "node/cluster/cluster_view.h"
#include "node/store/record_format.h"

// Loads travel between nodes over the API, so that a cluster at work writes nothing to etcd.

namespace millrace {

constexpr std::string_view load_route = "/api/v1/load";

/// An array of one report: what the node's units have cost in the last few seconds.
Json load_reports_of(const std::string& node, const JobHost& host);

UnitPlacement::Survey survey_of(const Json& reports);

/// For `GET /api/v1/nodes` at the node `self`. One that has not reported is unreachable.
Json nodes_json(const ClusterView& view, const Json& reports, const std::string& self);

}  // namespace millrace
