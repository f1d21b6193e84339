#include "node/watch/scrape.h"

#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <ctime>
#include <fstream>

#include "model/log_format.h"
#include "node/version.h"
#include "node/watch/lane_report.h"
#include "state/lane_status.h"

namespace millrace {
namespace {

using Labels = Scrape::Labels;

const std::time_t started = std::time(nullptr);

Labels with(Labels labels, std::string name, std::string_view value) {
  labels.push_back({std::move(name), printable(value)});
  return labels;
}

void add_counts(Scrape& scrape, const Labels& labels, const LaneReading& lane) {
  for (size_t i = 0; i < Tally::operation_count; ++i) {
    scrape.add(metrics::rows, with(labels, "operation", name_of(static_cast<Operation>(i))), lane.committed.changes[i]);
  }
  for (size_t i = 0; i < StageTimes::stage_count; ++i) {
    const auto stage = static_cast<Stage>(i);
    scrape.add(metrics::stage_time, with(labels, "stage", name_of(stage)), lane.stages.seconds(stage));
  }
  scrape.add(metrics::bytes, labels, lane.committed.bytes);
  scrape.add(metrics::commits, labels, lane.commits);
  scrape.add(metrics::errors, labels, lane.restarts + lane.committed.dead_letters + lane.failures);
  scrape.add(metrics::dead_letters, labels, lane.committed.dead_letters);
  scrape.add(metrics::restarts, labels, lane.restarts);
}

void add_levels(Scrape& scrape, const Labels& labels, const LaneReading& lane, bool following) {
  const auto now = LaneReading::Clock::now();
  scrape.add(metrics::sink_up, labels, lane.phase == LanePhase::running && !lane.troubled_since && !lane.stalled(now));
  scrape.add(metrics::in_flight, labels, lane.bytes_in_flight);
  if (!following) return;
  scrape.add(metrics::lag, labels, lane.lag_seconds(now));
  scrape.add(metrics::checkpoint_age, labels, lane.checkpoint_age_seconds(now));
  scrape.add(metrics::headroom, labels, lane.headroom_seconds(now));
  // The table is no label, since thousands of them would each leave a series behind.
  const CopyProgress copy = lane.copy.value_or(CopyProgress());
  scrape.add(metrics::copy_tables_left, labels, copy.tables_left);
  scrape.add(metrics::copy_rows, labels, copy.rows);
  scrape.add(metrics::copy_estimate, labels, copy.estimated_rows);
  scrape.add(metrics::copy_time_left, labels, copy.seconds_left);
}

void add_tables(Scrape& scrape, const Labels& labels, const TableCounts& tables) {
  for (const auto& [table, tally] : tables.series()) {
    const Labels of_table = with(labels, "table", table);
    scrape.add(metrics::table_rows, of_table, tally.rows);
    scrape.add(metrics::table_bytes, of_table, tally.bytes);
    scrape.add(metrics::table_errors, of_table, tally.errors);
  }
}

}  // namespace

Scrape::Scrape() {
  size_t mapped_pages = 0;
  size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  add(metrics::build_info, {{"version", release_version()}}, 1);
  add(metrics::cpu, {}, static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  add(metrics::memory, {}, resident_pages * ::sysconf(_SC_PAGESIZE));
  add(metrics::start_time, {}, started);
}

void Scrape::add(const Metric& metric, Labels labels, std::optional<double> value) {
  if (!value) return;
  const auto [place, is_new] = places_.try_emplace(&metric, families_.size());
  if (is_new) {
    families_.push_back(
        {std::string(metric.name), std::string(metric.help),
         metric.name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge});
  }
  families_[place->second].metric.push_back({.label = std::move(labels), .counter = {*value}, .gauge = {*value}});
}

void Scrape::add_job(const std::string& job, const std::string& part, std::string_view state,
                     const LaneStatuses* statuses) {
  // Prometheus keeps the label "job" for itself.
  Labels labels = with({}, "job_name", job);
  if (!part.empty()) labels = with(labels, "part", part);
  for (const std::string_view each : {"starting", "copying", "running", "paused", "failed", "finished", "terminated"}) {
    add(metrics::job_state, with(labels, "state", each), each == state);
  }
  for (size_t i = 0; statuses != nullptr && i < statuses->lanes.size(); ++i) {
    const Labels of_lane = with(labels, "sink", statuses->names[i]);
    const LaneReading lane = statuses->lanes[i].read();
    add_counts(*this, of_lane, lane);
    add_levels(*this, of_lane, lane, follows_its_source(state));
    add_tables(*this, of_lane, statuses->lanes[i].tables());
  }
}

std::string Scrape::text() const {
  return prometheus::TextSerializer().Serialize(families_);
}

}  // namespace millrace
