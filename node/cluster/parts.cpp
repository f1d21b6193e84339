#include "node/cluster/parts.h"

#include <set>

#include "connectors/job.h"
#include "connectors/spread/spread_lane.h"

namespace millrace {

std::vector<std::string> parts_to_run(const JobFile& file) try {
  JobFile whole = file;
  whole.part.clear();
  const Job job(std::move(whole));
  if (!file.spread || job.source().bounded()) return {std::string(whole_part)};
  // Each sink's lane takes its own turns.
  std::set<std::string> parts;
  for (const Job::Lane& lane : job.lanes()) {
    const std::vector<std::string> due =
        dynamic_cast<const SpreadLane&>(*lane.sink).parts_due(job.sink_request(lane, {}));
    if (due.empty()) parts.emplace(whole_part);
    parts.insert(due.begin(), due.end());
  }
  return {parts.begin(), parts.end()};
} catch (const Failure& failure) {
  // The whole job meets it too, and then shows as failed.
  if (failure.fault() == Fault::transient) throw;
  return {std::string(whole_part)};
}

}  // namespace millrace
