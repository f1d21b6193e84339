#include <fmt/core.h>

#include <caf/actor_system.hpp>
#include <caf/typed_event_based_actor.hpp>
#include <utility>
#include <vector>

#include "actors/own_thread.h"
#include "actors/spawn.h"
#include "model/log.h"
#include "state/batch_order.h"
#include "state/delivery.h"
#include "transforms/batching/batcher.h"

namespace millrace {
namespace {

class SinkStage final : public OwnThread<SinkActor> {
 public:
  SinkStage(caf::actor_config& config, LaneAttemptPtr attempt, CheckpointActor checkpoint, SupervisorActor supervisor)
      : OwnThread(config),
        attempt_(std::move(attempt)),
        checkpoint_(std::move(checkpoint)),
        supervisor_(std::move(supervisor)) {}

  behavior_type make_behavior() override {
    return {
        [this](BatchPtr& batch) {
          order_.add(std::move(batch));
          guarded([&] { write_in_order(); });
        },
        [this](StartAtom, const Mark& stored) { guarded([&] { open(stored); }); },
        [this](CommitAtom) {
          commit_scheduled_ = false;
          commit_due_ = true;
          guarded([&] {
            commit_if_due();
            // While batches keep coming, the rest of a transaction is better written with its beginning.
            if (commit_due_ && held_weight_ > held_when_scheduled_) {
              schedule_commit();
            } else {
              release();
            }
          });
        },
    };
  }

  void on_exit() override {
    checkpoint_ = nullptr;
    supervisor_ = nullptr;
  }

 private:
  template <typename Work>
  void guarded(Work work) {
    try {
      work();
    } catch (const std::exception&) {
      end(retried_if_late(Failure::current()));
    }
  }

  /// A change can be set aside only while its batch is at hand, so one that waited in a group is read again.
  [[nodiscard]] Failure retried_if_late(const Failure& failure) const {
    uint64_t& refused_late = attempt_->context.lane().refused_late;
    if (!batcher_ || !failure.rejects_a_change() || failure.letter() != nullptr) return failure;
    if (*failure.blamed_ordinal() <= refused_late) return failure;
    refused_late = *failure.blamed_ordinal();
    return {Fault::transient, failure.cause(), failure.remedy()};
  }

  void open(const Mark& stored) {
    const LaneContext& context = attempt_->context;
    WaitBoard::of_this_thread() = context.status->sink_waits();
    const LaneStatus::Stay stay(*context.status, Stage::open);
    SinkRequest request = context.job->sink_request(context.lane(), {{context.lane().name, stored}});
    request.held_epoch = attempt_->held_epoch;
    request.stop = attempt_->stop.get_token();
    delivery_ = std::make_unique<Delivery>(*context.lane().sink, request, *context.status,
                                           LetterRules{context.letter_folder, context.lane().dead_letters},
                                           context.lane().at_least_once);
    most_held_ = delivery_->gathers() ? request.memory : 0;
    batcher_ = context.lane().make_batcher(delivery_->start(), request.memory);
    if (batcher_) batcher_->hold_none_until(context.lane().refused_late);
    send(supervisor_, caf::open_atom::value, delivery_->start());
  }

  void write_in_order() {
    while (BatchPtr batch = order_.next()) {
      write(*batch);
      if (batch->failure || batch->last) {
        close(batch->failure);
        return;
      }
      if (batch->sequence == 0) begin_streaming(batch->progress.position);
      held_weight_ += batch->weight;
      held_.push_back(std::move(batch));
      if (!holds_enough() && !must_commit(Delivery::Clock::now())) continue;
      release();
      commit_due_ = commit_due_ || most_held_ > 0;
      commit_if_due();
    }
    if (!commit_due_ || !held_.empty()) schedule_commit();
  }

  /// A transaction that is cut leaves a rest, which a gathering sink must write and commit alone.
  [[nodiscard]] bool holds_enough() const {
    return held_weight_ >= (held_.back()->progress.between_transactions ? most_held_ : most_held_ * 3 / 2);
  }

  /// The message queues behind the batches that have arrived, so one commit takes them all.
  void schedule_commit() {
    if (std::exchange(commit_scheduled_, true)) return;
    held_when_scheduled_ = held_weight_;
    send(this, CommitAtom::value);
  }

  void flush() {
    const LaneStatus::Stay stay(*attempt_->context.status, Stage::write);
    delivery_->flush();
  }

  void deliver(const Batch& batch) {
    const LaneStatus::Stay stay(*attempt_->context.status, Stage::write);
    delivery_->write(batch);
  }

  void release() {
    flush();
    for (BatchPtr& batch : held_) attempt_->credit.give_back(std::move(batch));
    held_.clear();
    held_weight_ = held_when_scheduled_ = 0;
    attempt_->context.status->note_in_flight(attempt_->credit.in_flight());
  }

  void write(Batch& batch) {
    if (batch.failure) {
      // Whoever moves the job past this failure takes all before it for delivered.
      if (batch.failure->fault() != Fault::transient) end_group();
      return;
    }
    if (batcher_) batcher_->regroup(batch, Delivery::Clock::now());
    deliver(batch);
    // A restart keeps only the dead letters that the mark has passed.
    if (delivery_->has_uncommitted_letters()) end_group();
  }

  void end_group() {
    if (!batcher_ || !batcher_->holds_records()) return;
    Batch group;
    batcher_->flush(group);
    deliver(group);
    // A sink that gathers may use a batch until then.
    flush();
  }

  void end_group_if_due(Delivery::Clock::time_point now) {
    const auto deadline = batcher_->deadline();
    if (!deadline) return;
    if (*deadline <= now || (batcher_->blocks_commit() && delivery_->overdue(now))) {
      end_group();
    } else {
      wake_by(*deadline, now);
    }
  }

  void wake_by(Delivery::Clock::time_point deadline, Delivery::Clock::time_point now) {
    // A pending message keeps this thread alive, so none is sent far ahead.
    constexpr std::chrono::milliseconds longest_sleep{250};
    if (now < wake_at_) return;
    wake_at_ = std::min(deadline, now + longest_sleep);
    delayed_send(this, std::chrono::ceil<std::chrono::milliseconds>(wake_at_ - now), CommitAtom::value);
  }

  /// Nothing is read until the start is stored: else a crash would choose "latest" anew.
  void begin_streaming(const std::string& position) {
    commit(false);
    request(checkpoint_, caf::infinite, SyncAtom::value).then([this, position](const Outcome& outcome) {
      if (outcome) {
        end(outcome);
        return;
      }
      const LaneContext& context = attempt_->context;
      context.status->enter(LanePhase::running);
      log_info(
          fmt::format("{}: streaming from {}", context.lane().name, context.job->source().describe(position).brief));
      attempt_->credit.open();
    });
  }

  /// The commit message may come in mid-transaction, or wait behind more than the sink can write in one of its own.
  [[nodiscard]] bool must_commit(Delivery::Clock::time_point now) const {
    return commit_due_ ? delivery_->can_commit(now) : delivery_->overdue(now);
  }

  void commit_if_due() {
    const auto now = Delivery::Clock::now();
    if (batcher_) end_group_if_due(now);
    if (must_commit(now)) commit(false);
    commit_due_ = commit_due_ && delivery_->uncommitted();
    // A slow source may leave the transaction open past the sink's limit.
    if (commit_due_ && delivery_->limits_transactions()) wake_by(Delivery::Clock::time_point::max(), now);
  }

  void commit(bool last) {
    flush();
    const LaneStatus::Stay stay(*attempt_->context.status, Stage::commit);
    MarkUpdate committed = delivery_->commit(last);
    attempt_->context.job->source().note_commit(attempt_->context.index, committed);
    send(checkpoint_, caf::put_atom::value, attempt_->context.lane().name, std::move(committed));
  }

  void close(const Outcome& outcome) {
    if (delivery_->can_close()) commit(true);
    end(outcome);
  }

  void end(const Outcome& outcome) {
    delivery_.reset();
    send(supervisor_, EndedAtom::value, outcome ? attempt_->context.lane().ending_for(*outcome) : outcome);
    quit();
  }

  LaneAttemptPtr attempt_;
  CheckpointActor checkpoint_;
  SupervisorActor supervisor_;
  BatchOrder order_;
  /// Batches that a sink which gathers them may still use.
  std::vector<BatchPtr> held_;
  size_t held_weight_ = 0;
  size_t held_when_scheduled_ = 0;
  size_t most_held_ = 0;
  std::unique_ptr<Delivery> delivery_;
  /// Null for a lane without `batching`.
  std::unique_ptr<Batcher> batcher_;
  Delivery::Clock::time_point wake_at_;
  bool commit_scheduled_ = false;
  bool commit_due_ = false;
};

}  // namespace

SinkActor spawn_sink(caf::actor_system& system, LaneAttemptPtr attempt, CheckpointActor checkpoint,
                     SupervisorActor supervisor) {
  return system.spawn<SinkStage>(std::move(attempt), std::move(checkpoint), std::move(supervisor));
}

}  // namespace millrace
