#include <caf/actor_system.hpp>
#include <caf/typed_event_based_actor.hpp>
#include <utility>

#include "actors/spawn.h"

namespace millrace {
namespace {

/// A failure travels on in its batch, so that the sink meets it in order.
StageActor::behavior_type worker(StageActor::pointer self, LaneStatus* status, Stage stage,
                                 const std::function<void(Batch&)>& work, const StageActor& next) {
  return {[self, status, stage, work, next](BatchPtr& batch) {
    const auto began = LaneStatus::Clock::now();
    try {
      if (!batch->failure) work(*batch);
    } catch (const std::exception&) {
      batch->failure = Failure::current();
    }
    status->note_work(stage, began);
    self->send(next, std::move(batch));
  }};
}

StageActor spawn_stage(caf::actor_system& system, LaneStatus* status, Stage stage, std::function<void(Batch&)> work,
                       StageActor next) {
  // No lambda that captures these: CAF dereferences a null pointer when it spawns a function without arguments.
  return system.spawn(worker, status, stage, std::move(work), std::move(next));
}

}  // namespace

StageActor spawn_decoder(caf::actor_system& system, LaneStatus& status, StageActor mapper) {
  return spawn_stage(system, &status, Stage::decode, &Batch::decode, std::move(mapper));
}

StageActor spawn_mapper(caf::actor_system& system, const LaneContext& context, StageActor sink) {
  const std::shared_ptr<Mapper> mapper = context.lane().make_mapper();
  return spawn_stage(
      system, context.status, Stage::map, [mapper](Batch& batch) { mapper->map(batch); }, std::move(sink));
}

}  // namespace millrace
