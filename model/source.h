#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/batch.h"
#include "model/mark.h"
#include "model/report.h"
#include "model/table.h"

namespace millrace {

/// A lane's open connection to its source. Used by one thread; calls may block, and throw Failure.
class SourceReader {
 public:
  virtual ~SourceReader() = default;

  /// Fills the reader's part of an empty batch: until it is full, or the source has nothing more ready. The first
  /// batch holds only the starting position. An idle source yields a batch without runs about once a second.
  /// Everything read before a failure is handed out before that is thrown.
  virtual void read(Batch& batch) = 0;
};

/// The weight at which a batch is full. Copies share it, since it follows a rate limit that changes during a run.
class BatchSize {
 public:
  BatchSize(size_t bytes = 0) : bytes_(std::make_shared<std::atomic<size_t>>(bytes)) {}

  operator size_t() const { return bytes_->load(std::memory_order_relaxed); }
  void set(size_t bytes) const { bytes_->store(bytes, std::memory_order_relaxed); }

 private:
  std::shared_ptr<std::atomic<size_t>> bytes_;
};

struct SourceRequest {
  /// Without a position, this is a first start.
  Mark mark;
  /// Which of the job's lanes reads.
  size_t lane_index = 0;
  BatchSize batch_bytes;
  /// Beyond this size an unfinished transaction waits in `spill_folder`.
  size_t spill_bytes = 0;
  std::filesystem::path spill_folder;
  /// End before the transaction that holds this change.
  std::optional<uint64_t> end_before_ordinal;
  /// Makes the reader end at the next transaction boundary, even while it waits.
  std::stop_token stop;
};

/// A position as a person gives it to `state set`.
struct PositionChoice {
  std::optional<std::string> gtids;
  std::optional<std::string> file;
  std::optional<uint64_t> offset;
  /// Milliseconds since 1970.
  std::optional<int64_t> timestamp;
  /// "topic-partition=offset", with commas between.
  std::optional<std::string> offsets;
};

/// A stored position, for people and scripts.
struct PositionDescription {
  /// A few words, such as "binlog.000007:1234".
  std::string brief;
  /// A JSON object.
  std::string json;
};

/// How long the source will still keep what follows a position. Both times are infinite if it drops nothing.
struct Headroom {
  double seconds_left = 0;
  /// The most that `seconds_left` can be.
  double seconds_kept = 0;
  /// The same for a person, and what to do if it is too little.
  std::string detail;
  std::string remedy;
};

/// A configured source. Making one does no I/O; its methods may be called from any thread.
class Source {
 public:
  virtual ~Source() = default;

  /// Whether the job ends by itself.
  [[nodiscard]] virtual bool bounded() const = 0;
  /// Adds findings about reading from here, and returns the selected tables: as `mark` knows them, else as they are
  /// now. Writes nothing.
  virtual std::vector<TablePtr> check(const Mark& mark, Report& report) const = 0;
  /// Throws unless reading can go on from `mark`, or start if that has no position. Returns where, in a few words.
  [[nodiscard]] virtual std::string check_start(const Mark& mark) const = 0;
  [[nodiscard]] virtual std::unique_ptr<SourceReader> open(const SourceRequest& request) const = 0;
  /// Sets the position and the entries of `mark` to those at `choice`.
  virtual void move(Mark& mark, const PositionChoice& choice) const = 0;
  /// Edits `mark` so that the next run copies these tables again. With none, it copies all, from a new position.
  virtual void copy_again(Mark& mark, const std::vector<std::string>& tables) const = 0;
  /// The tables that `mark` has yet to copy, each with the rows copied so far.
  [[nodiscard]] virtual std::vector<std::pair<std::string, uint64_t>> unfinished_copies(const Mark& mark) const = 0;
  [[nodiscard]] virtual PositionDescription describe(std::string_view position) const = 0;
  /// The same, for a source that keeps part of its position in the entries.
  [[nodiscard]] virtual PositionDescription describe_whole(const Mark& mark) const {
    return describe(mark.head.position);
  }
  /// Told what a lane's sink has committed since the lane opened its reader. Must not block.
  virtual void note_commit(size_t /*lane_index*/, const MarkUpdate& /*update*/) const {}
  /// Asks the source, and waits only seconds for it. Without a position, it is that of a job that starts now.
  [[nodiscard]] virtual Headroom headroom(std::string_view position) const = 0;
};

}  // namespace millrace
