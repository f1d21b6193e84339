#include <thread>

#include "node/jobs/job_book.h"
#include "node/jobs/job_status.h"
#include "node/operations/catch_up.h"
#include "node/operations/owned_job.h"
#include "node/operations/request_body.h"
#include "node/operations/routes.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Whether nothing will move unless a person acts.
bool is_at_rest(const Json& status) {
  const std::string state = status.at("state");
  if (state == "failed") return status.at("retry_at").is_null();
  return state == "paused" || state == "terminated" || state == "finished";
}

HttpResponse wait(const NodeParts& node, const HttpRequest& request) {
  const RequestBody body(request.json(), {"goal", "timeout_seconds"});
  const auto deadline = Clock::now() + body.seconds("timeout_seconds", 60).value_or(30) * 1s;
  CatchUp catch_up(node, body.text("goal").value_or(""));
  JobRecord job = newest_record(node, request.parameter("name"));
  for (auto pause = 10ms;; pause = std::min(pause * 3 / 2, 250ms)) {
    const bool reached = job.wish == JobWish::run && catch_up.is_reached(job);
    const Json status = job_status(node, job);
    const bool caught_up = reached || job.wish == JobWish::finished;
    if (caught_up || is_at_rest(status) || Clock::now() >= deadline) {
      std::string waiting = status.at("waiting");
      if (waiting.empty()) waiting = catch_up.obstacle();
      return json_response({{"caught_up", caught_up},
                            {"waiting", caught_up ? "" : waiting},
                            {"bounded", catch_up.is_bounded()},
                            {"goal", catch_up.goal()},
                            {"job", status}});
    }
    std::this_thread::sleep_for(pause);
    if (JobRecord known = node.book->get(job.name()); known.revision > job.revision) job = std::move(known);
  }
}

}  // namespace

void add_wait_routes(Router& router, const NodeParts& node) {
  router.add("POST", "/api/v1/jobs/{name}/wait", with_limit(64, std::bind_front(wait, node)));
  router.add("POST", "/api/v1/jobs/{name}/passed", with_limit(32, std::bind_front(CatchUp::answer_passed, node)));
  router.add("GET", "/api/v1/jobs/{name}/source-end", with_limit(32, [node](const HttpRequest& request) {
               return CatchUp::answer_source_end(node, request.parameter("name"));
             }));
}

}  // namespace millrace
