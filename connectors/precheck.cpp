#include "connectors/precheck.h"

#include <fmt/core.h>

#include <algorithm>

#include "connectors/lane_mapper.h"
#include "connectors/spread/divisible.h"
#include "state/headroom_alarm.h"

namespace millrace {
namespace {

bool has_position(const Marks& stored, const std::string& lane) {
  const auto mark = stored.find(lane);
  return mark != stored.end() && !mark->second.head.position.empty();
}

/// A sink whose path or topic was edited looks like a new one, and would start with a gap.
void check_edited_sinks(const Job& job, const Marks& stored, Report& report) {
  const auto& lanes = job.lanes();
  const auto added = std::ranges::find_if(lanes, [&](const Job::Lane& lane) { return !stored.contains(lane.name); });
  if (added == lanes.end()) return;
  for (const auto& [name, mark] : stored) {
    if (mark.head.position.empty() || std::ranges::find(lanes, name, &Job::Lane::name) != lanes.end()) continue;
    if (!job.owns(name)) {
      report.warn("state",
                  fmt::format(R"("{}" starts anew, and the position of "{}" is kept apart)", added->name, name),
                  "to go on from there, restore checkpoint_cache and checkpoint_key");
      continue;
    }
    report.fail("state",
                fmt::format(R"("{}" is new, and "{}", which stopped at {}, is no longer in the job)", added->name, name,
                            job.source().describe(mark.head.position).brief),
                fmt::format("to go on from there, run `millrace state set` with --sink '{}' --from '{}'; to start as "
                            "startup.mode says, run `millrace state reset` with that --sink",
                            added->name, name));
  }
}

void check_headroom(const Source& source, const Mark& mark, const std::string& item, Report& report) {
  constexpr double short_retention_seconds = 3600;
  try {
    const Headroom headroom = source.headroom(mark.head.position);
    if (HeadroomAlarm().sounds(headroom) || headroom.seconds_kept < short_retention_seconds) {
      report.warn(item, headroom.detail, headroom.remedy);
    } else {
      report.pass(item, headroom.detail);
    }
  } catch (const Failure& failure) {
    report.warn(item, failure.cause(), failure.remedy());
  }
}

void check_transforms(const Job& job, const Job::Lane& lane, const Mark& mark, std::vector<TablePtr> tables,
                      Report& report) {
  const Transformer transformer(lane.transforms);
  const auto noted = mark.entries.find(std::string(hidden_columns_key));
  const bool known = noted != mark.entries.end() && noted->second == transformer.hidden_digest();
  Evidence evidence = known ? Evidence::known_before : Evidence::all_tables;
  if (lane.transforms.from_queue) evidence = Evidence::sample;
  Report found;
  transformer.check(tables, evidence, found);
  if (found.failed() && !mark.head.position.empty() && evidence == Evidence::all_tables) {
    // A name may be that of DDL which the job has yet to read.
    Report unused;
    for (TablePtr& table : job.source().check(Mark(), unused)) tables.push_back(std::move(table));
    Report again;
    transformer.check(tables, evidence, again);
    if (!again.failed()) found = again;
  }
  for (const Finding& finding : found.findings()) {
    if (std::ranges::count(report.findings(), finding.detail, &Finding::detail) > 0) continue;
    if (finding.verdict == Verdict::pass) report.pass(finding.item, finding.detail);
    if (finding.verdict == Verdict::warn) report.warn(finding.item, finding.detail, finding.remedy);
    if (finding.verdict == Verdict::fail) report.fail(finding.item, finding.detail, finding.remedy);
  }
}

/// The tables as the lane's sink will see them; none if the transforms refuse one, as their own check tells.
std::vector<TablePtr> transformed(const Job::Lane& lane, std::span<const TablePtr> tables) {
  try {
    return Transformer(lane.transforms).tables_of(tables);
  } catch (const Failure&) {
    return {};
  }
}

void check_spreading(const Job& job, Report& report) {
  if (job.source().bounded()) {
    report.warn("spread", "a job that ends by itself runs whole, on one node", "remove env.spread");
    return;
  }
  report.pass("spread",
              "in a cluster, order holds only within each partition or shard, and a transaction over several arrives "
              "as one for each; on one node the job runs whole");
}

}  // namespace

Marks current_marks(const Job& job, Marks stored) {
  for (const Job::Lane& lane : job.lanes()) {
    try {
      Mark mark = lane.sink->peek_mark(job.sink_request(lane, stored));
      if (mark.head.epoch > 0) stored[lane.name] = std::move(mark);
    } catch (const Failure&) {
      continue;  // The sink's own check meets it too.
    }
  }
  return stored;
}

Report precheck(const Job& job, const Marks& in_folder) {
  Report report;
  // The whole job has been checked, and takes over from a part that cannot go on.
  if (is_part(job.file())) return report;
  if (job.file().spread) check_spreading(job, report);
  const Marks stored = current_marks(job, in_folder);
  for (const ForeignOption& option : job.file().foreign_options) {
    report.warn("job file", fmt::format("{}: {} has no effect: {}", option.place, option.name, option.reason),
                "remove it");
  }
  // A job that resumes has its definitions, and need not read thousands of them again.
  const bool resuming =
      std::ranges::all_of(job.lanes(), [&](const auto& lane) { return has_position(stored, lane.name); });
  const Mark first = resuming ? stored.at(job.lanes().front().name) : Mark();
  const std::vector<TablePtr> tables = job.source().check(first, report);
  const bool source_failed = report.failed();
  for (const Job::Lane& lane : job.lanes()) {
    // A source that has failed its check gives no tables to compare names with.
    if (!lane.transforms.empty() && !source_failed) {
      check_transforms(job, lane, resuming ? stored.at(lane.name) : first, tables, report);
    }
    lane.sink->check(job.sink_request(lane, in_folder), transformed(lane, tables), report);
  }
  check_edited_sinks(job, stored, report);
  return report;
}

void check_positions(const Job& job, const Marks& stored, Report& report) {
  for (const Job::Lane& lane : job.lanes()) {
    Mark mark;
    const bool found = report.attempt("position of " + lane.name, [&] {
      mark = lane.sink->peek_mark(job.sink_request(lane, stored));
      return job.source().check_start(mark);
    });
    if (found) check_headroom(job.source(), mark, "retention for " + lane.name, report);
  }
}

}  // namespace millrace
