#include "node/operations/catch_up.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "actors/running_job.h"
#include "node/cluster/cluster.h"
#include "node/jobs/hosted_unit.h"
#include "node/operations/owned_job.h"
#include "node/operations/replies.h"
#include "state/state_folder.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

std::string subject_of(const JobRecord& job) {
  return fmt::format("{}/{}", job.id, job.version);
}

/// As pairs, since there may be more pieces than a request's object may have members.
Json pairs_of(const SourceEnd& end) {
  Json pairs = Json::array();
  for (const auto& [piece, place] : end) pairs.push_back(Json::array({piece, place}));
  return pairs;
}

SourceEnd end_of(const Json& pairs) {
  SourceEnd end;
  for (const Json& pair : pairs) end.emplace(pair.at(0), pair.at(1));
  return end;
}

/// Until each lane has stored its first mark, the folder may hold one from before the job ran on another node.
bool has_current_marks(const UnitView& unit) {
  return unit.state == "running" && unit.running &&
         std::ranges::all_of(unit.running->statuses(), [](const LaneStatus& status) {
           const LanePhase phase = status.read().phase;
           return phase == LanePhase::running || phase == LanePhase::finished;
         });
}

}  // namespace

CatchUp::CatchUp(const NodeParts& node, const std::string& goal) : node_(node) {
  if (goal.empty()) return;
  try {
    const auto parsed = nlohmann::json::parse(goal);
    subject_ = parsed.at("of");
    bounded_ = parsed.at("bounded");
    for (const auto& pair : parsed.at("left")) left_.emplace(pair.at(0), pair.at(1));
  } catch (const Json::exception&) {
    throw Failure(Fault::usage, "'goal' is not from an earlier reply", "send that unchanged, or leave it out");
  }
}

std::string CatchUp::goal() const {
  return subject_.empty() ? "" : json_text({{"of", subject_}, {"bounded", bounded_}, {"left", pairs_of(left_)}});
}

bool CatchUp::is_reached(const JobRecord& job) {
  if (subject_ != subject_of(job) && !std::exchange(subject_, {}).empty()) aim_again_at_ = {};
  try {
    if (subject_.empty() && Clock::now() >= aim_again_at_) aim(job);
    if (subject_.empty()) return false;
    if (!left_.empty()) drop_passed(job);
    if (left_.empty()) return true;
    obstacle_ =
        left_.contains("") ? "it has yet to start, or to finish its copy" : "it has yet to deliver some changes";
    if (Clock::now() >= aim_again_at_) aim(job);
  } catch (const Failure& failure) {
    obstacle_ = failure.cause();
  }
  return false;
}

void CatchUp::aim(const JobRecord& job) {
  aim_again_at_ = Clock::now() + 500ms;
  const HttpRequest request{.method = "GET", .target = job_path(job.name(), "/source-end")};
  const Json reply = json_of(node_.cluster->at_owner(
      job.name(), request, [&](const HttpRequest&) { return answer_source_end(node_, job.name()); }));
  if (reply.at("of") != subject_of(job)) throw Failure(Fault::transient, "the job is being changed");
  const SourceEnd now = end_of(reply.at("end"));
  // A piece vanishes with a reshard, a deleted topic or a change of server. A later end covers all that was due.
  const auto has_vanished = [&](const auto& piece) { return !now.contains(piece.first); };
  if (subject_.empty() || std::ranges::any_of(left_, has_vanished)) left_ = now;
  subject_ = subject_of(job);
  bounded_ = reply.at("bounded");
  aim_again_at_ = Clock::now() + 5s;
}

void CatchUp::drop_passed(const JobRecord& job) {
  const HttpRequest request{.method = "POST",
                            .target = job_path(job.name(), "/passed"),
                            .body = json_text({{"of", subject_}, {"end", pairs_of(left_)}}),
                            .parameters = {{"name", job.name()}}};
  const auto here = [&](const HttpRequest&) { return answer_passed(node_, request); };
  for (const Json& piece : node_.cluster->from_owners(job.name(), request, here)) left_.erase(piece.get<std::string>());
}

HttpResponse CatchUp::answer_source_end(const NodeParts& node, const std::string& job) {
  const OwnedJob owned = owned_job(node, job);
  const SourceEnd end = source_end(*owned.job, StateFolder::peek(owned.folder(), job));
  return json_response(
      {{"of", subject_of(owned.record)}, {"bounded", owned.job->source().bounded()}, {"end", pairs_of(end)}});
}

HttpResponse CatchUp::answer_passed(const NodeParts& node, const HttpRequest& request) {
  const std::string job = request.parameter("name");
  const Json body = request.json();
  const SourceEnd end = end_of(body.at("end"));
  Json passed = Json::array();
  for (const std::shared_ptr<HostedUnit>& unit : node.host->units(job)) {
    UnitView view = unit->view();
    if (body.at("of") != subject_of(view.record) || !has_current_marks(view)) continue;
    view.running = nullptr;
    const SourceEnd left = left_for_job(*view.job, StateFolder::peek(unit->folder(), job), end);
    for (const auto& [piece, place] : end) {
      if (!left.contains(piece)) passed.push_back(piece);
    }
  }
  return json_response(passed);
}

}  // namespace millrace
