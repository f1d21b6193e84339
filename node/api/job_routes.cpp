#include "node/api/job_routes.h"

#include <array>
#include <nlohmann/json.hpp>
#include <thread>

#include "connectors/job.h"
#include "node/jobs/hosted_unit.h"
#include "node/jobs/job_book.h"
#include "node/jobs/job_status.h"
#include "node/operations/request_body.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

/// Waits a while for the job's nodes to follow a change, so that no row moves after a pause has been answered.
Json settled_status(const NodeParts& node, const JobRecord& changed) {
  const auto deadline = std::chrono::steady_clock::now() + 10s;
  for (auto pause = 2ms;; pause = std::min(pause * 2, 100ms)) {
    const JobRecord job = node.cluster->job(changed.name()).value_or(changed);
    Json status = job_status(node, job);
    if (status["settled"] == true || std::chrono::steady_clock::now() > deadline) return status;
    std::this_thread::sleep_for(pause);
  }
}

HttpResponse apply(const NodeParts& node, const HttpRequest& request) {
  constexpr std::array outcomes = {"created", "updated", "unchanged"};
  const Json submission = request.json();
  const RequestBody body(submission, {"text", "file_name", "variables", "document", "if_version", "paused"});
  if (submission.contains("document") && !body.texts("variables").empty())
    throw Failure(Fault::usage, "'variables' apply only to 'text'", "put their values into the document");
  const auto [job, outcome] = node.book->apply(submission, {body.whole("if_version"), body.flag("paused")});
  return json_response({{"outcome", outcomes.at(static_cast<size_t>(outcome))}, {"job", settled_status(node, job)}},
                       outcome == JobBook::Outcome::created ? 201 : 200);
}

HttpResponse set_limits(const NodeParts& node, const HttpRequest& request) {
  const Json limits = request.json();
  const RequestBody body(limits, {"rows_per_second", "bytes_per_second"});
  const JobRecord job = node.book->edit(request.parameter("name"), [&](Json& document) {
    for (const auto& [name, value] : limits.items()) {
      document["env"]["read_limit." + name] = value;
      if (value == 0) document["env"].erase("read_limit." + name);
    }
  });
  return json_response(settled_status(node, job));
}

Json remains_of(const NodeParts& node, const JobRecord& record) {
  Json sentences = Json::array();
  try {
    const Job job(node.definitions->load(record.definition));
    for (const Job::Lane& lane : job.lanes()) {
      if (const std::string sentence = lane.sink->remains(record.name()); !sentence.empty())
        sentences.push_back(sentence);
    }
  } catch (const Failure&) {
    // A job that this node cannot load must still be deletable.
    sentences.push_back("All that the job wrote stays in its sinks, and so do its marks.");
  }
  return {{"remains", sentences}};
}

HttpResponse remove(const NodeParts& node, const HttpRequest& request) {
  const std::string name = request.parameter("name");
  const JobRecord job = node.book->get(name);
  const Json last = settled_status(node, job.wish == JobWish::run ? node.book->ask(name, JobWish::pause) : job);
  Json reply = remains_of(node, node.book->remove(name));
  if (last["settled"] == false)
    reply["remains"].push_back("The job has yet to stop, so its last commit may still reach a sink.");
  return json_response(reply);
}

}  // namespace

void add_job_routes(Router& router, const NodeParts& node) {
  const auto add = [&](const char* method, const std::string& path, auto answer) {
    router.add(method, "/api/v1" + path, [node, answer](const HttpRequest& request) { return answer(node, request); });
  };
  const auto add_reading = [&](const std::string& path, Json (*read)(const NodeParts&, const JobRecord&)) {
    add("GET", "/jobs/{name}" + path, [read](const NodeParts& parts, const HttpRequest& request) {
      return json_response(read(parts, parts.book->get(request.parameter("name"))));
    });
  };
  const auto add_wish = [&](const std::string& path, JobWish wish) {
    add("POST", "/jobs/{name}" + path, [wish](const NodeParts& parts, const HttpRequest& request) {
      return json_response(settled_status(parts, parts.book->ask(request.parameter("name"), wish)));
    });
  };

  add("GET", "/jobs",
      [](const NodeParts& parts, const HttpRequest&) { return json_response(all_job_statuses(parts)); });
  add("POST", "/jobs", apply);
  add("DELETE", "/jobs/{name}", remove);
  add("PUT", "/jobs/{name}/limits", set_limits);
  add_reading("", job_status);
  add_reading("/remains", remains_of);
  add_reading("/history", [](const NodeParts& parts, const JobRecord& job) { return parts.book->history(job); });
  add_reading("/definition", [](const NodeParts& parts, const JobRecord& job) {
    return Json{{"version", job.version},
                {"text", job.definition.text},
                {"document", parts.definitions->document(job.definition)}};
  });
  add_wish("/pause", JobWish::pause);
  add_wish("/resume", JobWish::run);
  add_wish("/terminate", JobWish::terminate);
  add("GET", "/nodes",
      [](const NodeParts& parts, const HttpRequest&) { return json_response(parts.cluster->nodes()); });
  add("GET", "/units", [](const NodeParts& parts, const HttpRequest& request) {
    return json_response(local_unit_statuses(parts, request.parameter("job")));
  });
}

}  // namespace millrace
