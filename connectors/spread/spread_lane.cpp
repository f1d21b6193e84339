#include "connectors/spread/spread_lane.h"

#include "connectors/spread/turns.h"
#include "state/mark_format.h"

namespace millrace {

Mark SpreadLane::peek_whole(const SinkRequest& request) const {
  return plain_->peek_mark(for_other_lane(request, whole_lane_));
}

std::vector<std::string> SpreadLane::parts_due(const SinkRequest& request) const {
  Mark whole = peek_whole(request);
  std::optional<Division> division = Division::of(whole);
  take_entries(whole.entries, spread_prefix);
  if (!division || !division->called_by.empty() || source_->has_outgrown(whole)) return {};
  return std::move(division->parts);
}

const Sink* plain_sink(const Sink* sink) {
  const auto* spread = dynamic_cast<const SpreadLane*>(sink);
  return spread == nullptr ? sink : &spread->plain();
}

}  // namespace millrace
