#include "node/jobs/lineage.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "connectors/job.h"
#include "connectors/spread/divisible.h"
#include "node/definitions/definitions.h"
#include "node/store/record_format.h"

namespace millrace {
namespace {

std::vector<std::string> sinks_of(const Job& job) {
  std::vector<std::string> names(job.lanes().size());
  std::ranges::transform(job.lanes(), names.begin(), &Job::Lane::name);
  return names;
}

/// One that cannot tell for a lasting reason counts too, and is left to the pre-check.
std::set<std::string> sinks_with_marks(const Job& job, const Marks& in_folder) {
  std::set<std::string> marked;
  for (const Job::Lane& lane : job.lanes()) {
    try {
      if (lane.sink->peek_mark(job.sink_request(lane, in_folder)).head.epoch > 0) marked.insert(lane.name);
    } catch (const Failure& failure) {
      if (failure.fault() == Fault::transient) throw;
      marked.insert(lane.name);
    }
  }
  return marked;
}

/// The folder's copy of a mark that the sink keeps may be long out of date.
void recall(const Job& former, const Job::Lane& lane, MarkStore& folder) {
  if (lane.plugin->is_local) {
    if (!folder.read().contains(lane.name)) throw Failure(Fault::blocked, "only the node that ran it knows");
    return;
  }
  const Mark mark = lane.sink->peek_mark(former.sink_request(lane, {}));
  folder.erase(lane.name);
  if (mark.head.epoch > 0) folder.write({{lane.name, {mark.head, changes_between({}, mark.entries)}}});
}

}  // namespace

void Lineage::recall_replaced_sinks(MarkStore& folder) const {
  if (definitions_ == nullptr || is_part(job_->file())) return;
  const std::optional<StoredRecord> stored = records_->get(started_key());
  if (!stored) return;
  const Json started = decode_record(*stored);
  if (started.at("text") == record_->definition.text) return;
  const std::set<std::string> marked = sinks_with_marks(*job_, folder.read());
  std::vector<std::string> gone = started.at("sinks");
  std::erase_if(gone, [&](const std::string& name) { return marked.contains(name); });
  if (gone.empty() || marked.size() == job_->lanes().size()) return;
  try {
    const Job former(definitions_->load({record_->name(), started.at("text")}));
    for (const Job::Lane& lane : former.lanes()) {
      if (std::ranges::count(gone, lane.name) > 0) recall(former, lane, folder);
    }
  } catch (const Failure& failure) {
    throw Failure(Fault::precheck,
                  fmt::format(R"(a new sink has replaced "{}", and where that stopped cannot be read: {})",
                              gone.front(), failure.cause()),
                  "give the new one a position with `millrace state set`; to start as startup.mode says, run `millrace "
                  "state reset` with its --sink");
  }
}

bool Lineage::follows_a_namesake() const {
  return records_->get(deleted_name_key(record_->name())).has_value();
}

std::string Lineage::inherited_position(const Marks& in_folder) const {
  // A job is divided only after it has started whole.
  if (is_part(job_->file())) return "its sinks have the positions";
  for (const Job::Lane& lane : job_->lanes()) {
    // The folder is new with the job, so only a command has written there.
    if (in_folder.contains(lane.name)) continue;
    const std::string position = lane.sink->peek_mark(job_->sink_request(lane, in_folder)).head.position;
    if (!position.empty()) return fmt::format(R"("{}" has the position)", lane.name);
  }
  return {};
}

void Lineage::require_own_position(const Marks& in_folder) const {
  // A node that joins a cluster brings along the names that it has deleted.
  if (!follows_a_namesake() || records_->get(started_key())) return;
  const std::string inherited = inherited_position(in_folder);
  if (inherited.empty()) return;
  throw Failure(Fault::precheck, fmt::format("{} of a deleted job that was also called {}", inherited, record_->name()),
                "to go on from there, run `millrace state set` without a position; to start as startup.mode says, run "
                "`millrace state reset`; or choose another job.name");
}

void Lineage::note_choice(const Marks& in_folder) const {
  const auto is_chosen = [&](const Job::Lane& lane) { return in_folder.contains(lane.name); };
  if (std::ranges::all_of(job_->lanes(), is_chosen) && follows_a_namesake()) {
    records_->commit({.writes = {{deleted_name_key(record_->name()), {}}}});
  }
}

bool Lineage::note_start() const {
  RecordChanges changes{.expected = {{record_->key(), record_->revision}}};
  if (follows_a_namesake()) changes.writes.push_back({deleted_name_key(record_->name()), {}});
  if (definitions_ != nullptr && !is_part(job_->file())) {
    std::string started = encode_record({{"text", record_->definition.text}, {"sinks", sinks_of(*job_)}});
    const std::optional<StoredRecord> stored = records_->get(started_key());
    if (!stored || stored->value != started) changes.writes.push_back({started_key(), std::move(started)});
  }
  return changes.writes.empty() || records_->commit(changes);
}

}  // namespace millrace
