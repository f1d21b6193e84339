#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "connectors/spread/division.h"
#include "model/sink.h"
#include "model/source.h"

namespace millrace {

/// Stands before a sink whose source is Spreadable, so that the whole lane and its parts never write at the same time,
/// and each goes on where the others have stopped. `open` waits for its turn.
class SpreadLane : public Sink {
 public:
  /// `source` must outlive it. `whole_lane` is the lane's name in a job that is not spread.
  SpreadLane(std::unique_ptr<Sink> plain, const Divisible& source, std::string whole_lane)
      : plain_(std::move(plain)), source_(&source), whole_lane_(std::move(whole_lane)) {}

  [[nodiscard]] const Sink& plain() const { return *plain_; }
  /// Ends the reading when the lane's turn is over.
  [[nodiscard]] virtual std::unique_ptr<SourceReader> oversee(std::unique_ptr<SourceReader> reader,
                                                              const Mark& start) const = 0;
  /// As `Job::Lane::ending_for`.
  [[nodiscard]] virtual Failure ending_for(const Failure& failure) const { return failure; }
  /// The parts whose turn it is; none if it is the whole lane's. Asks the sink and the source.
  [[nodiscard]] std::vector<std::string> parts_due(const SinkRequest& request) const;

  [[nodiscard]] std::string destination() const override { return plain_->destination(); }
  void check(const SinkRequest& request, std::span<const TablePtr> tables, Report& report) const override {
    plain_->check(request, tables, report);
  }
  [[nodiscard]] bool keeps_letters() const override { return plain_->keeps_letters(); }
  void read_letters(const SinkRequest& request, const std::function<void(std::string_view)>& use) const override {
    plain_->read_letters(request, use);
  }
  [[nodiscard]] std::string remains(const std::string& job) const override { return plain_->remains(job); }
  [[nodiscard]] std::unique_ptr<Mapper> make_mapper() const override { return plain_->make_mapper(); }

 protected:
  [[nodiscard]] const Divisible& source() const { return *source_; }
  [[nodiscard]] const std::string& whole_lane() const { return whole_lane_; }
  /// As the sink has it, whatever its parts have done.
  [[nodiscard]] Mark peek_whole(const SinkRequest& request) const;

 private:
  std::unique_ptr<Sink> plain_;
  const Divisible* source_;
  std::string whole_lane_;
};

/// If it `gives_way`, it runs only while the parts cannot. Otherwise it takes the position back from them for good.
std::unique_ptr<SpreadLane> make_whole_lane(std::unique_ptr<Sink> plain, const Divisible& source,
                                            std::string whole_lane, bool gives_way);
/// It only delivers rows. At anything else it stops, and calls for the whole lane.
std::unique_ptr<SpreadLane> make_part_lane(std::unique_ptr<Sink> plain, const Divisible& source, std::string whole_lane,
                                           std::string part);

/// The sink as its plugin has made it.
const Sink* plain_sink(const Sink* sink);

}  // namespace millrace
