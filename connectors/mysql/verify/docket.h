#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "connectors/mysql/verify/foreign_rows.h"
#include "connectors/mysql/verify/range_comparer.h"
#include "connectors/mysql/verify/trial.h"

namespace millrace {

/// Gathers suspects up to a limit of memory, tries them together, and keeps the tables' cases. Thread-safe.
class Docket {
 public:
  /// With `mends`, the sides must keep whole rows.
  Docket(const Sides& sides, bool mends, size_t most_listed)
      : sides_(sides), mends_(mends), most_listed_(most_listed) {}

  /// May hold a trial, and so take long. Throws only if a repair fails.
  void add(Suspect suspect);
  /// Tries those that wait.
  void clear();
  /// The one way to touch a case while workers run.
  void update(const std::function<void()>& change);

 private:
  void try_all(std::vector<Suspect> suspects);
  /// Returns whether it is flawed.
  bool enter(const Suspect& suspect, const Ruling& ruling);
  /// Whether a flawed row may be another's, and so must stay.
  bool spares(const Suspect& suspect);
  void count(const Suspect& suspect) const;

  Sides sides_;
  bool mends_;
  size_t most_listed_;
  std::mutex mutex_;
  std::vector<Suspect> waiting_;
  size_t waiting_bytes_ = 0;
  std::optional<MysqlServer> source_;
  std::optional<ForeignRows> foreign_rows_;
};

}  // namespace millrace
