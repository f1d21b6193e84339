#pragma once

#include <functional>
#include <vector>

#include "actors/lane.h"
#include "actors/messages.h"
#include "state/checkpoints.h"

// Actors that block own a thread; decoders, mappers and supervisors share the scheduler's.

namespace millrace {

ReaderActor spawn_reader(caf::actor_system& system, LaneAttemptPtr attempt, std::vector<StageActor> decoders);
StageActor spawn_decoder(caf::actor_system& system, LaneStatus& status, StageActor mapper);
StageActor spawn_mapper(caf::actor_system& system, const LaneContext& context, StageActor sink);
SinkActor spawn_sink(caf::actor_system& system, LaneAttemptPtr attempt, CheckpointActor checkpoint,
                     SupervisorActor supervisor);
/// `on_failure` hears of a write that failed while no one was waiting for it.
CheckpointActor spawn_checkpoint(caf::actor_system& system, Checkpoints& checkpoints,
                                 std::function<void(Failure)> on_failure);
SupervisorActor spawn_supervisor(caf::actor_system& system, LaneContext context, CheckpointActor checkpoint);

}  // namespace millrace
