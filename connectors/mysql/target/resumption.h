#pragma once

#include "connectors/mysql/target/target_config.h"
#include "connectors/mysql/target/target_marks.h"
#include "model/sink.h"

// Whether a lane may go on in a target, and from which mark. A `found` mark with epoch 0 is none.

namespace millrace {

/// Whether `cutover` has left a newer mark in the state folder.
bool is_handed_over(const Mark& found, const SinkRequest& request);

/// The target's mark wins even if it is the older one, since it was committed with the rows that are there. Throws a
/// blocked Failure if it has vanished.
Mark choose_mark(Mark found, const TargetConfig& config, const SinkRequest& request);

/// The mark that a writer would resume from, without fencing anyone.
Mark peek_target_mark(const TargetConfig& config, const SinkRequest& request);

/// Takes the lane over, unless another process has done so since this run last did: that is a displaced Failure.
TargetMarks::Stored claim_lane(TargetMarks& marks, MysqlConnection& connection, const SinkRequest& request);

}  // namespace millrace
