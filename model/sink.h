#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "model/batch.h"
#include "model/mark.h"
#include "model/report.h"
#include "model/table.h"

namespace millrace {

class Source;

/// Turns decoded changes into what one sink writes. A lane runs several, each on its own batches; none may block.
class Mapper {
 public:
  virtual ~Mapper() = default;
  /// Fills `batch.encoded` from `batch.decoded`. Throws a Failure that blames the change.
  virtual void map(Batch& batch) = 0;
};

/// A lane's open, fenced connection to its sink. Used by one thread; calls may block, and throw Failure. Destroying
/// it discards whatever was written since the last commit.
class SinkWriter {
 public:
  virtual ~SinkWriter() = default;

  /// The mark to resume from: the sink's own if it keeps one, else the stored one.
  [[nodiscard]] virtual const Mark& resume_mark() const = 0;
  /// Adds the batch to the open transaction. Unless the writer `gathers`, it keeps no pointer into it.
  virtual void write(const Batch& batch) = 0;
  /// Such a writer is given batches without records too, and uses each until the next `flush` or `commit` returns. In
  /// those it may commit marks of its own, at the end of a batch that ends between transactions.
  [[nodiscard]] virtual bool gathers() const { return false; }
  virtual void flush() {}
  /// Makes everything written durable together with `update`, whose `sink_state` it may set first. `last` says that
  /// the lane writes nothing more. The first commit comes before any write.
  virtual void commit(MarkUpdate& update, bool last) = 0;
  /// How long a transaction may stay open. A source transaction that takes longer is committed in parts.
  [[nodiscard]] virtual std::optional<std::chrono::milliseconds> longest_transaction() const { return std::nullopt; }
};

struct SinkRequest {
  std::string job;
  /// Tells this sink from the job's others, and stays the same from run to run.
  std::string lane;
  /// The state folder's copy of the mark. It may be behind the sink's own, or empty.
  Mark stored;
  /// The epoch under which this process last held the lane; 0 at first.
  uint64_t held_epoch = 0;
  /// Where a run's writers leave each other the number with which they last shut others out; 0 at first. A higher one
  /// in the sink means a new owner. Null for a writer that yields to nobody.
  uint64_t* held_fence = nullptr;
  /// Set if `lane` is a part of this one, which alone makes and alters tables.
  std::string whole_lane;
  /// A person is moving the position, so output or a mark that has vanished is no reason to refuse.
  bool start_afresh = false;
  /// Most bytes that the writer should buffer.
  size_t memory = size_t{16} << 20;
  /// Ends long waits with a transient Failure. A commit that is going well is finished regardless.
  std::stop_token stop;
  /// During `write` or `flush`, takes a Failure that blames a change which the sink cannot take. If it returns, that
  /// change is a dead letter, and the writer goes on without any record of it.
  std::function<void(const Failure&)> reject = [](const Failure& failure) { throw Failure(failure); };
  /// For a sink that `keeps_letters`: hands over those of the changes before an ordinal, and adds to `entries` what
  /// must commit with them.
  std::function<std::vector<std::string>(uint64_t next_ordinal, EntryChanges& entries)> take_letters =
      [](uint64_t, EntryChanges&) { return std::vector<std::string>(); };
  /// The job's source; may be null.
  const Source* source = nullptr;
};

/// A configured sink. Making one does no I/O; its methods may be called from any thread.
class Sink {
 public:
  virtual ~Sink() = default;

  /// The plugin and where it writes, such as "LocalFile out.jsonl". Names the lane.
  [[nodiscard]] virtual std::string destination() const = 0;
  /// Adds findings about writing `tables` here. Writes nothing, and works beside a running job.
  virtual void check(const SinkRequest& request, std::span<const TablePtr> tables, Report& report) const = 0;
  /// The mark that `open` would resume from, without fencing anyone.
  [[nodiscard]] virtual Mark peek_mark(const SinkRequest& request) const { return request.stored; }
  /// Whether its writers commit the dead letters with the mark. Else the state folder has them.
  [[nodiscard]] virtual bool keeps_letters() const { return false; }
  /// Shows `use` the letters that it keeps of the lane, oldest first. Works beside a running job.
  virtual void read_letters(const SinkRequest& /*request*/,
                            const std::function<void(std::string_view)>& /*use*/) const {}
  /// What stays here when `job` is deleted, as a sentence. Empty for nothing.
  [[nodiscard]] virtual std::string remains(const std::string& /*job*/) const { return {}; }
  [[nodiscard]] virtual std::unique_ptr<Mapper> make_mapper() const = 0;
  [[nodiscard]] virtual std::unique_ptr<SinkWriter> open(const SinkRequest& request) const = 0;
};

}  // namespace millrace
