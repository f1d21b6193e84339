#pragma once

#include <chrono>
#include <functional>
#include <stop_token>

#include "connectors/job.h"

// The topics between a job that writes to Kafka and one that reads from there. Jobs must outlive what is made of them.

namespace millrace {

/// Tells whether the consumer reads a topic to which a lane of the producer may send the rows of a source's table.
std::function<bool(const TablePtr&)> tables_relayed(const Job& producer, size_t lane_index, const Job& consumer);

/// Waits until the lane has applied all that its topics hold now. Throws once it has rested for `patience`.
void await_consumer(const Job& consumer, const Job::Lane& lane, std::chrono::milliseconds patience,
                    const std::stop_token& stop);

}  // namespace millrace
