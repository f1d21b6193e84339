#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "node/cluster/member.h"
#include "node/jobs/job_host.h"

namespace millrace {

/// Decides which node has each unit. No I/O, no clock; not thread-safe.
class UnitPlacement {
 public:
  using Time = std::chrono::steady_clock::time_point;
  using Nodes = std::vector<const Member*>;

  struct Unit {
    UnitName name;
    /// Where it is placed, which may be a node that has gone. Empty for nowhere.
    std::string node;
    /// The one node that can have it. Empty for any.
    std::string home;
    /// It takes memory. A paused unit does not.
    bool runs = true;
  };
  struct Move {
    UnitName unit;
    std::string from;
    std::string to;
  };
  /// One round of measurements.
  struct Survey {
    /// The nodes that have answered. Only they give and take for balance.
    std::set<std::string> nodes;
    /// In cores.
    std::map<UnitName, double> loads;
    /// Units that are in the middle of something which a move would make them repeat.
    std::set<UnitName> occupied;
  };

  /// For how many surveys in a row a node's load must be uneven before units move.
  static constexpr int uneven_surveys = 6;
  /// How long a unit that has moved for balance then stays, unless a node arrives.
  static constexpr std::chrono::minutes rest{10};

  /// Moves the units that cannot stay where they are. One that no node can take is left as it is.
  [[nodiscard]] std::vector<Move> rescue(const Nodes& nodes, const std::vector<Unit>& units);
  /// Takes in the survey, and moves units from the busiest nodes to the idlest if that is worth it. Call it at a
  /// steady rate.
  std::vector<Move> balance(const Nodes& nodes, const std::vector<Unit>& units, const Survey& survey, Time now);

 private:
  struct History {
    double load = 0;
    bool measured = false;
    Time rests_until;
  };
  class Board;

  [[nodiscard]] double weight_of(const Unit& unit) const;
  void take_in(const std::vector<Unit>& units, const Survey& survey);

  std::map<UnitName, History> history_;
  /// The instances that have been offered their share, and have not left or been drained since.
  std::set<std::string> welcomed_;
  int uneven_ = 0;
};

}  // namespace millrace
