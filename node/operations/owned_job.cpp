#include "node/operations/owned_job.h"

#include <fmt/core.h>

#include <absl/cleanup/cleanup.h>
#include <nlohmann/json.hpp>
#include <semaphore>
#include <thread>
#include <utility>

#include "connectors/job.h"
#include "node/jobs/hosted_unit.h"
#include "node/jobs/job_book.h"
#include "node/jobs/job_status.h"
#include "node/jobs/stored_job.h"

namespace millrace {

const std::filesystem::path& OwnedJob::folder() const {
  return unit->folder();
}

std::shared_ptr<const Job> load_job(const NodeParts& node, const JobRecord& record) {
  return std::make_shared<const Job>(node.definitions->load(record.definition));
}

JobRecord newest_record(const NodeParts& node, const std::string& name) {
  JobRecord known = node.book->get(name);
  try {
    return read_job_record(node.cluster->records(), name).value_or(known);
  } catch (const Failure&) {
    return known;
  }
}

OwnedJob owned_job(const NodeParts& node, const std::string& name) {
  JobRecord record = node.book->get(name);
  for (const std::shared_ptr<HostedUnit>& unit : node.host->units(name)) {
    if (unit->folder() == node.host->folder_of(record, unit->name().part))
      return {record, unit, load_job(node, record)};
  }
  throw Failure(Fault::transient, fmt::format("the job {} is between two nodes", name), "try again soon");
}

void pause_and_wait(const NodeParts& node, const std::string& name) {
  using namespace std::chrono_literals;
  const JobRecord paused = node.book->ask(name, JobWish::pause);
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  for (; job_status(node, paused).at("settled") == false; std::this_thread::sleep_for(20ms)) {
    if (std::chrono::steady_clock::now() > deadline)
      throw Failure(Fault::transient, "the job is paused, but has yet to stop", "see its status, and try again");
  }
}

HttpHandler at_owner(const NodeParts& node, OwnerHandler work) {
  return [node, work = std::move(work)](const HttpRequest& request) {
    const std::string name = node.book->get(request.parameter("name")).name();
    return node.cluster->at_owner(name, request,
                                  [&](const HttpRequest& arrived) { return work(owned_job(node, name), arrived); });
  };
}

HttpHandler with_limit(std::ptrdiff_t most, HttpHandler handler) {
  return [places = std::make_shared<std::counting_semaphore<>>(most), most,
          handler = std::move(handler)](const HttpRequest& request) {
    if (!places->try_acquire())
      throw Failure(Fault::transient, fmt::format("{} such calls are at work already", most), "try again soon");
    const absl::Cleanup give_back = [&] { places->release(); };
    return handler(request);
  };
}

}  // namespace millrace
