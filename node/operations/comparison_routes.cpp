#include <nlohmann/json.hpp>

#include "node/jobs/job_book.h"
#include "node/node_file.h"
#include "node/operations/comparison_clock.h"
#include "node/operations/owned_job.h"
#include "node/operations/routes.h"
#include "node/raw_json.h"
#include "node/watch/repeater.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

class ComparisonService {
 public:
  explicit ComparisonService(const NodeParts& node) : node_(node), comparisons_(node), clock_(node, comparisons_) {}

  HttpResponse compare(const OwnedJob& owned, const HttpRequest& request) {
    return start(read_comparison(node_, owned.record, request.json(), "manual"));
  }

  HttpResponse cut_over(const OwnedJob& owned, const HttpRequest& request) {
    return start(read_cutover(node_, owned.record, request.json()));
  }

  [[nodiscard]] HttpResponse list(const HttpRequest& request) const {
    return json_response(comparisons_.log_of(job_in(request)).list(milliseconds_now()));
  }

  /// The job's node most likely ran it, and may remember what the records lack.
  [[nodiscard]] HttpResponse show(const HttpRequest& request) const {
    const JobRecord job = job_in(request);
    const ComparisonLog log = comparisons_.log_of(job);
    Json comparison = log.find(id_in(request), milliseconds_now());
    ComparisonResult result = comparison.at("state") == "running" ? ComparisonResult() : log.result(id_in(request));
    const auto here = [&](const HttpRequest&) { return reply(job, comparison, result); };
    if (comparison.at("node") == node_.file->id || (!result.abridged && comparison.at("failure").is_null()))
      return here(request);
    try {
      return node_.cluster->at_owner(job.name(), request, here);
    } catch (const Failure&) {
      return here(request);
    }
  }

  [[nodiscard]] HttpResponse stop(const HttpRequest& request) const {
    ComparisonLog log = comparisons_.log_of(job_in(request));
    log.ask_to_stop(id_in(request), milliseconds_now());
    return json_response(log.find(id_in(request), milliseconds_now()), 202);
  }

  [[nodiscard]] HttpResponse show_schedule(const HttpRequest& request) const {
    return json_response(ComparisonSchedule::read(node_.cluster->records(), job_in(request)).json());
  }

  HttpResponse set_schedule(const OwnedJob& owned, const HttpRequest& request) {
    Records& records = node_.cluster->records();
    ComparisonSchedule schedule;
    commit_for_job(records, owned.record, [&] {
      schedule = ComparisonSchedule::read(records, owned.record);
      schedule.set(request.json(), milliseconds_now());
      if (schedule.is_on()) read_comparison(node_, owned.record, schedule.comparison(), "schedule");
      return schedule.write(owned.record);
    });
    clock_.note_change(owned.record);
    return json_response(schedule.json());
  }

 private:
  [[nodiscard]] JobRecord job_in(const HttpRequest& request) const {
    return node_.book->get(request.parameter("name"));
  }
  static int64_t id_in(const HttpRequest& request) { return static_cast<int64_t>(request.number("id", 0, INT64_MAX)); }

  HttpResponse start(const ComparisonRequest& request) {
    const int64_t id = comparisons_.start(request);
    return json_response(comparisons_.log_of(request.record).find(id, milliseconds_now()), 202);
  }

  [[nodiscard]] HttpResponse reply(const JobRecord& job, Json comparison, ComparisonResult result) const {
    const std::optional<Comparisons::Recent> recent = comparisons_.recent(job, comparison.at("id"));
    if (recent && comparison.at("state") != "running") {
      result = recent->result;
      if (recent->failure) comparison["failure"] = failure_json(*recent->failure);
    }
    comparison["abridged"] = result.abridged;
    comparison["report"] = result.text;
    return {200, "application/json",
            with_member(json_text(comparison), "result", result.json.empty() ? "null" : result.json) + '\n'};
  }

  NodeParts node_;
  Comparisons comparisons_;
  ComparisonClock clock_;
  /// Apart, since the clock may wait for a source.
  std::jthread tending_ = repeat([this](const std::stop_token&) {
    comparisons_.tend();
    return 1s;
  });
  std::jthread ticking_ = repeat([this](const std::stop_token&) {
    clock_.tick();
    return 1s;
  });
};

}  // namespace

std::shared_ptr<void> add_comparison_routes(Router& router, const NodeParts& node) {
  const auto service = std::make_shared<ComparisonService>(node);
  const auto on = [&](auto answer) { return std::bind_front(answer, service.get()); };
  const std::string job = "/api/v1/jobs/{name}";
  router.add("POST", job + "/comparisons", at_owner(node, on(&ComparisonService::compare)));
  router.add("GET", job + "/comparisons", on(&ComparisonService::list));
  router.add("GET", job + "/comparisons/{id}", on(&ComparisonService::show));
  router.add("POST", job + "/comparisons/{id}/stop", on(&ComparisonService::stop));
  router.add("GET", job + "/comparison-schedule", on(&ComparisonService::show_schedule));
  router.add("PUT", job + "/comparison-schedule", at_owner(node, on(&ComparisonService::set_schedule)));
  router.add("POST", job + "/cutover", at_owner(node, on(&ComparisonService::cut_over)));
  return service;
}

}  // namespace millrace
