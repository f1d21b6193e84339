#pragma once

#include <prometheus/metric_family.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "node/watch/metric_list.h"

namespace millrace {

struct LaneStatuses;

/// The metrics of one moment. They are read from statuses, so the data path never touches a registry.
class Scrape {
 public:
  using Labels = std::vector<prometheus::ClientMetric::Label>;

  /// Begins with those of the process.
  Scrape();

  /// An empty value leaves the series out.
  void add(const Metric& metric, Labels labels, std::optional<double> value);
  /// `part` is empty for a whole job, and `statuses` null for one that is on no node.
  void add_job(const std::string& job, const std::string& part, std::string_view state, const LaneStatuses* statuses);

  /// In Prometheus's text format.
  [[nodiscard]] std::string text() const;

 private:
  std::vector<prometheus::MetricFamily> families_;
  std::map<const Metric*, size_t> places_;
};

}  // namespace millrace
