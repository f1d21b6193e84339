#include <fmt/core.h>

#include <caf/actor_system.hpp>
#include <caf/typed_event_based_actor.hpp>
#include <chrono>
#include <utility>

#include "actors/spawn.h"
#include "connectors/spread/turns.h"
#include "model/log.h"
#include "state/restart_policy.h"

namespace millrace {
namespace {

constexpr std::chrono::seconds long_wait{5};

class Supervisor final : public SupervisorActor::base {
 public:
  Supervisor(caf::actor_config& config, LaneContext context, CheckpointActor checkpoint)
      : SupervisorActor::base(config), context_(std::move(context)), checkpoint_(std::move(checkpoint)) {}

  behavior_type make_behavior() override {
    // Only a lack of memory is left to throw here. CAF would end this actor alone, and the lane would hang.
    set_exception_handler([](std::exception_ptr& thrown) -> caf::error {
      try {
        std::rethrow_exception(thrown);
      } catch (const std::exception& error) {
        log_warning(fmt::format("cannot run a lane: {}; give the process more memory, and start again", error.what()));
      }
      std::_Exit(1);
    });
    set_down_handler([this](const caf::down_msg&) {
      reading_ = false;
      settle();
    });
    delayed_send(this, long_wait, caf::tick_atom::value);
    return {
        [this](StartAtom) { open_sink(); },
        [this](caf::open_atom, const Mark& mark) { start_reader(mark); },
        [this](EndedAtom, const Outcome& outcome) {
          outcome_ = outcome;
          sink_ = nullptr;
          attempt_->credit.close();
          attempt_->stop.request_stop();
          settle();
        },
        [this](caf::tick_atom) { log_long_wait(); },
        [this](StopAtom) {
          stop_requested_ = true;
          if (attempt_) {
            attempt_->stop.request_stop();
          } else {
            end(policy_.decide({.stop_requested = true}).failure);
          }
        },
    };
  }

  void on_exit() override { checkpoint_ = nullptr; }

 private:
  void open_sink() try {
    attempt_ = std::make_shared<LaneAttempt>(context_);
    attempt_->held_epoch = held_epoch_;
    attempt_->end_before_ordinal = policy_.end_before_ordinal();
    began_ = std::chrono::steady_clock::now();
    sink_ = spawn_sink(system(), attempt_, checkpoint_, this);
    with_stored_mark([this](const Mark& stored) { send(sink_, StartAtom::value, stored); });
  } catch (const std::exception&) {
    end(Failure::current());
  }

  void start_reader(const Mark& mark) try {
    attempt_epoch_ = mark.head.epoch;
    attempt_ordinal_ = mark.head.next_ordinal;
    std::vector<StageActor> decoders(context_.job->file().engine.threads);
    for (StageActor& decoder : decoders)
      decoder = spawn_decoder(system(), *context_.status, spawn_mapper(system(), context_, sink_));
    const ReaderActor reader = spawn_reader(system(), attempt_, std::move(decoders));
    reading_ = true;
    monitor(reader);
    send(reader, StartAtom::value, mark);
  } catch (const std::exception&) {
    // The sink is open, and ends as it does when the source cannot be.
    BatchPtr first = attempt_->credit.borrow();
    first->failure = Failure::current();
    send(sink_, std::move(first));
  }

  /// Once the sink and the reader have both gone, stores the last mark and decides what follows.
  void settle() {
    if (sink_ || reading_) return;
    request(checkpoint_, caf::infinite, SyncAtom::value).then([this](const Outcome& unstored) {
      if (unstored) {
        end(unstored);
      } else {
        with_stored_mark([this](const Mark& stored) { decide(stored.head); });
      }
    });
  }

  void decide(const MarkHead& stored) {
    attempt_.reset();
    if (stored.epoch == attempt_epoch_) held_epoch_ = attempt_epoch_;
    const auto lasted =
        std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - began_);
    const auto [wait, failure] =
        policy_.decide({outcome_, lasted, std::max(stored.next_ordinal, attempt_ordinal_), stop_requested_});
    if (!wait) {
      end(failure);
      return;
    }
    if (failure && is_end_of_turn(*failure)) {
      log_info(fmt::format("{}: {}", context_.lane().name, failure->cause()));
    } else if (failure) {
      context_.status->enter(LanePhase::retrying, failure->cause());
      log_warning(fmt::format("{}: {}; trying again in {} ms{}{}", context_.lane().name, failure->cause(),
                              wait->count(), failure->remedy().empty() ? "" : "; if it lasts, ", failure->remedy()));
    }
    delayed_send(this, *wait, StartAtom::value);
  }

  /// The sink's own thread cannot say so while it waits.
  void log_long_wait() {
    const std::string wait = context_.status->read().waiting_for_sink(LaneReading::Clock::now(), long_wait);
    if (!wait.empty()) log_warning(fmt::format("{}: {}", context_.lane().name, wait));
    delayed_send(this, wait.empty() ? long_wait : std::chrono::minutes(1), caf::tick_atom::value);
  }

  void end(const Outcome& outcome) {
    if (!outcome && !stop_requested_) context_.status->note_end();
    context_.status->enter(outcome ? LanePhase::failed : LanePhase::finished, outcome ? outcome->cause() : "");
    context_.on_end(outcome);
    quit();
  }

  template <typename Use>
  void with_stored_mark(Use use) {
    request(checkpoint_, caf::infinite, caf::get_atom::value, context_.lane().name).then(std::move(use));
  }

  LaneContext context_;
  CheckpointActor checkpoint_;
  RestartPolicy policy_;
  uint64_t held_epoch_ = 0;
  bool stop_requested_ = false;

  LaneAttemptPtr attempt_;
  SinkActor sink_;
  bool reading_ = false;
  Outcome outcome_;
  uint64_t attempt_epoch_ = 0;
  uint64_t attempt_ordinal_ = 0;
  std::chrono::steady_clock::time_point began_;
};

}  // namespace

SupervisorActor spawn_supervisor(caf::actor_system& system, LaneContext context, CheckpointActor checkpoint) {
  return system.spawn<Supervisor>(std::move(context), std::move(checkpoint));
}

}  // namespace millrace
