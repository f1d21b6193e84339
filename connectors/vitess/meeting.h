#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/vitess/schema/keyspace_schema.h"
#include "model/wait_note.h"

namespace millrace::vitess {

/// The shards that wait before a statement or a reshard until the others have come to it too. Their positions stay
/// before it, so nothing here needs to be stored.
class Meeting {
 public:
  /// Both must outlive it. `now` has the job's shards.
  Meeting(const KeyspaceSchema& schema, const Vgtid& now) : schema_(&schema), now_(&now) {}

  /// Each returns whether all have now come, and throws a blocked Failure if they never can.
  bool arrive(Alteration alteration);
  bool arrive(const std::string& shard, const Journal& journal);

  /// By shard.
  [[nodiscard]] const std::map<std::string, Alteration>& statements() const { return statements_; }
  [[nodiscard]] bool has(const std::string& shard) const {
    return statements_.contains(shard) || resharded_.contains(shard);
  }
  [[nodiscard]] bool empty() const { return statements_.empty() && resharded_.empty(); }
  void clear();
  /// Logs who waits for whom, if that has lasted long.
  void warn_if_slow();

 private:
  [[nodiscard]] std::vector<std::string> awaited() const;
  void note_arrival();

  const KeyspaceSchema* schema_;
  const Vgtid* now_;
  std::map<std::string, Alteration> statements_;
  std::map<std::string, Journal> resharded_;
  std::optional<std::chrono::steady_clock::time_point> warn_at_;
  std::optional<WaitNote> note_;
};

}  // namespace millrace::vitess
