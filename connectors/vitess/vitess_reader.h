#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "connectors/vitess/meeting.h"
#include "connectors/vitess/run_writer.h"
#include "model/source.h"

namespace millrace::vitess {

/// Reads a keyspace's changes, and copies its tables in between.
class VitessReader final : public SourceReader {
 public:
  /// `config` must outlive it. `start` is the request's mark with whatever that lacks. A bounded run ends at `end`.
  VitessReader(const Config& config, const SourceRequest& request, const Mark& start, std::optional<Vgtid> end);

  void read(Batch& batch) override;

 private:
  enum class Phase : uint8_t {
    /// The next phase is yet to be chosen.
    open,
    /// Only the leader, for one unit.
    leading,
    /// To the end, if there is one.
    streaming,
    /// To where the shards were before a round of the copy.
    catching_up,
    /// To that round's snapshots.
    closing_in,
    copying,
  };

  // Each of these takes one step, and returns whether the batch is to leave.
  bool step(Batch& batch);
  bool choose_phase(Batch& batch);
  bool reach_goal(Batch& batch);
  bool copy(Batch& batch);
  bool receive(Batch& batch);
  bool take_transaction(Batch& batch);
  bool take_statement(Batch& batch);
  bool take_reshard(Batch& batch);

  void require_whole_job(std::string occasion) const;
  Vgtid for_every_shard(Vgtid goal);
  void enter(Phase phase, std::optional<Vgtid> goal = {});
  /// Moves the unit's shard past it.
  void pass(const std::string& shard, const std::string& position);
  void wait_for_others();
  void finish_unit();
  [[nodiscard]] bool is_wanted(const std::string& shard) const;
  void mute_unwanted();
  void close_stream();
  [[nodiscard]] bool at_goal() const;

  Keyspace keyspace_;
  Bookmark bookmark_;
  KeyspaceSchema schema_;
  Copier copier_;
  Meeting meeting_;
  SpillSettings spill_;
  HeldTransaction rows_;
  RunWriter writer_;
  std::optional<UnitStream> stream_;
  /// Received, but not yet taken in full.
  const Unit* unit_ = nullptr;

  Phase phase_ = Phase::open;
  /// It names every shard that is read.
  std::optional<Vgtid> goal_;
  std::set<std::string> arrived_;
  std::optional<Vgtid> end_;

  SourceRequest request_;
  bool feeds_mysql_;
  /// Set until the first batch.
  std::optional<EntryChanges> first_entries_;
  /// The sink has been sent a mark that names the unit's shard as leader.
  bool leader_sent_ = false;
  bool late_ = false;
  int64_t source_time_ = 0;
  /// The time of the statement that a shard waits before.
  int64_t waiting_since_ = 0;
  std::optional<Failure> failure_;
};

}  // namespace millrace::vitess
