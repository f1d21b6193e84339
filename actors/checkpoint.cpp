#include <caf/actor_system.hpp>
#include <caf/typed_event_based_actor.hpp>
#include <chrono>
#include <utility>

#include "actors/own_thread.h"
#include "actors/spawn.h"

namespace millrace {
namespace {

/// Marks that arrive within this time share one write.
constexpr std::chrono::milliseconds gathering_time{20};

class CheckpointStage final : public OwnThread<CheckpointActor> {
 public:
  CheckpointStage(caf::actor_config& config, Checkpoints* checkpoints, std::function<void(Failure)> on_failure)
      : OwnThread(config), checkpoints_(checkpoints), on_failure_(std::move(on_failure)) {}

  behavior_type make_behavior() override {
    return {
        [this](caf::get_atom, const std::string& lane) { return checkpoints_->mark(lane); },
        [this](caf::put_atom, const std::string& lane, const MarkUpdate& update) {
          checkpoints_->acknowledge(lane, update);
          if (!std::exchange(tick_scheduled_, true)) delayed_send(this, gathering_time, caf::tick_atom::value);
        },
        [this](SyncAtom) { return try_sync(); },
        [this](caf::tick_atom) {
          tick_scheduled_ = false;
          if (const Outcome failure = try_sync()) on_failure_(*failure);
        },
    };
  }

 private:
  Outcome try_sync() try {
    checkpoints_->sync();
    return std::nullopt;
  } catch (const std::exception&) {
    return Failure::current();
  }

  Checkpoints* checkpoints_;
  std::function<void(Failure)> on_failure_;
  bool tick_scheduled_ = false;
};

}  // namespace

CheckpointActor spawn_checkpoint(caf::actor_system& system, Checkpoints& checkpoints,
                                 std::function<void(Failure)> on_failure) {
  return system.spawn<CheckpointStage>(&checkpoints, std::move(on_failure));
}

}  // namespace millrace
