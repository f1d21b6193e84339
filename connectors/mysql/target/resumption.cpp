#include "connectors/mysql/target/resumption.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include "connectors/displacement.h"
#include "connectors/mysql/reverse/lane_origin.h"
#include "connectors/mysql/target/target_failure.h"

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

Mark peek_target_mark(const TargetConfig& config, const SinkRequest& request) try {
  MysqlConnection connection(config.endpoint);
  connection.query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
  connection.query("BEGIN");
  const auto found = TargetMarks(config.own_database, request.job, request.lane).read(connection);
  return choose_mark(found ? found->mark : Mark(), config, request);
} catch (const MysqlFailure& failure) {
  throw as_target_failure(failure);
}

TargetMarks::Stored claim_lane(TargetMarks& marks, MysqlConnection& connection, const SinkRequest& request) {
  // The fence counts although its commit goes unanswered, or this run would take itself for its successor.
  const absl::Cleanup remember = [&] {
    if (request.held_fence != nullptr && marks.fence() > 0) *request.held_fence = marks.fence();
  };
  return marks.take_over(connection, [&](uint64_t fence) {
    if (has_held_lane(request)) require_no_successor(fence, *request.held_fence, request);
  });
}

}  // namespace millrace
