#include <caf/actor_system.hpp>
#include <caf/typed_event_based_actor.hpp>
#include <utility>

#include "actors/own_thread.h"
#include "actors/spawn.h"
#include "state/throttle.h"

namespace millrace {
namespace {

SourceRequest source_request(const LaneAttempt& attempt, const Mark& mark, const BatchSize& batch_bytes) {
  const EngineSettings& engine = attempt.context.job->file().engine;
  return {.mark = mark,
          .lane_index = attempt.context.index,
          .batch_bytes = batch_bytes,
          .spill_bytes = engine.spill_bytes,
          .spill_folder = attempt.context.spill_folder,
          .end_before_ordinal = attempt.end_before_ordinal,
          .stop = attempt.stop.get_token()};
}

void read_all(ReaderActor::pointer self, LaneAttempt& attempt, const Mark& mark,
              const std::vector<StageActor>& decoders) {
  const Job& job = *attempt.context.job;
  const RateLimit& limit = *attempt.context.limit;
  Rates rates;
  Throttle throttle(0, 0);
  const BatchSize batch_bytes = attempt.credit.batch_bytes();
  std::unique_ptr<SourceReader> source;
  LaneStatus& status = *attempt.context.status;
  WaitBoard::of_this_thread() = status.reader_waits();
  const auto borrow = [&] {
    const LaneStatus::Stay stay(status, Stage::credit_wait);
    return attempt.credit.borrow();
  };
  while (BatchPtr batch = borrow()) {
    if (const Rates before = std::exchange(rates, limit.get()); before != rates) {
      throttle = Throttle(rates.rows_per_second, rates.bytes_per_second);
      batch_bytes.set(throttle.batch_bytes(attempt.credit.batch_bytes()));
    }
    try {
      const LaneStatus::Stay stay(status, Stage::source_wait);
      if (!source) source = job.open_source(source_request(attempt, mark, batch_bytes));
      source->read(*batch);
    } catch (const std::exception&) {
      batch->failure = Failure::current();
    }
    attempt.credit.charge(*batch);
    status.note_read(batch->progress, attempt.credit.in_flight());
    const bool ends = batch->last || batch->failure;
    const auto next_read = throttle.after(batch->change_count(), batch->raw.size(), Throttle::Clock::now());
    const StageActor& decoder = decoders[batch->sequence % decoders.size()];
    self->send(decoder, std::move(batch));
    if (ends) return;
    if (next_read <= Throttle::Clock::now()) continue;
    const LaneStatus::Stay stay(status, Stage::limit_wait);
    limit.sleep_until(next_read, rates, attempt.stop.get_token());
  }
}

class ReaderStage final : public OwnThread<ReaderActor> {
 public:
  ReaderStage(caf::actor_config& config, LaneAttemptPtr attempt, std::vector<StageActor> decoders)
      : OwnThread(config), attempt_(std::move(attempt)), decoders_(std::move(decoders)) {}

  behavior_type make_behavior() override {
    return {[this](StartAtom, const Mark& mark) {
      read_all(this, *attempt_, mark, decoders_);
      quit();
    }};
  }

  void on_exit() override { decoders_.clear(); }

 private:
  LaneAttemptPtr attempt_;
  std::vector<StageActor> decoders_;
};

}  // namespace

ReaderActor spawn_reader(caf::actor_system& system, LaneAttemptPtr attempt, std::vector<StageActor> decoders) {
  return system.spawn<ReaderStage>(std::move(attempt), std::move(decoders));
}

}  // namespace millrace
