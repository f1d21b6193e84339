#pragma once

#include <stop_token>
#include <string>

#include "connectors/mysql/verify/replication.h"

namespace millrace {

/// The way from the source of `producer` through Kafka to a MySQL lane of `consumer`. `producer_sink` may be empty if
/// only one writes to Kafka. Both jobs must outlive it. Throws a usage Failure if they do not fit together.
Replication relayed_replication(const Job& producer, const std::string& producer_sink, const Job& consumer,
                                const Job::Lane& lane, const std::stop_token& stop);

}  // namespace millrace
