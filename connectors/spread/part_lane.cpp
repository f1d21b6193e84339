#include <algorithm>

#include "connectors/spread/overtaking.h"
#include "connectors/spread/spread_lane.h"
#include "connectors/spread/turns.h"
#include "state/mark_format.h"
#include "state/skip_orders.h"

namespace millrace {
namespace {

/// The blamed ordinal is an interleaved one, and a part sets nothing aside anyway.
[[noreturn]] void throw_without_blame(const Failure& failure) {
  throw Failure(failure.fault(), failure.cause(), failure.remedy());
}

class PartMapper final : public Mapper {
 public:
  PartMapper(std::unique_ptr<Mapper> plain, Interleaving ordinals, std::string division)
      : plain_(std::move(plain)), ordinals_(ordinals), unnoted_division_(std::move(division)) {}

  void map(Batch& batch) override try {
    // The sink has it already. This way the state folder's copy of the mark gets it too.
    if (!unnoted_division_.empty()) batch.progress.entries[Division::part_key] = std::exchange(unnoted_division_, {});
    for (Change& change : batch.decoded.changes) change.ordinal = ordinals_.of(change.ordinal);
    plain_->map(batch);
  } catch (const Failure& failure) {
    throw_without_blame(failure);
  }

 private:
  std::unique_ptr<Mapper> plain_;
  Interleaving ordinals_;
  std::string unnoted_division_;
};

class PartWriter final : public TurnWriter {
 public:
  PartWriter(std::unique_ptr<SinkWriter> plain, Mark mark, Interleaving ordinals)
      : TurnWriter(std::move(plain), std::move(mark)), ordinals_(ordinals) {}

  void write(const Batch& batch) override {
    const auto concerns_others = [&](const Change& change) {
      return changes_key_in_one_record(batch, change, ordinals_.own(change.ordinal));
    };
    if (gathers() && std::ranges::any_of(batch.decoded.changes, concerns_others)) {
      throw Failure(Fault::blocked, "an update changes a row's key");
    }
    between_transactions_ = batch.progress.between_transactions;
    TurnWriter::write(batch);
  }

  void commit(MarkUpdate& update, bool last) override {
    // The whole lane's position has room for one unfinished transaction only.
    if (!between_transactions_) throw Failure(Fault::blocked, "a transaction is too long for one commit");
    TurnWriter::commit(update, last);
  }

 private:
  Interleaving ordinals_;
  bool between_transactions_ = true;
};

class PartReader final : public SourceReader {
 public:
  explicit PartReader(std::unique_ptr<SourceReader> plain) : plain_(std::move(plain)) {}

  void read(Batch& batch) override {
    plain_->read(batch);
    if (std::ranges::any_of(batch.runs, is_statement, &Run::operation)) {
      throw Failure(Fault::blocked, "a statement comes next");
    }
    if (batch.progress.copy) throw Failure(Fault::blocked, "a table is to be copied");
  }

 private:
  std::unique_ptr<SourceReader> plain_;
};

class PartLane final : public SpreadLane {
 public:
  PartLane(std::unique_ptr<Sink> plain, const Divisible& source, std::string whole_lane, std::string part)
      : SpreadLane(std::move(plain), source, std::move(whole_lane)), part_(std::move(part)) {}

  [[nodiscard]] std::unique_ptr<Mapper> make_mapper() const override {
    auto mapper = std::make_unique<PartMapper>(plain().make_mapper(), ordinals_, division_);
    if (source().repeats_statements()) return mapper;
    return noting_newest_rows(std::move(mapper), part_);
  }

  [[nodiscard]] std::unique_ptr<SinkWriter> open(const SinkRequest& request) const override {
    running_ = false;
    std::unique_ptr<SinkWriter> writer;
    await_turn(request, [&] { return (writer = try_open(request)) != nullptr; });
    running_ = true;
    return writer;
  }

  [[nodiscard]] std::unique_ptr<SourceReader> oversee(std::unique_ptr<SourceReader> reader,
                                                      const Mark& /*start*/) const override {
    return std::make_unique<PartReader>(std::move(reader));
  }

  [[nodiscard]] Failure ending_for(const Failure& failure) const override {
    if (!running_ || failure.fault() != Fault::blocked) return failure;
    is_stuck_ = true;
    return end_of_turn(failure.cause() + ", so the job runs whole for a while");
  }

 private:
  /// Empty unless it is the turn of this part.
  [[nodiscard]] std::optional<Division> division_in(const Mark& whole) const {
    std::optional<Division> division = Division::of(whole);
    if (!division || !division->called_by.empty() || std::ranges::count(division->parts, part_) == 0) return {};
    return division;
  }

  [[nodiscard]] std::unique_ptr<SinkWriter> try_open(SinkRequest request) const {
    const std::optional<Division> division = division_in(peek_whole(request));
    if (!division) return nullptr;
    if (std::exchange(division_, division->id) != division->id) {
      is_stuck_ = false;
      begin_new_turn(request);
    }
    if (is_stuck_) {
      call_whole(request);
      return nullptr;
    }
    // The sink need not have kept a mark of an earlier division, and no command would reach this copy of it.
    if (!division->has_made(request.stored)) request.stored = {};
    request.whole_lane = whole_lane();
    request.reject = throw_without_blame;
    std::unique_ptr<SinkWriter> writer = plain().open(request);
    // The whole lane may have fenced this one just before, and read its mark.
    Mark whole = peek_whole(request);
    if (const auto now = division_in(whole); !now || now->id != division_) return nullptr;
    const auto place = std::ranges::find(division->parts, part_) - division->parts.begin();
    ordinals_ = {whole.head.next_ordinal, division->parts.size(), static_cast<uint64_t>(place)};
    Mark mark = writer->resume_mark();
    if (!division->has_made(mark)) {
      take_entries(whole.entries, spread_prefix);
      take_entries(whole.entries, skip_order_prefix);
      Mark fresh = source().cut(whole, part_);
      fresh.head.epoch = std::max<uint64_t>(mark.head.epoch, 1);
      fresh.head.next_ordinal = std::max(whole.head.next_ordinal, mark.head.next_ordinal);
      fresh.entries[Division::part_key] = division_;
      rewrite(*writer, mark, fresh);
      mark = std::move(fresh);
    }
    return std::make_unique<PartWriter>(std::move(writer), std::move(mark), ordinals_);
  }

  void call_whole(const SinkRequest& request) const try {
    const std::unique_ptr<SinkWriter> writer = plain().open(for_other_lane(request, whole_lane()));
    Mark called = writer->resume_mark();
    std::optional<Division> division = division_in(called);
    if (!division || division->id != division_) return;
    division->called_by = part_;
    called.entries[Division::key] = division->encode();
    ++called.head.epoch;
    rewrite(*writer, writer->resume_mark(), called);
  } catch (const Failure& failure) {
    // Another part may have called at the same moment. The next look at the mark tells.
    if (failure.fault() != Fault::displaced && failure.fault() != Fault::transient) throw;
  }

  std::string part_;
  // Only the lane's sink stage sets these.
  mutable Interleaving ordinals_;
  mutable std::string division_;
  mutable bool running_ = false;
  mutable bool is_stuck_ = false;
};

}  // namespace

std::unique_ptr<SpreadLane> make_part_lane(std::unique_ptr<Sink> plain, const Divisible& source, std::string whole_lane,
                                           std::string part) {
  return std::make_unique<PartLane>(std::move(plain), source, std::move(whole_lane), std::move(part));
}

}  // namespace millrace
