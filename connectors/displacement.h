#pragma once

#include "model/failure.h"
#include "model/sink.h"

namespace millrace {

/// Throws a displaced Failure if the sink's `fence` is past the one that this process `held`.
inline void require_no_successor(uint64_t fence, uint64_t held, const SinkRequest& request) {
  if (fence <= held) return;
  throw Failure(Fault::displaced,
                "a second process is running the job " + request.job + ", and has taken over " + request.lane,
                "leave this one stopped, or give the two jobs different names");
}

/// Whether an earlier writer of this run has shut others out.
inline bool has_held_lane(const SinkRequest& request) {
  return request.held_fence != nullptr && *request.held_fence > 0;
}

}  // namespace millrace
