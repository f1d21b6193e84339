#pragma once

#include <functional>
#include <string>
#include <vector>

#include "connectors/job.h"

namespace millrace {

/// What an option such as `--sink` picks among the lanes of one kind.
struct LaneChoice {
  std::vector<const Job::Lane*> chosen;
  /// All of that kind, for a message. Empty if the job has none.
  std::string names;
};

/// An empty `name` chooses all that `fit`.
inline LaneChoice choose_lanes(const Job& job, const std::string& name,
                               const std::function<bool(const Job::Lane&)>& fit) {
  LaneChoice choice;
  for (const Job::Lane& lane : job.lanes()) {
    if (!fit(lane)) continue;
    choice.names += (choice.names.empty() ? "'" : ", '") + lane.name + '\'';
    if (name.empty() || lane.name == name) choice.chosen.push_back(&lane);
  }
  return choice;
}

}  // namespace millrace
