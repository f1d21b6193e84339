#include "connectors/mysql/target/resumption.h"

#include <fmt/core.h>

#include "connectors/mysql/reverse/lane_origin.h"

namespace millrace {

bool is_handed_over(const Mark& found, const SinkRequest& request) {
  return request.stored.head.sink_state == handed_over && request.stored.head.epoch > found.head.epoch;
}

Mark choose_mark(Mark found, const TargetConfig& config, const SinkRequest& request) {
  if (is_handed_over(found, request)) {
    found = request.stored;
    found.head.sink_state.clear();
  }
  if (found.head.epoch > 0 || request.stored.head.position.empty()) return found;
  if (request.start_afresh) return request.stored;
  throw Failure(Fault::blocked,
                fmt::format("the job {} has run before, but {} has no mark of it in the database {}", request.job,
                            config.endpoint.address(), config.own_database),
                "check that url and marks_database are those of earlier runs; to fill this server anew, run `millrace "
                "state reset`");
}

}  // namespace millrace
