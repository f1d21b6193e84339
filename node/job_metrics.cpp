#include "node/job_metrics.h"

#include <fmt/core.h>
#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "node/watch/lane_report.h"

namespace millrace {
namespace {

/// A scrape fills a registry of its own from the lanes' readings, so the data path never touches one.
class Scrape {
 public:
  void count(const std::string& name, const std::string& help, const prometheus::Labels& labels, uint64_t value) {
    prometheus::BuildCounter().Name(name).Help(help).Register(registry_).Add(labels).Increment(
        static_cast<double>(value));
  }
  void gauge(const std::string& name, const std::string& help, const prometheus::Labels& labels, double value) {
    prometheus::BuildGauge().Name(name).Help(help).Register(registry_).Add(labels).Set(value);
  }
  [[nodiscard]] std::string text() const { return prometheus::TextSerializer().Serialize(registry_.Collect()); }

 private:
  prometheus::Registry registry_;
};

prometheus::Labels with(prometheus::Labels labels, const std::string& name, std::string_view value) {
  labels[name] = value;
  return labels;
}

void add_lane(Scrape& scrape, const prometheus::Labels& labels, const LaneReading& lane) {
  const auto now = LaneReading::Clock::now();
  for (size_t operation = 0; operation < Tally::operation_count; ++operation) {
    scrape.count("millrace_rows_total", "Changes that the sink has committed.",
                 with(labels, "operation", name_of(static_cast<Operation>(operation))),
                 lane.committed.changes[operation]);
  }
  scrape.count("millrace_bytes_total", "Bytes of records that the sink has committed.", labels, lane.committed.bytes);
  scrape.count("millrace_dead_letters_total", "Changes that were set aside as dead letters.", labels,
               lane.committed.dead_letters);
  scrape.count("millrace_commits_total", "Commits of the sink.", labels, lane.commits);
  scrape.count("millrace_restarts_total", "Times that the lane has lost a connection or failed to open one.", labels,
               lane.restarts);
  scrape.gauge("millrace_lag_seconds", "How far the sink is behind the source.", labels, lane.lag_seconds(now));
  scrape.gauge("millrace_in_flight_bytes", "Bytes of batches between the reader and the sink.", labels,
               static_cast<double>(lane.bytes_in_flight));
  const CopyProgress copy = lane.copy.value_or(CopyProgress());
  scrape.gauge("millrace_copy_tables_left", "Tables that have yet to be copied.", labels,
               static_cast<double>(copy.tables_left));
  if (copy.seconds_left) {
    scrape.gauge("millrace_copy_seconds_left", "About how long the table being copied will take.",
                 with(labels, "table", copy.table), *copy.seconds_left);
  }
  scrape.gauge("millrace_sink_up", "1 while changes can flow to the sink.", labels,
               lane.phase == LanePhase::running && !lane.stalled(now) ? 1 : 0);
}

}  // namespace

std::string render_metrics(const Job& job, const RunningJob& running) {
  Scrape scrape;
  // Prometheus keeps the label "job" for itself.
  const prometheus::Labels labels{{"job_name", job.file().name}};
  for (size_t i = 0; i < job.lanes().size(); ++i) {
    add_lane(scrape, with(labels, "sink", job.lanes()[i].name), running.statuses()[i].read());
    if (const std::optional<double> left = running.headroom().seconds_left(i)) {
      scrape.gauge("millrace_binlog_headroom_seconds", "How long the source will still keep what the sink needs next.",
                   with(labels, "sink", job.lanes()[i].name), *left);
    }
  }
  for (const std::string_view state : {"starting", "copying", "running", "failed", "finished"}) {
    scrape.gauge("millrace_job_state", "1 for the state that the job is in.", with(labels, "state", state),
                 state == running_state(running) ? 1 : 0);
  }
  return scrape.text();
}

std::string obstacles(const Job& job, const RunningJob& running) {
  std::string lines;
  for (size_t i = 0; i < job.lanes().size(); ++i) {
    const LaneReading lane = running.statuses()[i].read();
    const std::string& name = job.lanes()[i].name;
    if (lane.stalled(LaneReading::Clock::now())) {
      lines += fmt::format("{}: stalled: the sink takes nothing, or the source is silent\n", name);
    } else if (lane.phase != LanePhase::running && lane.phase != LanePhase::finished) {
      lines += fmt::format("{}: {}{}{}\n", name, name_of(lane.phase), lane.trouble.empty() ? "" : ": ", lane.trouble);
    }
  }
  return lines;
}

}  // namespace millrace
