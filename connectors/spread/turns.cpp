#include "connectors/spread/turns.h"

#include <algorithm>
#include <utility>

#include "connectors/spread/division.h"
#include "model/clock.h"
#include "state/mark_format.h"

namespace millrace {
namespace {

constexpr std::string_view turn_remedy = "wait for its next turn";

}  // namespace

SinkRequest for_other_lane(const SinkRequest& request, std::string lane) {
  return {.job = request.job,
          .lane = std::move(lane),
          .start_afresh = request.start_afresh,
          .memory = request.memory,
          .stop = request.stop,
          .source = request.source};
}

void await_turn(const SinkRequest& request, const std::function<bool()>& has_come) {
  using namespace std::chrono_literals;
  for (std::chrono::milliseconds pause = 200ms; !has_come(); pause = std::min(pause * 2, 1000ms)) {
    if (!sleep_unless_stopped(pause, request.stop))
      throw Failure(Fault::transient, "stopped while waiting for its turn");
  }
}

Failure end_of_turn(std::string reason) {
  return {Fault::transient, std::move(reason), std::string(turn_remedy)};
}

bool is_end_of_turn(const Failure& failure) {
  return failure.remedy() == turn_remedy;
}

void begin_new_turn(const SinkRequest& request) {
  if (request.held_fence != nullptr) *request.held_fence = 0;
}

void rewrite(SinkWriter& writer, const Mark& from, Mark& to) {
  MarkUpdate update{to.head, changes_between(from.entries, to.entries)};
  writer.commit(update, false);
  to.head = update.head;
}

TurnWriter::TurnWriter(std::unique_ptr<SinkWriter> plain, Mark mark)
    : plain_(std::move(plain)), mark_(std::move(mark)), spread_entries_(take_entries(mark_.entries, spread_prefix)) {}

}  // namespace millrace
