#pragma once

#include <functional>
#include <memory>
#include <string>

#include "model/sink.h"

// What the whole lane and its parts both need to take turns.

namespace millrace {

/// The same request for a lane that this process does not run, and has no stored mark of.
SinkRequest for_other_lane(const SinkRequest& request, std::string lane);

/// Asks until the answer is yes, about once a second. Throws a transient Failure when the lane is to stop.
void await_turn(const SinkRequest& request, const std::function<bool()>& has_come);

/// Ends an attempt of a lane because others go on. It restarts the lane, but is no trouble to warn of or to count.
Failure end_of_turn(std::string reason);
bool is_end_of_turn(const Failure& failure);

/// Forgets the fence of an earlier turn, which those who had the next may have passed.
void begin_new_turn(const SinkRequest& request);

/// Commits the changes that turn the writer's mark `from` into `to`, and gives that the sink's new state.
void rewrite(SinkWriter& writer, const Mark& from, Mark& to);

/// Passes everything on, but resumes from a mark without the entries that serve spreading.
class TurnWriter : public SinkWriter {
 public:
  TurnWriter(std::unique_ptr<SinkWriter> plain, Mark mark);

  [[nodiscard]] const Mark& resume_mark() const override { return mark_; }
  void write(const Batch& batch) override { plain_->write(batch); }
  [[nodiscard]] bool gathers() const override { return plain_->gathers(); }
  void flush() override { plain_->flush(); }
  void commit(MarkUpdate& update, bool last) override { plain_->commit(update, last); }
  [[nodiscard]] std::optional<std::chrono::milliseconds> longest_transaction() const override {
    return plain_->longest_transaction();
  }

 protected:
  [[nodiscard]] const Entries& spread_entries() const { return spread_entries_; }

 private:
  std::unique_ptr<SinkWriter> plain_;
  Mark mark_;
  Entries spread_entries_;
};

}  // namespace millrace
