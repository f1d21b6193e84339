#pragma once

#include "model/sink.h"

namespace millrace {

/// For a sink that cannot take back what it sent after its mark, when the last run was cut off. Its reader may have
/// rows that the copy, by the mark, has yet to reach, and the source would pass their deletion over. So this changes
/// `request.stored` to start the unfinished tables again.
void restart_unfinished_copies(SinkRequest& request);

}  // namespace millrace
