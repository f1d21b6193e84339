#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <set>

#include "connectors/spread/overtaking.h"
#include "connectors/spread/spread_lane.h"
#include "connectors/spread/turns.h"
#include "model/log.h"
#include "model/text.h"
#include "state/mark_format.h"
#include "transforms/batching/overhang.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// A change of turns holds rows up for a moment, so it waits until statements and the like have ceased for this long.
constexpr Clock::duration calm = 3s;
constexpr size_t parts_at_once = 16;

/// What a lane's reader and writer know of its turn, and leave to those of the next attempt.
struct Turn {
  /// When it last did what a part cannot.
  std::atomic<Clock::time_point> needed_at;
  /// The part that called, and its position then. Were it cut there again, it would only call again.
  std::string caller;
  std::string called_at;
  /// Of the division that ended this process's last turn.
  std::string division;

  void note_need() { needed_at = Clock::now(); }
};

class WholeWriter final : public TurnWriter {
 public:
  /// `turn` is null if the lane never gives way.
  WholeWriter(std::unique_ptr<SinkWriter> plain, Mark mark, Turn* turn)
      : TurnWriter(std::move(plain), std::move(mark)), turn_(turn) {}

  void write(const Batch& batch) override {
    require_not_overtaken(batch, spread_entries(), gathers());
    if (turn_ != nullptr) watch(batch);
    TurnWriter::write(batch);
  }

 private:
  void watch(const Batch& batch) {
    if (!batch.rejections.empty()) turn_->note_need();
    const Table* last = nullptr;
    for (const Change& change : batch.decoded.changes) {
      if (std::exchange(last, change.table) != change.table && met_.insert(last->name).second) turn_->note_need();
      if (gathers() && changes_key_in_one_record(batch, change, change.ordinal)) turn_->note_need();
    }
  }

  Turn* turn_;
  std::set<TableName> met_;
};

/// Ends the turn with a batch whose mark hands the position to the parts.
class WholeReader final : public SourceReader {
 public:
  WholeReader(std::unique_ptr<SourceReader> plain, Mark start, const Divisible& source, Turn& turn)
      : plain_(std::move(plain)), mark_(std::move(start)), source_(&source), turn_(&turn) {
    turn.note_need();
  }

  void read(Batch& batch) override {
    if (parts_ > 0) throw end_of_turn(fmt::format("it goes on in {}", counted(parts_, "part")));
    plain_->read(batch);
    const Progress& progress = batch.progress;
    mark_.apply({{.position = progress.position}, progress.entries});
    if (progress.copy || std::ranges::any_of(batch.runs, is_statement, &Run::operation)) turn_->note_need();
    const auto now = Clock::now();
    if (batch.last || !progress.between_transactions || now < std::max(turn_->needed_at.load() + calm, look_at_))
      return;
    look_at_ = now + 250ms;
    divide(batch);
  }

 private:
  void divide(Batch& batch) {
    std::vector<std::string> parts = source_->parts_of(mark_);
    if (parts.size() < 2 || mark_.entries.contains(Overhang::key)) return;
    const bool has_read_all = batch.runs.empty() && batch.progress.source_time == 0;
    if (!has_read_all && std::ranges::count(parts, turn_->caller) > 0 &&
        source_->cut(mark_, turn_->caller).head.position == turn_->called_at) {
      return;
    }
    parts_ = parts.size();
    const Division division = Division::into(std::move(parts));
    turn_->division = division.id;
    batch.progress.entries[Division::key] = division.encode();
  }

  std::unique_ptr<SourceReader> plain_;
  Mark mark_;
  const Divisible* source_;
  Turn* turn_;
  Clock::time_point look_at_;
  size_t parts_ = 0;
};

class WholeLane final : public SpreadLane {
 public:
  WholeLane(std::unique_ptr<Sink> plain, const Divisible& source, std::string whole_lane, bool gives_way)
      : SpreadLane(std::move(plain), source, std::move(whole_lane)), gives_way_(gives_way) {}

  [[nodiscard]] Mark peek_mark(const SinkRequest& request) const override {
    const auto peek = [&](const std::string& part) { return plain().peek_mark(for_part(request, part)); };
    Mark mark = joined(source(), plain().peek_mark(request), peek, parts_at_once);
    take_entries(mark.entries, spread_prefix);
    return mark;
  }

  [[nodiscard]] std::unique_ptr<SinkWriter> open(const SinkRequest& request) const override {
    std::unique_ptr<SinkWriter> writer = gives_way_ ? open_in_turn(request) : plain().open(request);
    Mark mark = writer->resume_mark();
    if (std::optional<Division> division = Division::of(mark)) gather(request, *writer, mark, *division);
    if (Mark bare = mark; request.start_afresh && !take_entries(bare.entries, spread_prefix).empty()) {
      rewrite(*writer, mark, bare);
      mark = std::move(bare);
    }
    return std::make_unique<WholeWriter>(std::move(writer), std::move(mark), gives_way_ ? &turn_ : nullptr);
  }

  [[nodiscard]] std::unique_ptr<SourceReader> oversee(std::unique_ptr<SourceReader> reader,
                                                      const Mark& start) const override {
    if (!gives_way_) return reader;
    return std::make_unique<WholeReader>(std::move(reader), start, source(), turn_);
  }

 private:
  [[nodiscard]] SinkRequest for_part(const SinkRequest& request, const std::string& part) const {
    SinkRequest other = for_other_lane(request, part_lane(whole_lane(), part));
    other.whole_lane = whole_lane();
    return other;
  }

  [[nodiscard]] std::unique_ptr<SinkWriter> open_in_turn(SinkRequest request) const {
    await_turn(request, [&] { return parts_due(request).empty(); });
    if (!turn_.division.empty()) {
      const std::optional<Division> found = Division::of(peek_whole(request));
      if (found && found->id == turn_.division) begin_new_turn(request);
    }
    request.reject = [this, reject = std::move(request.reject)](const Failure& failure) {
      turn_.note_need();
      reject(failure);
    };
    return plain().open(request);
  }

  /// A part looks for the call after it has opened its writer. So it either sees that, or is fenced here.
  void gather(const SinkRequest& request, SinkWriter& writer, Mark& mark, Division& division) const {
    if (division.called_by.empty()) {
      division.called_by = whole_part;
      const Mark before = mark;
      mark.entries[Division::key] = division.encode();
      rewrite(writer, before, mark);
    }
    const auto fence = [&](const std::string& part) { return plain().open(for_part(request, part))->resume_mark(); };
    Mark whole = mark;
    try {
      whole = joined(source(), mark, fence, parts_at_once);
      const bool called_by_part = division.called_by != whole_part;
      turn_.caller = division.called_by;
      turn_.called_at = called_by_part ? source().cut(whole, turn_.caller).head.position : "";
    } catch (const Failure& failure) {
      // The position may be one of another kind of source, which is why it is reset.
      if (!request.start_afresh || failure.fault() != Fault::blocked) throw;
      whole.entries.erase(Division::key);
    }
    rewrite(writer, mark, whole);
    mark = std::move(whole);
    log_info(fmt::format("{}: taking over from its {}", whole_lane(), counted(division.parts.size(), "part")));
  }

  bool gives_way_;
  mutable Turn turn_;
};

}  // namespace

std::unique_ptr<SpreadLane> make_whole_lane(std::unique_ptr<Sink> plain, const Divisible& source,
                                            std::string whole_lane, bool gives_way) {
  return std::make_unique<WholeLane>(std::move(plain), source, std::move(whole_lane), gives_way);
}

}  // namespace millrace
