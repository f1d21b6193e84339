#include "operations/positions.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "connectors/precheck.h"
#include "model/text.h"
#include "operations/lane_choice.h"
#include "state/cut_copies.h"
#include "state/letter_file.h"
#include "state/skip_orders.h"
#include "state/state_folder.h"
#include "transforms/batching/overhang.h"

namespace millrace {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

Json standing_of(const Job& job, const Job::Lane& lane, const Mark& mark) {
  const auto copies = job.source().unfinished_copies(mark);
  Json standing{{"sink", lane.name},
                {"at", nullptr},
                {"position", nullptr},
                {"copying", Json::object_t(copies.begin(), copies.end())}};
  if (mark.head.position.empty()) return standing;
  const PositionDescription position = job.source().describe_whole(mark);
  standing["at"] = position.brief;
  standing["position"] = Json::parse(position.json);
  return standing;
}

std::string summary(const Json& standing) {
  const std::string sink = standing.at("sink");
  if (standing.at("position").is_null()) return sink + ": no position; it starts as startup.mode says\n";
  const std::string gtids = standing.at("position").value("gtid", "");
  std::string text = fmt::format("{}: at {}{}{}\n", sink, standing.at("at").get<std::string>(),
                                 gtids.empty() ? "" : ", GTIDs ", gtids);
  for (const auto& [table, rows] : standing.at("copying").items())
    text += fmt::format("  to copy: {} ({} so far)\n", table, counted(rows.get<uint64_t>(), "row"));
  return text;
}

void require_lane(const Job& job, const std::string& sink) {
  const auto [lanes, names] = choose_lanes(job, sink, [](const Job::Lane&) { return true; });
  if (!lanes.empty()) return;
  throw Failure(Fault::usage, fmt::format("the job has no sink '{}'", sink), "give --sink one of " + names);
}

/// The position of a sink that has left the job is kept until every new sink has been given one.
void forget_replaced_sinks(const Job& job, const std::string& sink, const Marks& stored, MarkStore& store) {
  const auto is_new = [&](const Job::Lane& lane) { return !stored.contains(lane.name); };
  const auto still_new = [&](const Job::Lane& lane) { return is_new(lane) && !sink.empty() && lane.name != sink; };
  if (std::ranges::none_of(job.lanes(), is_new) || std::ranges::any_of(job.lanes(), still_new)) return;
  for (const auto& [name, mark] : stored) {
    if (job.owns(name) && std::ranges::find(job.lanes(), name, &Job::Lane::name) == job.lanes().end())
      store.erase(name);
  }
}

}  // namespace

Json rewrite_marks(const Job& job, const fs::path& folder, const Rewrite& rewrite) {
  if (!rewrite.sink.empty()) require_lane(job, rewrite.sink);
  StateFolder state(folder, job.file().name);
  const Marks stored = state.marks().read();
  Json sinks = Json::array();
  for (const Job::Lane& lane : job.lanes()) {
    if (!rewrite.sink.empty() && lane.name != rewrite.sink) continue;
    SinkRequest request = job.sink_request(lane, stored);
    request.start_afresh = rewrite.start_afresh;
    const std::unique_ptr<SinkWriter> writer = lane.sink->open(request);
    Mark mark = writer->resume_mark();
    // Settles the letters while the mark still says which of them were committed.
    const LetterFile letters(letter_folder(state.path()), lane.name, mark.head);
    rewrite.edit(stored, mark);
    ++mark.head.epoch;
    MarkUpdate update{mark.head, changes_between(writer->resume_mark().entries, mark.entries)};
    writer->commit(update, true);
    state.marks().write({{lane.name, {update.head, changes_between(request.stored.entries, mark.entries)}}});
    sinks.push_back(standing_of(job, lane, mark));
  }
  forget_replaced_sinks(job, rewrite.sink, stored, state.marks());
  return {{"job", job.file().name}, {"sinks", sinks}};
}

Json show_state(const Job& job, const fs::path& folder, bool entries) {
  const Marks stored = current_marks(job, StateFolder::peek(folder, job.file().name));
  Json sinks = Json::array();
  for (const Job::Lane& lane : job.lanes()) {
    const SinkRequest request = job.sink_request(lane, stored);
    // Without a stored mark, a sink that is down is an error.
    const Mark mark = stored.contains(lane.name) ? request.stored : lane.sink->peek_mark(request);
    sinks.push_back(standing_of(job, lane, mark));
    if (entries) sinks.back()["entries"] = mark.entries;
  }
  return {{"job", job.file().name}, {"sinks", sinks}};
}

Json set_state(const Job& job, const fs::path& folder, const std::string& sink, const PositionChoice& choice) {
  const auto edit = [&](const Marks&, Mark& mark) {
    if (choice.gtids || choice.file || choice.timestamp || choice.offsets) {
      move_position(job.source(), mark, choice);
      cancel_skips(letter_folder(folder), mark);
    } else if (mark.head.position.empty()) {
      throw Failure(Fault::usage, "the job has no position to keep",
                    "give --gtid, --vgtid, --file and --pos, --timestamp or --offsets");
    }
  };
  return rewrite_marks(job, folder, {.sink = sink, .edit = edit});
}

Json take_state_over(const Job& job, const fs::path& folder, const std::string& sink, const std::string& from) {
  const auto edit = [&](const Marks& stored, Mark& mark) {
    const auto old = stored.find(from);
    if (old == stored.end() || old->second.head.position.empty()) {
      throw Failure(Fault::usage, fmt::format("the state has no position of a sink '{}'", from),
                    "name it as the pre-check does");
    }
    mark.head.position = old->second.head.position;
    mark.head.next_ordinal = std::max(mark.head.next_ordinal, old->second.head.next_ordinal);
    mark.entries = old->second.entries;
  };
  return rewrite_marks(job, folder, {.sink = sink, .edit = edit});
}

Json resnapshot(const Job& job, const fs::path& folder, const std::string& sink,
                const std::vector<std::string>& tables) {
  const auto edit = [&](const Marks&, Mark& mark) {
    if (!tables.empty() && Overhang::of(mark).count > 0) {
      throw Failure(Fault::blocked, "the job was cut off within a group of `batching`",
                    "run it until it has caught up, and stop it; or leave out --tables");
    }
    job.source().copy_again(mark, tables);
    if (tables.empty()) cancel_skips(letter_folder(folder), mark);
  };
  // Copying some tables does not make good what a sink has lost of the others.
  return rewrite_marks(job, folder, {.sink = sink, .start_afresh = tables.empty(), .edit = edit});
}

Json reset_state(const Job& job, const fs::path& folder, const std::string& sink) {
  const auto edit = [&](const Marks&, Mark& mark) {
    cancel_skips(letter_folder(folder), mark);
    mark.head.position.clear();
    mark.entries.clear();
  };
  return rewrite_marks(job, folder, {.sink = sink, .edit = edit});
}

std::string state_text(const Json& state) {
  std::string text;
  for (const Json& standing : state.at("sinks")) text += summary(standing);
  return text;
}

}  // namespace millrace
