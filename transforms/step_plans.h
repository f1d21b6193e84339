#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "model/change.h"
#include "model/plan_cache.h"

namespace millrace {

/// A step's plan for each table version, until that version is gone. Not thread-safe.
template <typename Plan>
class StepPlans {
 public:
  /// Begins on another list of changes.
  void start() { ++round_; }

  /// The plan of `table`, made by `make` the first time. `list` keeps it alive.
  template <typename Make>
  Plan& get(const Table& table, ChangeList& list, Make make) {
    Entry& entry = entries_.get(table, [&](const Table& version) {
      // A plan's tables hold the one that they were made from, so that must be a copy for the version ever to go.
      const auto copy = std::make_shared<const Table>(version);
      return Entry{std::make_shared<Plan>(make(*copy))};
    });
    if (std::exchange(entry.round, round_) != round_) list.owners.push_back(entry.plan);
    return *entry.plan;
  }

 private:
  struct Entry {
    std::shared_ptr<Plan> plan;
    uint64_t round = 0;
  };

  PlanCache<Entry> entries_;
  uint64_t round_ = 1;
};

}  // namespace millrace
