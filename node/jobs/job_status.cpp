#include "node/jobs/job_status.h"

#include <absl/strings/str_join.h>
#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "connectors/job.h"
#include "node/cluster/cluster.h"
#include "node/jobs/hosted_unit.h"
#include "node/node_file.h"
#include "node/watch/lane_report.h"

namespace millrace {
namespace {

/// A job is in the first of these that any of its units is in.
constexpr std::array<std::string_view, 5> states_by_weight = {"failed", "starting", "copying", "running", "finished"};

Json unit_status(const UnitView& unit, const std::string& node) {
  Json status = {
      {"job", unit.name.job},
      {"part", unit.name.part},
      {"node", node},
      {"id", unit.record.id},
      {"version", unit.record.version},
      {"starts", unit.record.starts},
      {"state", unit.state},
      {"runs", unit.running != nullptr},
      {"waiting", unit.waiting},
      {"failure", unit.failure ? failure_json(*unit.failure) : Json()},
      {"retry_at", unit.retry_at == 0 ? Json() : Json(unit.retry_at)},
      {"source", ""},
      {"sinks", Json::array()},
      {"limits", {{"rows_per_second", unit.rates.rows_per_second}, {"bytes_per_second", unit.rates.bytes_per_second}}},
      {"memory_bytes", 0},
      {"lanes", lanes_json(unit)}};
  if (unit.failure) status["failure"]["can_skip"] = unit.failure->letter() != nullptr;
  if (!unit.job) return status;
  status["source"] = unit.job->file().source.declaration->name;
  for (const Job::Lane& lane : unit.job->lanes()) status["sinks"].push_back(lane.sink->destination());
  if (unit.running) status["memory_bytes"] = unit.job->file().engine.memory;
  return status;
}

/// Joins the units of one job.
class StatusSum {
 public:
  explicit StatusSum(const JobRecord& job)
      : job_(&job),
        status_({{"name", job.name()},
                 {"state", job.wish == JobWish::run ? "starting" : name_of(job.wish)},
                 {"node", ""},
                 {"lag_seconds", nullptr},
                 {"rows", 0},
                 {"rows_per_second", 0.0},
                 {"source", ""},
                 {"sinks", Json::array()},
                 {"waiting", ""},
                 {"failure", nullptr},
                 {"retry_at", nullptr},
                 {"version", job.version},
                 {"created_at", job.created_at},
                 {"updated_at", job.updated_at},
                 {"settled", true},
                 {"limits", {{"rows_per_second", 0}, {"bytes_per_second", 0}}},
                 {"memory_bytes", 0},
                 {"lanes", Json::array()}}) {}

  void add(const Json& unit) {
    if (unit["id"] != job_->id) return;
    const bool is_current = unit["starts"] >= job_->starts && unit["version"] >= job_->version;
    const std::string state = unit["state"];
    const auto* const weight = std::ranges::find(states_by_weight, state);
    // A unit that has yet to hear of a change says nothing of the job as it is now.
    weightiest_ = std::min(weightiest_, is_current && weight != states_by_weight.end() ? weight : &states_by_weight[1]);
    const bool rests = state == name_of(job_->wish) && unit["runs"] == false;
    if (!is_current || (job_->wish != JobWish::run && !rests)) status_["settled"] = false;
    if (is_current && status_["failure"].is_null()) copy(unit, {"failure", "retry_at"});
    if (!unit["source"].get<std::string>().empty()) copy(unit, {"source", "sinks", "limits"});
    nodes_.insert(unit["node"]);
    has_parts_ = has_parts_ || !unit["part"].get<std::string>().empty();
    add_to<uint64_t>("memory_bytes", unit);
    note_waiting(unit);
    for (const Json& lane : unit["lanes"]) add_lane(lane, unit);
  }

  Json finish(const Cluster& cluster) {
    status_["node"] = absl::StrJoin(nodes_, ", ");
    const std::string missing = has_parts_ ? cluster.why_missing(job_->name()) : "";
    // It has not caught up for as long as one lane cannot tell.
    const auto is_unknown = [](const Json& lane) { return lane["lag_seconds"].is_null(); };
    if (status_["lag_seconds"] < 1 && (!missing.empty() || std::ranges::any_of(status_["lanes"], is_unknown)))
      status_["lag_seconds"] = nullptr;
    if (job_->wish != JobWish::run) return std::move(status_);
    if (!missing.empty()) {
      status_["waiting"] = missing;
      weightiest_ = std::min(weightiest_, &states_by_weight[1]);
    }
    if (nodes_.empty()) {
      status_["waiting"] = cluster.why_unplaced(job_->name());
    } else {
      // A job has finished only once its record says so.
      status_["state"] = *weightiest_ == "finished" ? "running" : *weightiest_;
    }
    return std::move(status_);
  }

 private:
  void copy(const Json& from, std::initializer_list<const char*> names) {
    for (const char* name : names) status_[name] = from[name];
  }

  template <typename Number>
  void add_to(const char* name, const Json& from) {
    status_[name] = status_[name].get<Number>() + from.value(name, Number{});
  }

  void note_waiting(const Json& from) {
    if (status_["waiting"].get<std::string>().empty() && from.contains("waiting")) copy(from, {"waiting"});
  }

  void add_lane(Json lane, const Json& unit) {
    add_to<uint64_t>("rows", lane);
    add_to<double>("rows_per_second", lane);
    // Null is less than any number.
    status_["lag_seconds"] = std::max(status_["lag_seconds"], lane["lag_seconds"]);
    note_waiting(lane);
    lane["node"] = unit["node"];
    lane["part"] = unit["part"];
    status_["lanes"].push_back(std::move(lane));
  }

  const JobRecord* job_;
  Json status_;
  const std::string_view* weightiest_ = &states_by_weight.back();
  std::set<std::string> nodes_;
  bool has_parts_ = false;
};

Json units_everywhere(const NodeParts& node, const std::string& job) {
  const HttpRequest request{.method = "GET", .target = "/api/v1/units?job=" + url_escaped(job)};
  return node.cluster->from_owners(job, request,
                                   [&](const HttpRequest&) { return json_response(local_unit_statuses(node, job)); });
}

}  // namespace

Json local_unit_statuses(const NodeParts& node, const std::string& job) {
  Json units = Json::array();
  for (const auto& unit : node.host->units(job)) units.push_back(unit_status(unit->view(), node.file->id));
  return units;
}

Json job_status(const NodeParts& node, const JobRecord& job) {
  StatusSum sum(job);
  for (const Json& unit : units_everywhere(node, job.name())) sum.add(unit);
  return sum.finish(*node.cluster);
}

Json all_job_statuses(const NodeParts& node) {
  const std::vector<JobRecord> jobs = node.cluster->jobs();
  std::map<std::string, StatusSum> sums;
  for (const JobRecord& job : jobs) sums.emplace(job.name(), StatusSum(job));
  for (const Json& unit : units_everywhere(node, {})) {
    if (const auto sum = sums.find(unit["job"]); sum != sums.end()) sum->second.add(unit);
  }
  Json statuses = Json::array();
  for (auto& [name, sum] : sums) {
    Json& status = statuses.emplace_back(sum.finish(*node.cluster));
    for (const char* detail : {"lanes", "limits", "memory_bytes"}) status.erase(detail);
  }
  return statuses;
}

}  // namespace millrace
